"""Into and out of Arrow by its buffers.

`pyarrow.array`, `pyarrow.scalar` and `to_numpy` each import pandas, which takes longer than reading most
tables does. A clean table therefore passes through these instead.
"""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from ...base import Floats


def of_floats(values: Floats) -> pa.Array:
    """NaN stays NaN, and does not become null."""
    buffer = pa.py_buffer(np.ascontiguousarray(values, float))
    return pa.Array.from_buffers(pa.float64(), len(values), [None, buffer])


def of_texts(texts: Sequence[str]) -> pa.ChunkedArray:
    encoded = [text.encode() for text in texts]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.chunked_array([pa.Array.from_buffers(pa.string(), len(encoded), buffers)])


def as_floats(cells: pa.ChunkedArray, out: Floats | None = None) -> Floats:
    """float64, with NaN for null."""
    numbers = cells.cast(pa.float64(), safe=False)
    if numbers.null_count:
        numbers = numbers.fill_null(of_floats(np.full(1, np.nan))[0])
    parts = [
        np.frombuffer(chunk.buffers()[1], float, len(chunk), 8 * chunk.offset)
        for chunk in numbers.chunks
        if len(chunk)
    ]
    return np.concatenate([np.empty(0), *parts], out=out)
