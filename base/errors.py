"""Errors whose message is meant for the user."""


class PlsbenchError(Exception):
    """The base of every error that plsbench raises on purpose."""


class InputError(PlsbenchError, ValueError):
    """A file, array or setting is wrong. The message names the cause and the fix."""


class RunError(PlsbenchError):
    """A run with good input failed."""
