"""BERT's layers as a graph of ONNX Runtime's fused operators."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from onnx import TensorProto, helper


def session(weights: Mapping[str, np.ndarray], about: Mapping[str, Any], int8: bool) -> Any:
    """From summed embeddings to the states before the first layer and after each layer. All are
    [texts, tokens, size], with no padding. It computes on the thread that calls it."""
    nodes: list[Any] = []
    constants: dict[str, Any] = {}

    def node(kind: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        names = [x if isinstance(x, str) else f"w{len(nodes)}.{i}" for i, x in enumerate(inputs)]
        constants.update({n: x for n, x in zip(names, inputs, strict=True) if n is not x})
        domain = "" if kind in ("Add", "MatMul", "LayerNormalization") else "com.microsoft"
        nodes.append(helper.make_node(kind, names, [f"x{len(nodes)}"], domain=domain, **attributes))
        return f"x{len(nodes) - 1}"

    def product(x: str, W: np.ndarray, *bias: np.ndarray) -> str:
        if not int8:
            y = node("MatMul", x, W.T)
            return node("Add", y, *bias) if bias else y
        scale = np.abs(W).max(axis=1).clip(min=1e-12) / 63  # Seven bits overflow on no processor.
        rounded = (W.T / scale).round().astype(np.int8)
        return node("DynamicQuantizeMatMul", x, rounded, scale, "", *bias)

    def both(name: str) -> tuple[np.ndarray, np.ndarray]:
        return weights[f"{name}.weight"], weights[f"{name}.bias"]

    def added(x: str, skip: str, name: str) -> str:
        total = node("Add", product(x, *both(f"{name}.dense")), skip)
        return node("LayerNormalization", total, *both(f"{name}.LayerNorm"), epsilon=epsilon)

    epsilon, heads = about["layer_norm_eps"], about["num_attention_heads"]
    x = node("LayerNormalization", "embedded", *both("embeddings.LayerNorm"), epsilon=epsilon)
    states = [x]
    for layer in (f"encoder.layer.{n}" for n in range(about["num_hidden_layers"])):
        sides = [both(f"{layer}.attention.self.{side}") for side in ("query", "key", "value")]
        mixed = node("MultiHeadAttention", *(product(x, *side) for side in sides), num_heads=heads)
        x = added(mixed, x, f"{layer}.attention.output")
        W, b = both(f"{layer}.intermediate.dense")
        x = added(node("Gelu", product(x, W, b)), x, f"{layer}.output")
        states.append(x)
    return _compiled(nodes, constants, states, about["hidden_size"])


def _compiled(
    nodes: list[Any], constants: dict[str, np.ndarray], states: list[str], size: int
) -> Any:
    """The weights are handed over as arrays, which is quicker than to write them into the graph."""
    stubs = [
        TensorProto(name=name, dims=w.shape, data_type=helper.np_dtype_to_tensor_dtype(w.dtype))
        for name, w in constants.items()
    ]
    for stub in stubs:
        stub.data_location = TensorProto.EXTERNAL
        stub.external_data.add(key="location", value="memory")
    ends = [helper.make_tensor_value_info(n, 1, ["n", "m", size]) for n in ("embedded", *states)]
    versions = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    graph = helper.make_graph(nodes, "bert", ends[:1], ends[1:], stubs)
    model = helper.make_model(graph, opset_imports=versions, ir_version=8)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 3
    # Left to itself, it would fuse Add and LayerNormalization into an operator that is slower.
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    arrays = [np.ascontiguousarray(w) for w in constants.values()]
    values = [onnxruntime.OrtValue.ortvalue_from_numpy(w) for w in arrays]
    options.add_external_initializers(list(constants), values)
    return onnxruntime.InferenceSession(
        model.SerializeToString(), options, ["CPUExecutionProvider"]
    )


def merged(base: dict[str, np.ndarray], learned: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """A transformer's weights, with W + BA for each W that has LoRA."""
    names = [name.removesuffix(".A") for name in learned if name.endswith(".A")]
    sums = {
        f"{n.removeprefix('encoder.model.')}.weight": learned[f"{n}.B"] @ learned[f"{n}.A"]
        for n in names
    }
    return base | {name: base[name] + added for name, added in sums.items()}
