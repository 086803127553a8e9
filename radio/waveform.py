"""The probe: an OFDM burst on 52 of 64 subcarriers, with none at DC.

    | guard 32 | training 64 | training 64 | guard 16 | header 64 | guard 16 | random symbols 64 |

The repeated training symbol gives detection, frequency, timing, the channel and the noise. The header
holds the sender, 16 bits of the sequence number and a CRC-8, four times over in QPSK. The last symbol is
there only for the two-way product.
"""

import hashlib

import numpy as np
from scipy import fft

from ..base import Bits, Complexes, Ints

FFT_SIZE = 64
GUARD = 16
SUBCARRIERS = np.concatenate([np.arange(-26, 0), np.arange(1, 27)])
SEQUENCE_BITS = 16
HEADER_COPIES = 4
_SENDER_BITS = 2
_PAYLOAD_BITS = SEQUENCE_BITS + _SENDER_BITS
_CRC_POLYNOMIAL = 0x107
_LEAST_AGREEMENT = 0.75


def _chosen_phases(label: bytes, count: int) -> Complexes:
    quarters = np.frombuffer(hashlib.shake_128(label).digest(count), np.uint8) % 4
    return np.asarray(1j**quarters, np.complex64)


def _crc_matrix() -> Bits:
    """(payload bits, 8): each bit's remainder. A CRC is linear, so a header's is their sum."""
    remainders, remainder = [], _CRC_POLYNOMIAL ^ 0x100
    for _ in range(_PAYLOAD_BITS):
        remainders.append(remainder)
        remainder = remainder << 1 ^ (_CRC_POLYNOMIAL if remainder & 0x80 else 0)
    return np.unpackbits(np.array(remainders, np.uint8)[:, None], axis=1)


# Not a chirp, which would have a lower peak: a shift of a chirp in frequency looks like one in time.
TRAINING = _chosen_phases(b"plsbench training 0", len(SUBCARRIERS))
HEADER_SCRAMBLER = _chosen_phases(b"plsbench header", len(SUBCARRIERS))
_CRC = _crc_matrix()


def burst_length(has_symbols: bool) -> int:
    return 2 * (GUARD + FFT_SIZE) + (1 + has_symbols) * (GUARD + FFT_SIZE)


def make_bursts(sender: int, sequence: Ints, symbols: Complexes | None = None) -> Complexes:
    """complex64 (probes, samples) of unit power. `symbols` is (probes, 52)."""
    payload = (sequence[:, None] % 2**SEQUENCE_BITS + (sender << SEQUENCE_BITS)) >> np.arange(
        _PAYLOAD_BITS
    ) & 1
    signs = 1 - 2 * np.hstack([payload, payload @ _CRC & 1]).astype(np.float32)
    header = np.tile(signs.view(np.complex64) * np.float32(0.5**0.5), HEADER_COPIES) * HEADER_SCRAMBLER
    training = np.broadcast_to(_to_time(TRAINING[None]), (len(sequence), FFT_SIZE))
    parts = [training[:, -2 * GUARD :], training, training]
    for spectrum in [header] if symbols is None else [header, symbols]:
        samples = _to_time(spectrum)
        parts += [samples[:, -GUARD:], samples]
    return np.concatenate(parts, axis=1)


def read_headers(equalized: Complexes) -> tuple[Ints, Ints]:
    """The sender (-1 if there is none) and sequence bits, from (probes, 52) weighted by the channel."""
    copies = (equalized * HEADER_SCRAMBLER.conj()).view(np.float32).reshape(len(equalized), HEADER_COPIES, -1)
    votes, sizes = copies.sum(axis=1), np.abs(copies).sum(axis=1)
    bits = (votes < 0).astype(np.int64)
    # Eight bits of CRC would pass one foreign burst in 256, so the copies must also agree.
    agreement = (np.abs(votes) / (sizes + np.float32(1e-30))).mean(axis=1)
    payload, crc = bits[:, :_PAYLOAD_BITS], bits[:, _PAYLOAD_BITS:]
    value = payload @ (1 << np.arange(_PAYLOAD_BITS))
    is_valid = np.all(payload @ _CRC & 1 == crc, axis=1) & (agreement > _LEAST_AGREEMENT)
    return np.where(is_valid, value >> SEQUENCE_BITS, -1), value % 2**SEQUENCE_BITS


def random_symbols(seed: bytes, probes: int) -> Complexes:
    """(probes, 52) of unit mean power: any phase, and a modulus within a factor of two."""
    stream = hashlib.shake_128(seed).digest(2 * probes * len(SUBCARRIERS))
    phase, size = np.frombuffer(stream, np.uint8).reshape(2, probes, -1) / np.float32(256)
    return np.asarray(np.sqrt(0.4 + 1.2 * size) * np.exp(2j * np.pi * phase), np.complex64)


def _to_time(spectra: Complexes) -> Complexes:
    bins = np.zeros((len(spectra), FFT_SIZE), np.complex64)
    bins[:, SUBCARRIERS] = spectra
    return np.asarray(fft.ifft(bins, axis=1) * np.float32(FFT_SIZE / np.sqrt(len(SUBCARRIERS))))
