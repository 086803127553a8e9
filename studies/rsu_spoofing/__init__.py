"""RIS spoofing of a roadside unit's sensing, the paper's STL detector, and detectors from physics."""

from .findings import reproduce

TITLE = "Analysis and detection of RIS-based spoofing in integrated sensing and communication"

__all__ = ["TITLE", "reproduce"]
