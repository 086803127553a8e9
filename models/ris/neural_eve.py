"""The RIS paper's neural Eve (section V), who learns a feature from the surface's raw signals."""

from pathlib import Path

import numpy as np

from ...base import Complexes, Floats
from ..runtime import OnnxModel

INPUT, OUTPUT = "view", "feature"


def to_view(*parts: Complexes) -> Floats:
    """float32 (n, values) from parts (n, ...), each brought to unit power, as a network learns best."""
    rows = [part.reshape(len(part), -1) for part in parts]
    scaled = [row * np.float32(np.sqrt(row.size / np.vdot(row, row).real)) for row in rows]
    return np.concatenate(scaled, axis=1, dtype=np.complex64).view(np.float32)


class NeuralEve:
    def __init__(self, source: str | Path) -> None:
        self._model = OnnxModel(source, {INPUT: (None,)}, {OUTPUT: (1,)})
        self.about = self._model.about

    def __call__(self, snapshots: Complexes, weights: Complexes) -> Floats:
        """Her guesses (n,) at the feature that she was trained on."""
        return self._model(to_view(*snapshots, weights))[0][:, 0]
