"""Transformers as ONNX graphs in int8, built from their published float weights."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from onnx import numpy_helper, parser

from memreel.models.protocols import Floats

WEIGHT_LEVELS = 63
"""Seven bits. Without VNNI, x86 adds two products in 16 bits, which eight would overflow."""

_HEADER = '<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "bert": 1]>'

# Activations get a scale for each token. The usual single scale would let one outlying token
# cost all others their precision, and make a text's result depend on its neighbours in the pack.
_LINEAR = """
<domain: "bert", opset_import: ["": 20, "com.microsoft": 1]>
Linear (x, weight, weight_scale, bias) => (y)
{
    one = Constant <value = float {1}> ()
    levels = Constant <value = float {127}> ()
    middle = Constant <value = uint8 {128}> ()
    last = Constant <value = int64[1] {-1}> ()
    size = Abs (x)
    peak = ReduceMax (size, last)
    scale = Div (peak, levels)
    scaled = Div (x, scale)
    bytes = QuantizeLinear (scaled, one, middle)
    product = com.microsoft.MatMulIntegerToFloat (bytes, weight, one, weight_scale, middle)
    rescaled = Mul (product, scale)
    y = Add (rescaled, bias)
}
"""

AFTER_ATTENTION = """
    mix{n} = bert.Linear (joined{n}, mix_weight{n}, mix_scale{n}, mix_bias{n})
    mix_sum{n} = Add (mix{n}, hidden{n})
    middle{n} = LayerNormalization <epsilon = {epsilon}> (mix_sum{n}, mix_gain{n}, mix_shift{n})
    up{n} = bert.Linear (middle{n}, up_weight{n}, up_scale{n}, up_bias{n})
    active{n} = Gelu (up{n})
    down{n} = bert.Linear (active{n}, down_weight{n}, down_scale{n}, down_bias{n})
    sum{n} = Add (down{n}, middle{n})
    hidden{next} = LayerNormalization <epsilon = {epsilon}> (sum{n}, down_gain{n}, down_shift{n})
"""
"""The rest of layer `n`, from `joined{n}`, what its heads heard."""

_MATRICES = {"mix": "attention.output.dense", "up": "intermediate.dense", "down": "output.dense"}
_NORMS = {"mix": "attention.output.LayerNorm", "down": "output.LayerNorm"}


def model(graph: str, weights: Iterable[tuple[str, Any]]) -> bytes:
    """`graph` is in ONNX's text format, and may call `bert.Linear`."""
    parsed = parser.parse_model(f"{_HEADER}{graph}{_LINEAR}")
    for name, array in weights:
        parsed.graph.initializer.append(numpy_helper.from_array(array, name))
    return bytes(parsed.SerializeToString())


def adapted(tensor: Any, name: str, adapter: Mapping[str, Any]) -> Any:
    """A published tensor in float32, with the adapter's low-rank change to it, if it has one."""
    tensor, layer = tensor.astype(np.float32, copy=False), name.removesuffix(".weight")
    if f"{layer}.up" not in adapter:
        return tensor
    up, down = (adapter[f"{layer}.{part}"].astype(np.float32) for part in ("up", "down"))
    return tensor + up @ down


def layer_weights(n: int, read: Any, qkv: Iterable[str]) -> Iterator[tuple[str, Any]]:
    """`qkv` names the three projections of attention, which become one matrix."""
    layer = f"encoder.layer.{n}"
    matrices = {name: [part] for name, part in _MATRICES.items()}
    for name, parts in (matrices | {"qkv": [f"attention.self.{part}" for part in qkv]}).items():
        weight: Floats = np.concatenate([read(f"{layer}.{part}.weight") for part in parts])
        scale = np.abs(weight).max(axis=1) / WEIGHT_LEVELS
        yield f"{name}_weight{n}", np.rint(weight / scale[:, None]).astype(np.int8).T
        yield f"{name}_scale{n}", scale
        yield f"{name}_bias{n}", np.concatenate([read(f"{layer}.{p}.bias") for p in parts])
    for name, norm in _NORMS.items():
        yield f"{name}_gain{n}", read(f"{layer}.{norm}.weight")
        yield f"{name}_shift{n}", read(f"{layer}.{norm}.bias")
