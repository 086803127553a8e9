"""The probe: an OFDM burst on 52 of 64 subcarriers, with none at DC.

    | guard 32 | training | training | header | keyed | keyed | random symbols |

The repeated training symbol gives detection, frequency, timing, the channel and the noise. The header
holds the sender, 16 bits of the sequence number and a CRC-8, four times over in QPSK. From the header on,
each symbol has a guard of 16. The keyed symbols are the training symbol times a secret, and are there only
in a guarded run. The last symbol is there only for the two-way product.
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
KEYED_SYMBOLS = 2
LONGEST_BURST = 32 * (GUARD + FFT_SIZE)
TRAINING_GAIN = 2 * FFT_SIZE / len(SUBCARRIERS)
"""The SNR of a channel estimate over that of a sample: two symbols, gathered on the used subcarriers."""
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


def burst_length(has_symbols: bool, is_keyed: bool = False) -> int:
    return (3 + KEYED_SYMBOLS * is_keyed + has_symbols) * (GUARD + FFT_SIZE)


def make_bursts(
    sender: int, sequence: Ints, symbols: Complexes | None = None, secret: Complexes | None = None
) -> Complexes:
    """complex64 (probes, samples) of unit power.

    `symbols` is (probes, 52). `secret`, (probes, n, 52), multiplies every symbol after the header.
    """
    payload = (sequence[:, None] % 2**SEQUENCE_BITS + (sender << SEQUENCE_BITS)) >> np.arange(
        _PAYLOAD_BITS
    ) & 1
    signs = 1 - 2 * np.hstack([payload, payload @ _CRC & 1]).astype(np.float32)
    header = np.tile(signs.view(np.complex64) * np.float32(0.5**0.5), HEADER_COPIES) * HEADER_SCRAMBLER
    keyed = [] if secret is None else [np.broadcast_to(TRAINING, header.shape)] * KEYED_SYMBOLS
    spectra = np.stack([header, *keyed, *([] if symbols is None else [symbols])], axis=1)
    if secret is not None:
        spectra[:, 1:] *= secret
    preamble = np.tile(_to_time(TRAINING), 3)[FFT_SIZE - 2 * GUARD :]
    return np.hstack([np.broadcast_to(preamble, (len(sequence), len(preamble))), modulate(spectra)])


def modulate(spectra: Complexes) -> Complexes:
    """(bursts, symbols, 52) as complex64 (bursts, samples), each symbol after its guard."""
    samples = _to_time(spectra)
    guarded = np.concatenate([samples[..., -GUARD:], samples], axis=-1)
    return guarded.reshape(len(spectra), spectra.shape[1] * (GUARD + FFT_SIZE))


def shift_carrier(bursts: Complexes, subcarriers: float) -> Complexes:
    turns = np.exp(2j * np.pi * subcarriers / FFT_SIZE * np.arange(bursts.shape[1]))
    return np.asarray(bursts * turns.astype(np.complex64))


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
    bins, half = np.zeros((*spectra.shape[:-1], FFT_SIZE), np.complex64), len(SUBCARRIERS) // 2
    scaled = spectra * np.float32(FFT_SIZE / np.sqrt(len(SUBCARRIERS)))
    bins[..., -half:], bins[..., 1 : half + 1] = scaled[..., :half], scaled[..., half:]
    return np.asarray(fft.ifft(bins, overwrite_x=True))
