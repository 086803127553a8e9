"""The command line. It has no logic of its own."""

from .cli import main

__all__ = ["main"]
