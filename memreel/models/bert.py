"""A BERT encoder in int8 on ONNX Runtime, built from a model's published float weights.

On a CPU this is twice as fast as float32, and needs no torch. Several texts are packed end to
end into one run, so nothing is padded; a mask keeps each from seeing the others.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]

ATTENTION_LAYERS = 4
"""LightMem reads attention in the last four layers, 8 to 11."""
PACKS = 4
"""A batch is split into this many runs. Fixed, so results do not depend on the machine's cores."""


class Encoding(NamedTuple):
    output: Floats
    """For each token, the classifier's logits; in a model without one, the last hidden state."""
    queries: Floats
    """By token, layer, head and dimension, for the last `ATTENTION_LAYERS` layers."""
    keys: Floats


class Encoder(Protocol):
    def encode(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        """Each text, given as token ids, read on its own."""


# Activations get a scale for each token. The usual single scale would let one outlying token
# cost all others their precision, and make a text's result depend on its neighbours in the pack.
_GRAPH = """
<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "bert": 1]>
encoder (float[1, n, {width}] embedded, float[1, 1, n, n] mask) => ({outputs})
{{
    hidden0 = LayerNormalization <epsilon = {epsilon}> (embedded, gain, shift)
    {layers}
}}

<domain: "bert", opset_import: ["": 20, "com.microsoft": 1]>
Linear (x, weight, weight_scale, bias) => (y)
{{
    one = Constant <value = float {{1}}> ()
    levels = Constant <value = float {{127}}> ()
    middle = Constant <value = uint8 {{128}}> ()
    last = Constant <value = int64[1] {{-1}}> ()
    size = Abs (x)
    peak = ReduceMax (size, last)
    scale = Div (peak, levels)
    inverse = Div (levels, peak)
    scaled = Mul (x, inverse)
    bytes = QuantizeLinear (scaled, one, middle)
    product = com.microsoft.MatMulIntegerToFloat (bytes, weight, one, weight_scale, middle)
    rescaled = Mul (product, scale)
    y = Add (rescaled, bias)
}}
"""
