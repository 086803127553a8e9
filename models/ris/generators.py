"""Feature generators: each end maps what it sent and what it received to one number (RIS paper, eq. 10)."""

from pathlib import Path

import numpy as np

from ...base import Complexes, Floats, InputError
from ..runtime import OnnxModel, shipped_path

INPUT, OUTPUT = "signals", "feature"
RECEIVED_RMS = 1 / 3
"""The paper leaves the scale open. This keeps nearly all of a Rayleigh channel's values below one."""

GeneratorSource = str | tuple[str, str]
"""One model for both ends, or Alice's and Bob's. `NAME` also finds `NAME-alice.onnx` with its twin."""

_LONGEST_BATCH = 8192


def to_signals(sent: Complexes, received: Complexes) -> Floats:
    """float32 (..., 4): the real and imaginary part of each. `received` is scaled to `RECEIVED_RMS`."""
    signals = np.empty((*received.shape, 2), np.complex64)
    signals[..., 0], signals[..., 1] = sent, received
    return signals.view(np.float32)


class Generator:
    """One end's model."""

    def __init__(self, source: str | Path) -> None:
        self._model = OnnxModel(source, {INPUT: (4,)}, {OUTPUT: (1,)})
        self.about = self._model.about

    def __call__(self, signals: Floats) -> Floats:
        """float32 (n, 4) to (n,)."""
        return self._model.in_batches(signals, _LONGEST_BATCH)[:, 0]


class Generators:
    def __init__(self, source: GeneratorSource) -> None:
        alice, bob = _pair(source) if isinstance(source, str) else source
        self.alice = Generator(alice)
        self.bob = self.alice if bob == alice else Generator(bob)

    def __call__(self, signals: Floats) -> Floats:
        """Both ends at once: float32 (2, n, 4) to (2, n)."""
        return np.stack([self.alice(signals[0]), self.bob(signals[1])])


def shipped_generators() -> list[str]:
    names = {path.stem for path in shipped_path("").glob("ris-*.onnx") if "eve" not in path.stem}
    return sorted({name.removesuffix("-alice").removesuffix("-bob") for name in names})


def _pair(name: str) -> tuple[str, str]:
    if Path(name).name == name and shipped_path(f"{name}-alice.onnx").is_file():
        return f"{name}-alice", f"{name}-bob"
    if Path(f"{name}-alice.onnx").is_file():
        return f"{name}-alice.onnx", f"{name}-bob.onnx"
    if Path(f"{name}.onnx").is_file() and name not in shipped_generators():
        return f"{name}.onnx", f"{name}.onnx"
    if name not in shipped_generators() and not Path(name).exists():
        raise InputError(
            f"there is no generator {name}; give an ONNX file, or one of {', '.join(shipped_generators())}"
        )
    return name, name
