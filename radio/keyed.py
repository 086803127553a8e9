"""Measuring the channel from a probe's keyed symbols: with the secret, as Alice and Bob do, or without it.

Whatever is injected into those symbols meets a secret that its sender does not know. It becomes noise,
different at the two ends, however weak it is and whether or not it raises an alarm.
"""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from ..base import Complexes, Floats, kernel
from .keystream import probe_secret
from .phasors import power_of
from .receiver import Reception, receive_probes
from .synchronize import repetitions
from .waveform import KEYED_SYMBOLS, TRAINING, make_bursts

_HEADER_TURN = np.complex64(np.exp(-0.25j * np.pi))  # it brings the header's QPSK onto the axes
_TRAINING_SYMBOLS = 2


@dataclass(frozen=True)
class KeyedReception(Reception):
    """Its `csi` and `noise` are those of the keyed symbols alone."""

    shared_power: Floats
    """(probes, 52): what the two keyed symbols have in common, which noise of any level does not raise.

    It can dip below zero in a fade. Cutting it off there would let an injected signal's envelope through.
    """
    public_noise: Floats
    """Between the two training symbols."""
    trap: Floats
    """How far the training's estimate is from `csi`. With no attack and no distortion it is the noise."""

    def scaled(self, gains: Floats) -> Self:
        return replace(super().scaled(gains), shared_power=self.shared_power * gains**2)

    @property
    def power(self) -> Floats:
        return self.shared_power


def unlock(heard: Reception, secret: Complexes) -> KeyedReception:
    """`secret` is (probes, n, 52), as it was given to `make_bursts`."""
    csi, power, noise, trap = _compare(heard.csi, heard.data, secret, TRAINING)
    symbols = heard.symbols * secret[:, -1].conj() if heard.symbols.size else heard.symbols
    fields: dict[str, Any] = vars(heard) | {"csi": csi, "noise": noise, "symbols": symbols}
    return KeyedReception(**fields, shared_power=power, public_noise=heard.noise, trap=trap)


def decide_secret(heard: Reception) -> Complexes:
    """The QPSK on the keyed symbols, (probes, 2, 52), as anyone can read it once it has been sent."""
    return _nearest_axis(heard.data[:, 1:] * (heard.csi * TRAINING).conj()[:, None])


def overhear(heard: Reception, sent_symbols: Complexes | None = None) -> Reception:
    """The best that a listener without the secret can do: read every symbol, then measure from them all."""
    data = heard.data.copy()
    data[:, 0] *= _HEADER_TURN
    estimates = data * _nearest_axis(data * heard.csi.conj()[:, None]).conj()
    count, symbols = _TRAINING_SYMBOLS + data.shape[1], heard.symbols
    if sent_symbols is not None and data.shape[1] > KEYED_SYMBOLS:
        symbols = symbols * _nearest_axis(symbols * (heard.csi * sent_symbols).conj()).conj()
    csi = (_TRAINING_SYMBOLS * heard.csi + estimates.sum(axis=1)) / np.float32(count)
    return replace(heard, csi=csi, noise=heard.noise * np.float32(_TRAINING_SYMBOLS / count), symbols=symbols)


def warm_up_receiver() -> None:
    """Start numba and load the receiver's kernels, which takes too long to leave to the first frame."""
    symbols, secret = np.ones((2, len(TRAINING)), np.complex64), probe_secret(bytes(32), 0, range(2), 3)
    bursts = np.pad(make_bursts(0, np.arange(2), symbols, secret), ((0, 0), (32, 32)))
    heard = receive_probes(bursts, has_symbols=True, is_keyed=True)
    repetitions(bursts, np.complex64(0), heard.window, heard.window)  # only a mistimed burst would load it
    unlock(heard, secret[heard.window])
    overhear(heard, symbols[heard.window])


@kernel
def _nearest_axis(values: Complexes) -> Complexes:
    flat = values.ravel()
    nearest = np.empty_like(flat)
    for i in range(len(flat)):
        real, imag = flat[i].real, flat[i].imag
        is_real = np.float32(abs(real) >= abs(imag))
        nearest[i] = complex(np.copysign(is_real, real), np.copysign(np.float32(1) - is_real, imag))
    return nearest.reshape(values.shape)


@kernel
def _compare(
    public: Complexes, data: Complexes, secret: Complexes, training: Complexes
) -> tuple[Complexes, Floats, Floats, Floats]:
    """The keyed estimate, its two halves' shared power, their noise, and the trap."""
    count, used = public.shape
    csi, power = np.empty_like(public), np.empty(public.shape, np.float32)
    noise, trap = np.empty(count, np.float32), np.empty(count, np.float32)
    gaps = np.empty(used, np.complex64)
    for row in range(count):
        for k in range(used):
            first = data[row, 1, k] * np.conj(secret[row, 0, k] * training[k])
            second = data[row, 2, k] * np.conj(secret[row, 1, k] * training[k])
            csi[row, k], gaps[k] = (first + second) * np.float32(0.5), (first - second) * np.float32(0.5)
            power[row, k] = power_of(csi[row, k]) - power_of(gaps[k])
        spread = energy = real = imag = np.float64(0)
        for k in range(used):
            overlap = csi[row, k] * np.conj(public[row, k])
            spread, energy = (
                spread + power_of(gaps[k]),
                energy + power_of(csi[row, k]) + power_of(public[row, k]),
            )
            real, imag = real + overlap.real, imag + overlap.imag
        noise[row] = spread / used + 1e-30
        # What is left of the carrier's offset turns one estimate against the other, so that is let off.
        trap[row] = max(energy - 2 * np.sqrt(real**2 + imag**2), 0) / (2 * used)
    return csi, power, noise, trap
