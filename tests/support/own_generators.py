"""Small feature generators, as a user would write them."""

import onnx
import onnx.parser

BODIES = {
    "amplitude": "y = Slice(signals, two, four, one) feature = ReduceL2(y, one)",
    "constant": "y = Slice(signals, two, three, one) feature = Sub(y, y)",
    "own symbol": "x = Slice(signals, zero, two, one) feature = ReduceSum(x, one)",
    "scrambled": "y = Slice(signals, two, four, one) a = ReduceL2(y, one) b = Mul(a, huge) feature = Sin(b)",
    "two outputs": "feature = Slice(signals, two, four, one)",
}


def write_generator(folder, kind):
    model = onnx.parser.parse_model(f"""
        <ir_version: 9, opset_import: ["": 18]>
        generator (float[batch, 4] signals) => (float[batch, n] feature)
        <int64[1] zero = {{0}}, int64[1] one = {{1}}, int64[1] two = {{2}}, int64[1] three = {{3}},
         int64[1] four = {{4}}, float huge = {{100000.0}}>
        {{ {BODIES[kind]} }}
    """)
    path = folder / f"{kind}.onnx"
    onnx.save(model, path)
    return path
