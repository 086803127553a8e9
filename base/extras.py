"""The optional parts of an installation, and what to say when one is missing."""

import contextlib
from collections.abc import Iterator

from .errors import InputError

MODULES = {
    "cluster": ("dask", "distributed"),
    "pluto": ("adi", "iio"),
    "train": ("gymnasium", "onnx", "onnxscript", "sb3_contrib", "stable_baselines3", "torch"),
}


def install_advice(extra: str) -> str:
    """By path, because the name plsbench is not on PyPI."""
    return f'run pip install ".[{extra}]" in a clone of plsbench'


@contextlib.contextmanager
def needing(extra: str, purpose: str) -> Iterator[None]:
    """Around the imports of an extra's modules."""
    try:
        yield
    except ModuleNotFoundError as error:
        if (module := str(error.name).partition(".")[0]) not in MODULES[extra]:
            raise
        raise InputError(f"{purpose} needs {module}; {install_advice(extra)}") from error
