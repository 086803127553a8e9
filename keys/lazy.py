"""Exports that load on first use, so that a command which runs no kernel does not wait for numba."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any


def export_lazily(package: str, *modules: str) -> Callable[[str], Any]:
    """A package's `__getattr__`, which looks for the names of its `__all__` in these modules, in order."""

    def find(name: str) -> Any:
        if name in sys.modules[package].__all__:
            for module in (import_module(f".{module}", package) for module in modules):
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module {package!r} has no attribute {name!r}")

    return find
