"""Each classifier as an ONNX graph that takes raw features, and so carries its own scaling.

Inside, the batch is the last axis: onnxruntime is several times slower along an axis of only two numbers.
"""

import numpy as np
import onnx
import onnx.parser

from ..classifiers import Clusters, Detector, Network, Svm

_GRAPH = """
<ir_version: 8, opset_import: ["" : 18]>
detector (float[batch, 2] features) => (float[batch] score) {{
    first_axis = Constant<value_ints = [0]>()
    columns = Transpose(features)
    shifted = Sub(columns, low)
    stretched = Div(shifted, span)
    scaled = Clip(stretched, zero, one)
    {}
    score = Squeeze(scores, first_axis)
}}
"""
_BODIES = {
    Network: """
        drive = Gemm<transA = 1>(hidden_weights, scaled, hidden_bias)
        hidden = Sigmoid(drive)
        logits = Gemm<transA = 1>(output_weights, hidden, output_bias)
        honest, attacked = Split<num_outputs = 2>(logits)
        scores = Sub(attacked, honest)
    """,
    Svm: """
        last_axis = Constant<value_ints = [1]>()
        own_squares = ReduceSumSquare(scaled, first_axis)
        their_squares = ReduceSumSquare(vectors, last_axis)
        partial = Gemm<alpha = -2.0>(vectors, scaled, their_squares)
        distances = Add(partial, own_squares)
        decay = Neg(gamma)
        exponents = Mul(distances, decay)
        kernel = Exp(exponents)
        scores = Gemm<transA = 1>(weights, kernel, bias)
    """,
    Clusters: """
        apart = Sub(attacked, honest)
        both = Add(attacked, honest)
        midway = Gemm<transA = 1>(apart, both)
        scores = Gemm<transA = 1, alpha = 2.0, beta = -1.0>(apart, scaled, midway)
    """,
}


def detector_graph(detector: Detector) -> onnx.ModelProto:
    model = onnx.parser.parse_model(_GRAPH.format(_BODIES[type(detector.classifier)]))
    for name, value in {"zero": 0, "one": 1, **vars(detector.scaling), **vars(detector.classifier)}.items():
        array = np.asarray(value, np.float32)
        tensor = onnx.numpy_helper.from_array(array[:, None] if array.ndim == 1 else array, name)
        model.graph.initializer.append(tensor)
    return model
