"""The RIS paper's feature generators, and the Eves who own the surface."""

from .eves import csi_estimate, project_on_patches, project_on_waves, two_way_estimate
from .generators import RECEIVED_RMS, Generators, GeneratorSource, to_signals
from .neural_eve import NeuralEve, to_view
from .plane_waves import fit_plane_waves
from .scores import Scores, score_features

__all__ = [
    "RECEIVED_RMS",
    "GeneratorSource",
    "Generators",
    "NeuralEve",
    "Scores",
    "csi_estimate",
    "fit_plane_waves",
    "project_on_patches",
    "project_on_waves",
    "score_features",
    "to_signals",
    "to_view",
    "two_way_estimate",
]
