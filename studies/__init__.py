"""One subpackage a paper, reproducing its figures. Each has `TITLE` and `reproduce(study) -> Findings`."""

from .study import STUDIES, Claim, Findings, Study, reproduce

__all__ = ["STUDIES", "Claim", "Findings", "Study", "reproduce"]
