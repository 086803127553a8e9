"""The pilot-attack paper's two features, and any detector of them that is stored as ONNX."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from ...base import Complexes, Floats, InputError, power_to_db
from ..runtime import OnnxModel

FEATURES = ("mean", "ratio")
SHIPPED_DETECTORS = ("pilot-network", "pilot-svm", "pilot-kmeans")

PilotDetector = Callable[[Floats], Floats]
"""From features, (..., 2), to scores, (...). Above 0 means attack."""

_LOWEST_NOISE_SHARE = 1e-12  # of a window's power: below it, what is left is rounding
_ROWS_AT_ONCE = 1024  # an SVM holds a distance for each row and support vector


def pilot_features(
    received: Complexes, pilots: Complexes, noise_power: Floats | float | None = None
) -> Floats:
    """MEAN and RATIO (eqs. 5 and 6) of each window and user, as float32 (windows, users, 2).

    `received` is (windows, looks, length). `pilots` are orthonormal: (users, length), or
    (windows, looks, users, length) where they change from look to look.

    The paper's RATIO divides by the noise on the user's own pilot, which no receiver can see. Here it is the
    window's noise in the dimensions that no pilot uses. MEAN is in units of `noise_power`, the receiver's
    long-run noise a symbol. Without one it is in units of the window's noise too, and so is RATIO + 1.
    """
    users, length = pilots.shape[-2:]
    if users >= length:
        raise InputError(
            f"{users} users leave no part of a pilot of length {length} to measure the noise in; "
            "make the pilot longer"
        )
    along = np.einsum("...ul,...l->...u", pilots.conj(), received)
    outside = received - np.einsum("...ul,...u->...l", pilots, along)
    power = np.mean(np.abs(along) ** 2, axis=1, dtype=float)
    noise = np.mean(np.abs(outside) ** 2, axis=(1, 2), dtype=float) * length / (length - users)
    noise = np.maximum(noise, _LOWEST_NOISE_SHARE * power.sum(axis=1) + np.finfo(float).tiny)
    unit = np.reshape(noise if noise_power is None else noise_power, (-1, 1))
    return np.stack([power / unit, power / noise[:, None] - 1], axis=-1).astype(np.float32)


def with_gain(features: Floats, gain: Floats | float) -> Floats:
    """The features as they would be with `gain` times the power along the pilot."""
    return np.stack([features[..., 0] * gain, (features[..., 1] + 1) * gain - 1], axis=-1)


class PaperDetector:
    """A `PilotDetector` from `source`, which is one of `SHIPPED_DETECTORS` or an ONNX file."""

    def __init__(self, source: str | Path) -> None:
        self._source = source
        self._model = OnnxModel(source, {"features": (len(FEATURES),)}, {"score": ()})
        self.about = self._model.about
        trained_mean = self.about.get("honest_mean")
        if trained_mean is not None and not (type(trained_mean) in (int, float) and 0 < trained_mean < 1e30):
            raise InputError(f"the model {source} states an honest_mean that is not a positive number")
        self._trained_mean: float | None = trained_mean

    def __call__(self, features: Floats, honest_mean: Floats | float | None = None) -> Floats:
        """`honest_mean` is the MEAN of an honest window here, for all users or for each.

        The method holds only at the path loss that it was trained for. Given `honest_mean`, the features are
        brought to that level, if the model states one.
        """
        if honest_mean is not None and self._trained_mean is not None:
            features = with_gain(features, self._trained_mean / np.asarray(honest_mean))
        rows = np.ascontiguousarray(features.reshape(-1, len(FEATURES)), np.float32)
        scores = self._model.in_batches(rows, _ROWS_AT_ONCE)
        if not np.isfinite(scores).all():  # NaN is not above 0, so it would pass for "no attack"
            mean, ratio = rows[np.argmin(np.isfinite(scores))]
            raise InputError(
                f"the model {self._source} gives a score that is not finite for MEAN {mean:.4g} and "
                f"RATIO {ratio:.4g}; clip its inputs to the range that it was trained on"
            )
        return scores.reshape(features.shape[:-1])

    def margin_db(self, features: Floats, honest_mean: Floats | float | None = None) -> Floats:
        """The score read as the log of the odds of an attack, which the network's is."""
        return np.asarray(power_to_db(np.e) * self(features, honest_mean))
