"""Array aliases, and the one way in which a kernel is compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from .errors import InputError

Bits = NDArray[np.uint8]
Complexes = NDArray[np.complexfloating[Any, Any]]
Flags = NDArray[np.bool_]
Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]

Function = TypeVar("Function", bound=Callable[..., Any])

# Everything in fastmath except its assumption that NaN and infinity never occur.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile with numba: cached on disk, and without the GIL so that a radio thread keeps running."""
    import numba

    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(**options)(function))
    except RuntimeError as error:  # it has tried the source's folder, then ~/.cache
        raise InputError(f"numba {error}; set NUMBA_CACHE_DIR to a folder that you can write") from error
