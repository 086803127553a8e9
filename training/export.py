"""Saving a network as one ONNX file that carries its recipe and its measured figures."""

import json
import logging
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import onnx

from ..models.runtime import FORMAT, METADATA_KEY

if TYPE_CHECKING:
    import torch


def export_onnx(
    network: "torch.nn.Module",
    examples: Mapping[str, "torch.Tensor"],
    outputs: Sequence[str],
    path: Path,
    about: Mapping[str, object],
) -> None:
    """`examples` are the inputs by name. Their first axis is the batch, and needs two rows or more."""
    import torch  # it takes seconds, and a trainer that writes its own graph needs none

    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network.eval(),
            tuple(examples.values()),
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_shapes=tuple({0: "batch"} for _ in examples),
            verbose=False,
        )
    assert program
    save_onnx(program.model_proto, path, about)


def save_onnx(model: onnx.ModelProto, path: Path, about: Mapping[str, object]) -> None:
    graph = model.graph
    # The exporter notes where each node came from, with the paths of the machine that trained it.
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {METADATA_KEY: json.dumps({"format": FORMAT, **about})})
    onnx.checker.check_model(model)
    onnx.save(model, path)
