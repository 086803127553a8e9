"""The fifteen tests of NIST SP 800-22 revision 1a, with the constants of NIST's own program."""

from .bits import MOST_BITS, Spelling, read_bits
from .suite import SIGNIFICANCE, Outcome, run_tests, summarize

__all__ = ["MOST_BITS", "SIGNIFICANCE", "Outcome", "Spelling", "read_bits", "run_tests", "summarize"]
