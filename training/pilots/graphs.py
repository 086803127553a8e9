"""Each classifier as an ONNX graph that takes raw features, and so carries its own scaling."""

import numpy as np
import onnx
import onnx.parser

from ..classifiers import Clusters, Detector, Network, Svm

_GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
detector (float[batch, 2] features) => (float[batch] score) {{
    shifted = Sub(features, low)
    stretched = Div(shifted, span)
    scaled = Clip(stretched, zero, one)
    {}
}}
"""
_BODIES = {
    Network: """
        drive = Gemm(scaled, hidden_weights, hidden_bias)
        hidden = Sigmoid(drive)
        logits = Gemm(hidden, output_weights, output_bias)
        signs = Constant<value_floats = [-1.0, 1.0]>()
        score = MatMul(logits, signs)
    """,
    Svm: """
        last_axis = Constant<value_ints = [1]>()
        own_squares = ReduceSumSquare(scaled, last_axis)
        their_squares = ReduceSumSquare<keepdims = 0>(vectors, last_axis)
        partial = Gemm<transB = 1, alpha = -2.0>(scaled, vectors, their_squares)
        distances = Add(partial, own_squares)
        decay = Neg(gamma)
        exponents = Mul(distances, decay)
        kernel = Exp(exponents)
        sums = MatMul(kernel, weights)
        score = Add(sums, bias)
    """,
    Clusters: """
        last_axis = Constant<value_ints = [1]>()
        from_honest = Sub(scaled, honest)
        from_attacked = Sub(scaled, attacked)
        honest_distance = ReduceSumSquare<keepdims = 0>(from_honest, last_axis)
        attacked_distance = ReduceSumSquare<keepdims = 0>(from_attacked, last_axis)
        score = Sub(honest_distance, attacked_distance)
    """,
}


def detector_graph(detector: Detector) -> onnx.ModelProto:
    model = onnx.parser.parse_model(_GRAPH.format(_BODIES[type(detector.classifier)]))
    for name, value in {"zero": 0, "one": 1, **vars(detector.scaling), **vars(detector.classifier)}.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(value, np.float32), name))
    return model
