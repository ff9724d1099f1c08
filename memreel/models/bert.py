"""A BERT token classifier in int8 on ONNX Runtime, built from its published float weights.

It needs no torch, and starts in a few seconds. Texts are packed end to end, so nothing is padded.
Every number that a text gets is the same to the last bit whatever else is in its pack.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from onnx import numpy_helper, parser
from safetensors import safe_open

from memreel.models import hub, runtime
from memreel.models.protocols import ATTENTION_LAYERS, Encoding, Floats

PACK_TOKENS = 256
"""Enough rows to pay for reading the weights, and few enough to stay in the processor's cache."""
WEIGHT_LEVELS = 63
"""Seven bits. Without VNNI, x86 adds two products in 16 bits, which eight would overflow."""

# Activations get a scale for each token. The usual single scale would let one outlying token
# cost all others their precision, and make a text's result depend on its neighbours in the pack.
_GRAPH = """
<ir_version: 10, opset_import: ["": 20, "com.microsoft": 1, "bert": 1]>
encoder (float[n, {width}] embedded, int64[texts] lengths) => ({outputs})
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
    scaled = Div (x, scale)
    bytes = QuantizeLinear (scaled, one, middle)
    product = com.microsoft.MatMulIntegerToFloat (bytes, weight, one, weight_scale, middle)
    rescaled = Mul (product, scale)
    y = Add (rescaled, bias)
}}
"""

_LAYER = """
    qkv{n} = bert.Linear (hidden{n}, qkv_weight{n}, qkv_scale{n}, qkv_bias{n})
    texts{n} = SplitToSequence (qkv{n}, lengths)
    heard{n} = SequenceMap <body = attend{n} (float[m, ?] text) => (float[m, ?] rows) {{
        first = Constant <value = int64[1] {{0}}> ()
        batch = Unsqueeze (text, first)
        q, k, v = Split <axis = 2, num_outputs = 3> (batch)
        mixed = com.microsoft.MultiHeadAttention <num_heads = {heads}> (q, k, v)
        rows = Squeeze (mixed, first)
    }}> (texts{n})
    joined{n} = ConcatFromSequence <axis = 0> (heard{n})
    mix{n} = bert.Linear (joined{n}, mix_weight{n}, mix_scale{n}, mix_bias{n})
    mix_sum{n} = Add (mix{n}, hidden{n})
    middle{n} = LayerNormalization <epsilon = {epsilon}> (mix_sum{n}, mix_gain{n}, mix_shift{n})
    up{n} = bert.Linear (middle{n}, up_weight{n}, up_scale{n}, up_bias{n})
    active{n} = Gelu (up{n})
    down{n} = bert.Linear (active{n}, down_weight{n}, down_scale{n}, down_bias{n})
    sum{n} = Add (down{n}, middle{n})
    hidden{next} = LayerNormalization <epsilon = {epsilon}> (sum{n}, down_gain{n}, down_shift{n})
"""

_LINEAR = {
    "qkv": ("attention.self.query", "attention.self.key", "attention.self.value"),
    "mix": ("attention.output.dense",),
    "up": ("intermediate.dense",),
    "down": ("output.dense",),
}
_NORMS = {"mix": "attention.output.LayerNorm", "down": "output.LayerNorm"}


class Int8Bert:
    def __init__(self, model: str) -> None:
        config = json.loads(hub.fetch(model, "config.json").read_bytes())
        self._heads = config["num_attention_heads"]
        self._path = hub.fetch(model, "model.safetensors")
        with safe_open(self._path, "numpy") as file:
            self._session = runtime.session(_graph(config, file.get_tensor), threads=1)
            self._classifier = [file.get_tensor(f"classifier.{p}") for p in ("weight", "bias")]
            self._positions = (
                file.get_tensor("bert.embeddings.position_embeddings.weight")
                + file.get_tensor("bert.embeddings.token_type_embeddings.weight")[0]
            )
        # Half of the file, and a chat uses a sliver of it: rows are read as they are needed.
        self._file = safe_open(self._path, "numpy")
        self._words = self._file.get_slice("bert.embeddings.word_embeddings.weight")

    def encode(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        packs = runtime.on_all_cores(self._run, list(_packs(texts)))
        return [encoding for pack in packs for encoding in pack]

    def _run(self, pack: list[Sequence[int]]) -> list[Encoding]:
        lengths = np.array([len(ids) for ids in pack], np.int64)
        embedded = np.array([self._words[token] for ids in pack for token in ids])
        embedded += np.concatenate([self._positions[:length] for length in lengths])
        hidden, *layers = self._session.run(None, {"embedded": embedded, "lengths": lengths})
        weight, bias = self._classifier
        logits = np.vecdot(hidden[:, None], weight) + bias
        qkv = np.stack(layers, 1).reshape(len(hidden), len(layers), 3, self._heads, -1)
        parts = (np.split(a, lengths.cumsum()[:-1]) for a in (logits, qkv[:, :, 0], qkv[:, :, 1]))
        return list(map(Encoding, *parts))


def _packs(texts: Sequence[Sequence[int]]) -> Iterator[list[Sequence[int]]]:
    """Runs of about equal size, in a number that gives every core the same share."""
    total = sum(map(len, texts))
    count = runtime.CORES * -(-total // (runtime.CORES * PACK_TOKENS))
    packs: dict[int, list[Sequence[int]]] = {}
    before = 0
    for ids in texts:
        packs.setdefault((before + len(ids) // 2) * count // total, []).append(ids)
        before += len(ids)
    yield from packs.values()


def _graph(config: dict[str, Any], read: Any) -> bytes:
    """Its outputs: the last hidden state, then queries, keys and values of the last layers."""
    depth, epsilon = config["num_hidden_layers"], config["layer_norm_eps"]
    layers = (
        _LAYER.format(n=n, next=n + 1, heads=config["num_attention_heads"], epsilon=epsilon)
        for n in range(depth)
    )
    outputs = [f"hidden{depth}", *(f"qkv{n}" for n in range(depth)[-ATTENTION_LAYERS:])]
    text = _GRAPH.format(
        width=config["hidden_size"],
        epsilon=epsilon,
        layers="".join(layers),
        outputs=", ".join(f"float[n, ?] {name}" for name in outputs),
    )
    model = parser.parse_model(text)
    for name, array in _weights(depth, read):
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return bytes(model.SerializeToString())


def _weights(depth: int, read: Any) -> Iterator[tuple[str, Any]]:
    yield "gain", read("bert.embeddings.LayerNorm.weight")
    yield "shift", read("bert.embeddings.LayerNorm.bias")
    for n in range(depth):
        layer = f"bert.encoder.layer.{n}"
        for name, parts in _LINEAR.items():
            weight: Floats = np.concatenate([read(f"{layer}.{part}.weight") for part in parts])
            scale = np.abs(weight).max(axis=1) / WEIGHT_LEVELS
            yield f"{name}_weight{n}", np.rint(weight / scale[:, None]).astype(np.int8).T
            yield f"{name}_scale{n}", scale
            yield f"{name}_bias{n}", np.concatenate([read(f"{layer}.{p}.bias") for p in parts])
        for name, norm in _NORMS.items():
            yield f"{name}_gain{n}", read(f"{layer}.{norm}.weight")
            yield f"{name}_shift{n}", read(f"{layer}.{norm}.bias")
