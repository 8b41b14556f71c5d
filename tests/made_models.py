"""ONNX models of a few nodes."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def _save(path, nodes, constants, input_shape, names=None, input_type=TensorProto.FLOAT):
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info("images", input_type, input_shape)],
        [helper.make_tensor_value_info("output0", TensorProto.FLOAT, None)],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    if names:
        helper.set_model_props(model, {"names": repr(dict(enumerate(names)))})
    onnx.save(model, path)
    return str(path)


def constant_model(path, output, names=None, input_shape=(1, 3, 64, 64), input_type=TensorProto.FLOAT):
    node = helper.make_node("Identity", ["answer"], ["output0"])
    return _save(path, [node], {"answer": np.asarray(output, np.float32)}, input_shape, names, input_type)


def first_channel_model(path, weights, rest):
    """Its output is `rest + weights * x`, where x is the greatest value of the input's first channel."""
    nodes = [
        helper.make_node("Gather", ["images", "zero"], ["channel"], axis=1),
        helper.make_node("ReduceMax", ["channel"], ["most"], keepdims=0),
        helper.make_node("Mul", ["most", "weights"], ["scaled"]),
        helper.make_node("Add", ["scaled", "rest"], ["output0"]),
    ]
    constants = {"zero": np.int64(0), "weights": np.float32(weights), "rest": np.float32(rest)}
    return _save(path, nodes, constants, (1, 3, 64, 64))
