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

from ..base import Complexes, Ints, kernel

FFT_SIZE = 64
GUARD = 16
SUBCARRIERS = np.concatenate([np.arange(-26, 0), np.arange(1, 27)])
SEQUENCE_BITS = 16
_HEADER_COPIES = 4
KEYED_SYMBOLS = 2
LONGEST_BURST = 32 * (GUARD + FFT_SIZE)
TRAINING_GAIN = 2 * FFT_SIZE / len(SUBCARRIERS)
"""The SNR of a channel estimate over that of a sample: two symbols, gathered on the used subcarriers."""
_SENDER_BITS = 2
_PAYLOAD_BITS = SEQUENCE_BITS + _SENDER_BITS
_CRC_POLYNOMIAL = 0x07
_LEAST_AGREEMENT = 0.75


def _chosen_phases(label: bytes, count: int) -> Complexes:
    quarters = np.frombuffer(hashlib.shake_128(label).digest(count), np.uint8) % 4
    return np.asarray(1j**quarters, np.complex64)


# Not a chirp, which would have a lower peak: a shift of a chirp in frequency looks like one in time.
TRAINING = _chosen_phases(b"plsbench training 0", len(SUBCARRIERS))
_SCRAMBLER = _chosen_phases(b"plsbench header", len(SUBCARRIERS))
_HEADER_BITS = _PAYLOAD_BITS + 8


def burst_length(has_symbols: bool, is_keyed: bool = False) -> int:
    return (3 + KEYED_SYMBOLS * is_keyed + has_symbols) * (GUARD + FFT_SIZE)


def make_bursts(
    sender: int, sequence: Ints, symbols: Complexes | None = None, secret: Complexes | None = None
) -> Complexes:
    """complex64 (probes, samples) of unit power.

    `symbols` is (probes, 52). `secret`, (probes, n, 52), multiplies every symbol after the header.
    """
    extra = (0 if secret is None else KEYED_SYMBOLS) + (symbols is not None)
    spectra = np.empty((len(sequence), 1 + extra, len(SUBCARRIERS)), np.complex64)
    spectra[:, 0], spectra[:, 1:] = _headers(sender, sequence), TRAINING
    if symbols is not None:
        spectra[:, -1] = symbols
    if secret is not None:
        spectra[:, 1:] *= secret
    return _after(_PREAMBLE, _to_time(spectra))


def modulate(spectra: Complexes) -> Complexes:
    """(bursts, symbols, 52) as complex64 (bursts, samples), each symbol after its guard."""
    return _after(_PREAMBLE[:0], _to_time(spectra))


def shift_carrier(bursts: Complexes, subcarriers: float) -> Complexes:
    turns = np.exp(2j * np.pi * subcarriers / FFT_SIZE * np.arange(bursts.shape[1]))
    return np.asarray(bursts * turns.astype(np.complex64))


@kernel
def read_headers(equalized: Complexes) -> tuple[Ints, Ints]:
    """The sender (-1 if there is none) and sequence bits, from (probes, 52) weighted by the channel."""
    sender, sequence = np.empty((2, len(equalized)), np.int64)
    copies = np.empty(equalized.shape[1], np.complex64)
    parts = copies.view(np.float32)
    for row in range(len(equalized)):
        for k in range(len(copies)):
            copies[k] = equalized[row, k] * np.conj(_SCRAMBLER[k])
        word, agreement = 0, np.float32(0)
        for bit in range(_HEADER_BITS):
            vote, size = np.float32(0), np.float32(1e-30)
            for copy in range(_HEADER_COPIES):
                vote += parts[copy * _HEADER_BITS + bit]
                size += abs(parts[copy * _HEADER_BITS + bit])
            word, agreement = word | int(vote < 0) << bit, agreement + abs(vote) / size
        payload = word % 2**_PAYLOAD_BITS
        # Eight bits of CRC would pass one foreign burst in 256, so the copies must also agree.
        is_valid = word == _with_crc(payload) and agreement > _LEAST_AGREEMENT * _HEADER_BITS
        sender[row], sequence[row] = payload >> SEQUENCE_BITS if is_valid else -1, payload % 2**SEQUENCE_BITS
    return sender, sequence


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


_PREAMBLE = np.tile(_to_time(TRAINING), 3)[FFT_SIZE - 2 * GUARD :]


@kernel
def _with_crc(payload: int) -> int:
    crc = 0
    for bit in range(_PAYLOAD_BITS - 1, -1, -1):
        crc = (crc << 1 & 0xFF) ^ _CRC_POLYNOMIAL * ((crc >> 7 ^ payload >> bit) & 1)
    return payload | crc << _PAYLOAD_BITS


@kernel
def _headers(sender: int, sequence: Ints) -> Complexes:
    headers, size = np.empty((len(sequence), len(_SCRAMBLER)), np.complex64), np.float32(0.5**0.5)
    for row in range(len(sequence)):
        word = _with_crc(sequence[row] % 2**SEQUENCE_BITS + (sender << SEQUENCE_BITS))
        for k in range(headers.shape[1]):
            pair = word >> 2 * k % _HEADER_BITS
            headers[row, k] = (
                complex(-size if pair & 1 else size, -size if pair & 2 else size) * _SCRAMBLER[k]
            )
    return headers


@kernel
def _after(preamble: Complexes, symbols: Complexes) -> Complexes:
    """Bursts of the preamble, and then of each of (bursts, symbols, 64) after its guard."""
    count, each, size = symbols.shape
    bursts = np.empty((count, len(preamble) + each * (GUARD + size)), np.complex64)
    for row in range(count):
        for i in range(len(preamble)):
            bursts[row, i] = preamble[i]
        for symbol in range(each):
            start = len(preamble) + symbol * (GUARD + size)
            for i in range(GUARD):
                bursts[row, np.uint64(start + i)] = symbols[row, symbol, np.uint64(size - GUARD + i)]
            for i in range(size):
                bursts[row, np.uint64(start + GUARD + i)] = symbols[row, symbol, i]
    return bursts
