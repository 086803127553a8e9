"""Reading the formats that hold arrays: MATLAB, HDF5, NumPy and Parquet."""

import math
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from ...base import InputError
from ..settings import TableSettings
from .arrow import as_floats
from .cells import Spelling
from .table import Column, Table, column_names, expecting, refuse_if_large, refuse_if_wide

_COULD_COUNT_PROBES = 64
_COULD_COUNT_SUBCARRIERS = 1024

Variables = dict[str, NDArray[Any]]


def read_matlab(path: Path, settings: TableSettings) -> Table:
    """A matrix `A` has the columns `a_1`, `a_2`, ..., as MATLAB counts them."""
    import h5py
    from scipy import io

    with expecting(path, "a MATLAB or HDF5 file"):
        is_matlab = path.suffix.lower() == ".mat"
        if h5py.is_hdf5(path):  # which MATLAB's -v7.3 is
            with h5py.File(path) as file:
                variables = _hdf5_variables(path, file, is_matlab)
        else:
            refuse_if_large(path, 8 * sum(math.prod(shape) for _, shape, _ in io.whosmat(path)))
            variables = dict(_flattened(io.loadmat(path, simplify_cells=True)))
    return _table_of(path, variables, settings, first_index=int(is_matlab))


def read_numpy(path: Path, settings: TableSettings) -> Table:
    """The columns of a lone array are `0`, `1`, ..., or `0_0`, `0_1`, ... if it has three axes."""
    with expecting(path, "NumPy arrays of numbers"):
        if zipfile.is_zipfile(path):
            with np.load(path, allow_pickle=False) as archive:
                refuse_if_large(path, sum(member.file_size for member in archive.zip.infolist()))
                variables = dict(_flattened(archive))
        else:
            variables = dict(_flattened({"": np.array(np.load(path, mmap_mode="r", allow_pickle=False))}))
    return _table_of(path, variables, settings, first_index=0)


def read_parquet(path: Path, settings: TableSettings) -> Table:
    from pyarrow import parquet

    with expecting(path, "Parquet"), parquet.ParquetFile(path) as file:
        refuse_if_large(path, file.metadata.num_rows * file.metadata.num_columns)
        stored = file.read()
        columns = [
            pair
            for name, column in zip(stored.column_names, stored.columns, strict=True)
            for pair in _arrow_columns(name, column)
        ]
    return _table(path, columns, settings)


def _arrow_columns(name: str, column: pa.ChunkedArray) -> Iterator[tuple[str, Column]]:
    kind = column.type
    if pa.types.is_dictionary(kind):
        yield from _arrow_columns(name, column.cast(kind.value_type))
    elif pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind):
        widest = compute.max(compute.list_value_length(column)).as_py() or 0
        if 0 < widest <= 2 * _COULD_COUNT_SUBCARRIERS:
            padded = compute.list_slice(column, 0, widest, return_fixed_size_list=True)
            for index in range(widest):
                yield from _arrow_columns(f"{name}_{index}", compute.list_element(padded, index))
    elif pa.types.is_timestamp(kind) or pa.types.is_duration(kind):
        yield name, column.to_numpy()
    elif pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        yield name, as_floats(column)
    elif not pa.types.is_nested(kind) and "binary" not in str(kind):
        yield name, column.cast(pa.string())


def _hdf5_variables(path: Path, file: Any, is_matlab: bool) -> Variables:
    import h5py

    datasets = {}

    def collect(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and not name.startswith("#") and item.dtype.kind in "biufcV":
            is_text_or_object = (
                item.attrs.get("MATLAB_class") == b"char" or "MATLAB_object_decode" in item.attrs
            )
            if not is_text_or_object and "MATLAB_empty" not in item.attrs:
                datasets[name] = item

    file.visititems(collect)
    refuse_if_large(path, sum(dataset.nbytes for dataset in datasets.values()))
    arrays = {name: np.asarray(dataset) for name, dataset in datasets.items()}
    for name, array in arrays.items():
        array = array["real"] + 1j * array["imag"] if array.dtype.names == ("real", "imag") else array
        arrays[name] = np.squeeze(array.T) if is_matlab else array  # MATLAB stores columns first
    return dict(_flattened(arrays))


def _flattened(variables: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays among the variables, and among the fields of their structures."""
    for name, value in variables.items():
        if name.startswith("__"):
            continue
        if isinstance(value, list) and value and all(isinstance(entry, dict) for entry in value):
            value = {field: _stacked([entry[field] for entry in value]) for field in value[0]}
        if isinstance(value, np.ndarray) and value.dtype.names:
            value = {field: value[field] for field in value.dtype.names}
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}_")
        elif isinstance(value, np.ndarray) and value.size > 1:
            array = _stacked(value.tolist()) if value.dtype.kind == "O" else value
            if array is not None and array.dtype.kind in "biufcmMU":
                yield prefix + name, array


def _stacked(entries: list[Any]) -> NDArray[Any] | None:
    """A cell or structure array with one entry a probe."""
    return np.array(entries) if len({np.shape(entry) for entry in entries}) == 1 else None


def _table_of(path: Path, variables: Variables, settings: TableSettings, first_index: int) -> Table:
    lengths = {array.size for array in variables.values() if array.size in array.shape}
    columns: list[tuple[str, Column]] = []
    for name, array in variables.items():
        array = np.moveaxis(array, _probe_axis(path, array.shape, lengths, settings.probe_axis), 0)
        refuse_if_wide(path, len(columns) + array[0].size)
        for index in np.ndindex(array.shape[1:]):
            column = array[:, *index]
            suffix = "".join(f"_{place + first_index}" for place in index) if array[0].size > 1 else ""
            is_text = column.dtype.kind == "U"
            columns.append((name + suffix, pa.chunked_array([np.char.strip(column)]) if is_text else column))
    return _table(path, columns, settings)


def _table(path: Path, columns: list[tuple[str, Column]], settings: TableSettings) -> Table:
    if not columns:
        raise InputError(
            f"{path} holds no arrays of numbers; save a MATLAB table with writetable, or after table2array"
        )
    names, values = zip(*columns, strict=True)
    return Table(path, column_names(names, path), values, settings, Spelling(settings.decimal))


def _probe_axis(path: Path, shape: tuple[int, ...], vector_lengths: set[int], declared: int | None) -> int:
    longest = int(np.argmax(shape))
    if shape[longest] == math.prod(shape):
        return longest
    if declared is not None:
        if declared >= len(shape):
            raise InputError(
                f"{path} holds an array of shape {shape}; give a --probe-axis below {len(shape)}"
            )
        return declared
    if shape[longest] > _COULD_COUNT_SUBCARRIERS:
        return longest
    like_a_vector = [axis for axis, length in enumerate(shape) if length in vector_lengths]
    if like_a_vector == [0] and shape[0] >= _COULD_COUNT_PROBES:
        return 0
    earlier = [axis for axis in range(longest) if shape[axis] >= _COULD_COUNT_PROBES]
    if earlier and like_a_vector != [longest]:
        raise InputError(
            f"{path}: either axis {earlier[0]} or axis {longest} of the shape {shape} could count the "
            "probes; settle it with --probe-axis"
        )
    return longest
