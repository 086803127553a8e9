"""The paper's detector (Algorithm 2): an encoder picks a track's kind, and that kind's formula judges it."""

from pathlib import Path
from typing import Any

import numpy as np
from pydantic import ValidationError

from ...base import Floats, InputError, Ints, Settings
from ...sensing import SIGNALS
from ...sensing.stl import Monitor, Violation, parse
from ..runtime import OnnxModel

SHIPPED_DETECTOR = "rsu-detector"
ENCODER_INPUTS = {"track": (None, len(SIGNALS))}
ENCODER_OUTPUTS = {"latent": (None,)}


class Kinds(Settings):
    """What the encoder's file says of the kinds of track, under `kinds` in its metadata."""

    centres: tuple[tuple[float, ...], ...]
    formulas: tuple[str, ...]
    radius: float
    """The benchmark calls a track spoofed if it lies farther than this from every centre."""


class TrackLogic:
    """Tracks are (tracks, slots, 3), in the order of `SIGNALS`."""

    def __init__(self, source: str | Path = SHIPPED_DETECTOR) -> None:
        self._encoder = OnnxModel(source, ENCODER_INPUTS, ENCODER_OUTPUTS)
        self.about: dict[str, Any] = self._encoder.about
        self.slots = self._encoder.shapes["track"][0]
        try:
            self.kinds = Kinds.model_validate(self.about.get("kinds"))
            self.monitors = [Monitor(parse(text, SIGNALS), SIGNALS) for text in self.kinds.formulas]
        except ValidationError as error:
            raise InputError(
                f"the model {source} lists no kinds of track; use plsbench train rsu-detector"
            ) from error
        except InputError as error:
            raise InputError(f"in the model {source}, {error}") from error
        sizes = [(len(centre),) for centre in self.kinds.centres]
        if not sizes or sizes != [self._encoder.shapes["latent"]] * len(self.monitors):
            raise InputError(
                f"the model {source} should have one centre, of its latent size, for each formula"
            )
        self._centres = np.array(self.kinds.centres)

    def _distances(self, tracks: Floats) -> Floats:
        latents = self._encoder(tracks.astype(np.float32))[0]
        return np.asarray(np.linalg.norm(latents[:, None] - self._centres, axis=2))

    def classify(self, tracks: Floats) -> Ints:
        return np.asarray(self._distances(tracks).argmin(axis=1))

    def strangeness(self, tracks: Floats) -> Floats:
        """The deep-clustering benchmark: the distance to the nearest centre. Above 1 is an alarm."""
        return np.asarray(self._distances(tracks).min(axis=1) / self.kinds.radius)

    def robustness(self, tracks: Floats) -> Floats:
        """Of each track's own kind's formula. Below 0 is the paper's alarm."""
        kinds, robustness = self.classify(tracks), np.empty(len(tracks))
        for kind in set(kinds.tolist()):
            robustness[kinds == kind] = self.monitors[kind].robustness(tracks[kinds == kind])
        return robustness

    def violation(self, track: Floats) -> Violation | None:
        return self.monitors[int(self.classify(track[None])[0])].violation(track)
