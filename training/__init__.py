"""Learning the models and exporting them to ONNX. It is the only folder that imports torch.

Each subpackage in `TRAINERS` has `PRESETS`, its settings by the name of a preset, and
`train(settings, job)`, which writes its models to `job.out` and returns their measured figures.
"""

from .job import Job

TRAINERS = {
    "ris-generators": "ris",
    "pilot-detectors": "pilots",
    "rsu-attacker": "spoofer",
    "rsu-detector": "tracks",
}

__all__ = ["TRAINERS", "Job"]
