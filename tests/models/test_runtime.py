import subprocess
import sys

import numpy as np
import onnx
import onnx.parser
import pytest

from plsbench.base import InputError
from plsbench.models.runtime import OnnxModel

SUM = "axis = Constant<value_ints = [1]>() y = ReduceSum<keepdims = 0>(x, axis)"
CONTRACT = {"x": (2,)}, {"y": ()}


@pytest.fixture
def write(tmp_path):
    def write_model(takes="float[batch, 2] x", gives="float[batch] y", body=SUM, about=None):
        header = '<ir_version: 8, opset_import: ["" : 18]>'
        model = onnx.parser.parse_model(f"{header} model ({takes}) => ({gives}) {{ {body} }}")
        onnx.helper.set_model_props(model, {"plsbench": about} if about else {})
        onnx.save(model, tmp_path / "model.onnx")
        return tmp_path / "model.onnx"

    return write_model


def test_it_runs_a_batch_and_reads_the_recipe(write):
    model = OnnxModel(write(about='{"format": 1, "seed": 4}'), *CONTRACT)
    assert model(np.float32([[1, 2], [3, 4]]))[0].tolist() == [3, 7]
    assert model.about["seed"] == 4


def test_a_size_may_be_left_to_the_model(write):
    model = OnnxModel(
        write("float[batch, 5] x", "float[batch, 5] y", "y = Neg(x)"), {"x": (None,)}, {"y": (None,)}
    )
    assert (model.shapes, model.about) == ({"x": (5,), "y": (5,)}, {})


@pytest.mark.parametrize(
    ("flaw", "message"),
    [
        (
            {"takes": "float[batch, 2] x, float[batch] z"},
            r"takes x, z but should take x as float32 \(batch, 2\)",
        ),
        ({"takes": "float[batch, 3] x"}, r"export it for x as float32 \(batch, 2\)"),
        ({"takes": "float[1, 2] x", "gives": "float[1] y"}, "only the batch size left open"),
        ({"takes": "double[batch, 2] x", "gives": "double[batch] y"}, r"tensor\(double\)"),
        ({"gives": "float[batch, 2] z", "body": "z = Neg(x)"}, "gives z but should give y"),
        ({"gives": "float[batch, 2] y", "body": "y = Neg(x)"}, r"gives y as float32 \(1, 2\)"),
        ({"gives": "int64[batch] y", "body": "y = ArgMax<axis = 1, keepdims = 0>(x)"}, "gives y as int64"),
        ({"body": "z = Neg(x) w = Log(z) " + SUM.replace("(x,", "(w,")}, "not finite"),
        ({"body": "s = Constant<value_ints = [5]>() y = Reshape(x, s)"}, "fails on a batch of 1"),
        ({"about": '{"format": 2}'}, "format 2"),
        ({"about": "[1]"}, "not a JSON object"),
    ],
)
def test_a_model_that_breaks_the_contract_is_refused_on_loading(write, flaw, message):
    with pytest.raises(InputError, match=message):
        OnnxModel(write(**flaw), *CONTRACT)


def test_what_is_no_model_is_refused(tmp_path):
    (tmp_path / "text").write_text("weights")
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**30)
    causes = {
        "absent": "No such file",
        "text": "not an ONNX model",
        ".": "not an ONNX model",
        "huge": "512 MiB",
    }
    for name, cause in causes.items():
        with pytest.raises(InputError, match=cause):
            OnnxModel(tmp_path / name, *CONTRACT)


def test_a_shipped_model_runs_without_the_train_extra_or_telemetry():
    program = (
        "import os, sys; sys.modules.update(torch=None, onnx=None)\n"
        "from plsbench.models.runtime import OnnxModel\n"
        "OnnxModel('pilot-network', {'features': (2,)}, {'score': ()})\n"
        "print(os.environ['ORT_DISABLE_TELEMETRY'])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"
