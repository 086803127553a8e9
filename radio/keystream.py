"""The secret parts of the pilots. ChaCha20 draws them, with the sequence number as its block counter."""

import numpy as np
from cryptography.hazmat.primitives.ciphers import Cipher, algorithms

from ..base import Bits, Complexes, kernel
from .waveform import SUBCARRIERS

_BLOCK_BYTES = 64
_UPLINK_STREAM = 2  # after those of the two senders of probes
_QUARTER_TURNS = np.array([1, 1j, -1, -1j], np.complex64)


def probe_secret(key: bytes, sender: int, probes: range, symbols: int) -> Complexes:
    """QPSK (probes, symbols, 52), for up to four symbols.

    Opposite subcarriers get conjugate values. A mixer's image then stays the same from probe to probe, and
    drops out with the filters' response, where it would otherwise be noise.
    """
    return _mirrored_qpsk(_keystream(key, sender, probes, 1), symbols)


def uplink_secret(key: bytes, slots: range, dimensions: int) -> Complexes:
    """Unit vectors (slots, 52, dimensions) in any direction alike."""
    size = 4 * len(SUBCARRIERS) * dimensions
    drawn = gaussian(_keystream(key, _UPLINK_STREAM, slots, -(-size // _BLOCK_BYTES))[:, :size])
    vectors = drawn.reshape(len(slots), len(SUBCARRIERS), dimensions)
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))


def gaussian(random_bytes: Bits) -> Complexes:
    """A complex value of unit power from every four bytes."""
    uniform = (np.ascontiguousarray(random_bytes).view("<u2") + np.float32(0.5)) / np.float32(2**16)
    size, phase = np.sqrt(-np.log(uniform[..., 0::2])), np.float32(2 * np.pi) * uniform[..., 1::2]
    return np.asarray(size * (np.cos(phase) + 1j * np.sin(phase)))


def _keystream(key: bytes, stream: int, rows: range, blocks: int) -> Bits:
    """(rows, 64 * blocks)"""
    counter_and_nonce = (rows.start * blocks).to_bytes(8, "little") + stream.to_bytes(8, "little")
    cipher = Cipher(algorithms.ChaCha20(key, counter_and_nonce), mode=None).encryptor()
    drawn = cipher.update(bytes(len(rows) * blocks * _BLOCK_BYTES))
    return np.frombuffer(drawn, np.uint8).reshape(len(rows), blocks * _BLOCK_BYTES)


@kernel
def _mirrored_qpsk(blocks: Bits, symbols: int) -> Complexes:
    values, half = np.empty((len(blocks), symbols, len(SUBCARRIERS)), np.complex64), len(SUBCARRIERS) // 2
    for row in range(len(blocks)):
        for symbol in range(symbols):
            for k in range(half):
                value = _QUARTER_TURNS[blocks[row, k] >> 2 * symbol & 3]
                values[row, symbol, half + k], values[row, symbol, half - 1 - k] = value, np.conj(value)
    return values
