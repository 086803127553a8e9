"""The RIS paper's figures, from trained models and fresh trials, beside the Eves whom it did not try."""

from .findings import reproduce

TITLE = "Adversarial key generation against a malicious RIS"

__all__ = ["TITLE", "reproduce"]
