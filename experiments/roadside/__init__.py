"""An experiment with a `[roadside]` section: its file, its run, and what the run shows."""

from .experiment import RoadsideExperiment
from .run import run_roadside
from .show import recorded_snapshots

__all__ = ["RoadsideExperiment", "recorded_snapshots", "run_roadside"]
