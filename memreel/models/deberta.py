"""A DeBERTa-v3 sequence classifier in int8 on ONNX Runtime, from its published weights.

The layers' projections of the relative positions, which transformers works out on every call and
which outweigh a short text many times, are made once.
"""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors import safe_open

from memreel.models import int8, runtime
from memreel.models.protocols import Floats

MAX_TOKENS = 128
"""Up to this distance each relative position has a bucket of its own."""

_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "position_buckets": 2 * MAX_TOKENS,
    "share_att_key": True,
    "type_vocab_size": 0,
}

_GRAPH = """
classifier (float[n, {width}] embedded, int64[{heads}, n, n] ahead, int64[{heads}, n, n] behind)
    => (float[?] logits)
{{
    first = Constant <value = int64 {{0}}> ()
    by_head = Constant <value = int64[3] {{0, -1, {size}}}> ()
    by_token = Constant <value = int64[2] {{0, -1}}> ()
    temperature = Constant <value = float {{{temperature}}}> ()
    hidden0 = LayerNormalization <epsilon = {epsilon}> (embedded, gain, shift)
    {layers}
    opening = Gather (hidden{depth}, first)
    pooling = MatMul (opening, pooler_weight)
    shifted = Add (pooling, pooler_bias)
    pooled = Gelu (shifted)
    classes = MatMul (pooled, classifier_weight)
    logits = Add (classes, classifier_bias)
}}
"""

# Content to content, content to position, and position to content.
_ATTENTION = """
    qkv{n} = bert.Linear (hidden{n}, qkv_weight{n}, qkv_scale{n}, qkv_bias{n})
    split{n} = Reshape (qkv{n}, by_head)
    heads{n} = Transpose <perm = [1, 0, 2]> (split{n})
    q{n}, k{n}, v{n} = Split <axis = 0, num_outputs = 3> (heads{n})
    keys{n} = Transpose <perm = [0, 2, 1]> (k{n})
    content{n} = MatMul (q{n}, keys{n})
    to_all{n} = MatMul (q{n}, key_distances{n})
    to_position{n} = GatherElements <axis = 2> (to_all{n}, ahead)
    from_all{n} = MatMul (k{n}, query_distances{n})
    by_key{n} = GatherElements <axis = 2> (from_all{n}, behind)
    from_position{n} = Transpose <perm = [0, 2, 1]> (by_key{n})
    scores{n} = Sum (content{n}, to_position{n}, from_position{n})
    cooled{n} = Div (scores{n}, temperature)
    shares{n} = Softmax (cooled{n})
    heard{n} = MatMul (shares{n}, v{n})
    rows{n} = Transpose <perm = [1, 0, 2]> (heard{n})
    joined{n} = Reshape (rows{n}, by_token)
"""


def is_deberta_v3(config: dict[str, Any]) -> bool:
    return _V3.items() <= config.items() and not config.get("conv_kernel_size")


class Deberta:
    def __init__(self, config: dict[str, Any], weights: Path, adapter: Mapping[str, Any]) -> None:
        """`adapter` changes some matrices, each by the product of its `.up` and its `.down`."""
        self._heads = config["num_attention_heads"]
        with safe_open(weights, "numpy") as file:

            def read(name: str) -> Any:
                name = name if name.startswith(("pooler", "classifier")) else f"deberta.{name}"
                return int8.adapted(file.get_tensor(name), name, adapter)

            graph = int8.model(_graph(config), _weights(config, read))
        self._session = runtime.session(graph, threads=1)
        # Two thirds of the file, of which a pair needs a few rows.
        self._file = safe_open(weights, "numpy")
        self._words = self._file.get_slice("deberta.embeddings.word_embeddings.weight")

    def logits(self, ids: Sequence[int]) -> Floats:
        rows, columns = np.indices((self._heads, len(ids), len(ids)), np.int64)[1:]
        feed = {
            "embedded": np.array([self._words[token] for token in ids], np.float32),
            "ahead": rows - columns + MAX_TOKENS,
            "behind": columns - rows + MAX_TOKENS,
        }
        return cast(Floats, self._session.run(None, feed)[0])


def _graph(config: dict[str, Any]) -> str:
    depth, heads = config["num_hidden_layers"], config["num_attention_heads"]
    width, epsilon = config["hidden_size"], config["layer_norm_eps"]
    layer = _ATTENTION + int8.AFTER_ATTENTION
    return _GRAPH.format(
        width=width,
        heads=heads,
        size=width // heads,
        temperature=(3 * width // heads) ** 0.5,
        epsilon=epsilon,
        depth=depth,
        layers="".join(layer.format(n=n, next=n + 1, epsilon=epsilon) for n in range(depth)),
    )


def _weights(config: dict[str, Any], read: Any) -> Iterator[tuple[str, Any]]:
    yield "gain", read("embeddings.LayerNorm.weight")
    yield "shift", read("embeddings.LayerNorm.bias")
    for name, layer in (("pooler", "pooler.dense"), ("classifier", "classifier")):
        yield f"{name}_weight", read(f"{layer}.weight").T
        yield f"{name}_bias", read(f"{layer}.bias")
    distances = read("encoder.rel_embeddings.weight")[MAX_TOKENS:-MAX_TOKENS]
    distances = distances - distances.mean(-1, keepdims=True)
    distances /= np.sqrt(distances.var(-1, keepdims=True) + config["layer_norm_eps"])
    distances = distances * read("encoder.LayerNorm.weight") + read("encoder.LayerNorm.bias")
    for n in range(config["num_hidden_layers"]):
        yield from int8.layer_weights(n, read, ("query_proj", "key_proj", "value_proj"))
        for part in ("query", "key"):
            name = f"encoder.layer.{n}.attention.self.{part}_proj"
            projected = read(f"{name}.weight") @ distances.T + read(f"{name}.bias")[:, None]
            by_head = projected.reshape(config["num_attention_heads"], -1, len(distances))
            yield f"{part}_distances{n}", by_head


def softmax(x: Floats) -> Floats:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return cast(Floats, powers / powers.sum(-1, keepdims=True))
