"""Running an ONNX model on a batch, with no torch. A model that breaks its contract is refused on loading."""

import json
import os
from collections.abc import Mapping
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from ..base import Floats, InputError

FORMAT = 1
METADATA_KEY = "plsbench"
_LARGEST_MODEL_BYTES = 2**29
_TRIAL_BATCHES = (1, 3)

Shapes = Mapping[str, tuple[int | None, ...]]
"""Each float32 tensor's name, and its shape after the batch axis. None leaves a size to the model."""


def shipped_path(name: str) -> Path:
    return Path(str(resources.files(__package__))) / "weights" / name


class OnnxModel:
    """`source` is a file, or the name of a shipped model. It runs on the caller's thread."""

    def __init__(self, source: str | Path, inputs: Shapes, outputs: Shapes) -> None:
        self._source, self._inputs, self._outputs = source, list(inputs), list(outputs)
        self._session = _open(source)
        self.about = self._read_about()
        """The recipe and measured figures of a model that plsbench trained."""
        self.shapes = self._check_inputs(inputs)
        """Of each input and output, after the batch axis."""
        self._check_outputs(outputs)

    def __call__(self, *inputs: Floats) -> list[Floats]:
        """float32 arrays in the contract's order, in and out."""
        results: list[Floats] = self._session.run(self._outputs, dict(zip(self._inputs, inputs, strict=True)))
        return results

    def in_batches(self, rows: Floats, longest_batch: int) -> Floats:
        """For a model of one input and one output, whose inner values would outgrow the cache."""
        if len(rows) <= longest_batch:
            return self(rows)[0]
        return np.concatenate(
            [self(rows[start : start + longest_batch])[0] for start in range(0, len(rows), longest_batch)]
        )

    def _refusal(self, cause: str) -> InputError:
        return InputError(f"the model {self._source} {cause}")

    def _read_about(self) -> dict[str, Any]:
        text = self._session.get_modelmeta().custom_metadata_map.get(METADATA_KEY)
        try:
            about = dict(json.loads(text)) if text else {}
        except (ValueError, TypeError) as error:
            raise self._refusal(f"has metadata named {METADATA_KEY} that is not a JSON object") from error
        if about.get("format", FORMAT) != FORMAT:
            raise self._refusal(
                f"is of format {about['format']}, and this plsbench reads {FORMAT}; upgrade it"
            )
        return about

    def _check_inputs(self, wanted: Shapes) -> dict[str, tuple[int, ...]]:
        declared = {tensor.name: tensor for tensor in self._session.get_inputs()}
        if declared.keys() != wanted.keys():
            raise self._refusal(f"takes {', '.join(declared) or 'nothing'} but should take {_spell(wanted)}")
        shapes = {}
        for name, tensor in declared.items():
            sizes = [size if isinstance(size, int) else None for size in tensor.shape]
            shape = tuple(ours or theirs or 0 for ours, theirs in zip(wanted[name], sizes[1:], strict=False))
            is_fit = len(sizes) == len(wanted[name]) + 1 and sizes[0] is None and _fits(shape, sizes[1:])
            if tensor.type != "tensor(float)" or not is_fit or 0 in shape:
                raise self._refusal(
                    f"takes {name} as {tensor.type} {tensor.shape}; export it for {_spell(wanted)}, "
                    "with only the batch size left open"
                )
            shapes[name] = shape
        return shapes

    def _check_outputs(self, wanted: Shapes) -> None:
        """By running it, since the declared shapes of outputs are only hints."""
        declared = [tensor.name for tensor in self._session.get_outputs()]
        if not wanted.keys() <= set(declared):
            raise self._refusal(f"gives {', '.join(declared)} but should give {_spell(wanted)}")
        rng = np.random.default_rng(0)
        for batch in _TRIAL_BATCHES:
            trial = [rng.uniform(0.1, 1, (batch, *self.shapes[name])).astype("f4") for name in self._inputs]
            try:
                results = self(*trial)
            except Exception as error:  # onnxruntime's errors share no narrower base
                raise self._refusal(f"fails on a batch of {batch}: {error}") from error
            for (name, shape), result in zip(wanted.items(), map(np.asarray, results), strict=True):
                if result.dtype != np.float32 or not _fits(result.shape, (batch, *shape)):
                    raise self._refusal(
                        f"gives {name} as {result.dtype} {result.shape} for a batch of {batch}, "
                        f"but should give {_spell(wanted)}"
                    )
                if not np.isfinite(result).all():
                    raise self._refusal(f"gives values of {name} that are not finite")
                self.shapes[name] = result.shape[1:]


def _open(source: str | Path) -> Any:
    shipped = shipped_path(f"{source}.onnx")
    path = shipped if Path(source).name == source and shipped.is_file() else Path(source)
    try:
        if path.stat().st_size > _LARGEST_MODEL_BYTES:
            raise InputError(f"the model {source} is over the limit of {_LARGEST_MODEL_BYTES // 2**20} MiB")
    except OSError as error:
        raise InputError(f"cannot read the model {source}: {error.strerror}") from error
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # its errors come as exceptions
    try:
        return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    except Exception as error:
        raise InputError(f"{source} is not an ONNX model that onnxruntime can load: {error}") from error


def _fits(shape: tuple[int, ...], pattern: Any) -> bool:
    return len(shape) == len(pattern) and all(p in (None, s) for s, p in zip(shape, pattern, strict=True))


def _spell(shapes: Shapes) -> str:
    return ", ".join(
        f"{name} as float32 ({', '.join(['batch', *(str(size or 'n') for size in shape)])})"
        for name, shape in shapes.items()
    )
