"""A BERT in int8 on ONNX Runtime, built from its published float weights.

It needs no torch, and starts in a few seconds. Texts are packed end to end, so nothing is padded.
Every number that a text gets is the same to the last bit whatever else is in its pack.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from safetensors import safe_open

from memreel.models import hub, int8, runtime
from memreel.models.protocols import ATTENTION_LAYERS, Encoding, Floats

PACK_TOKENS = 256
"""Enough rows to pay for reading the weights, and few enough to stay in the processor's cache."""

_GRAPH = """
encoder (float[n, {width}] embedded, int64[texts] lengths) => ({outputs})
{{
    hidden0 = LayerNormalization <epsilon = {epsilon}> (embedded, gain, shift)
    {layers}
}}
"""

_ATTENTION = """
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
"""


class Int8Bert:
    """An encoder. `prefix` starts the names of its weights, where it is part of a larger model."""

    def __init__(self, model: str, prefix: str = "") -> None:
        config = json.loads(hub.fetch(model, "config.json").read_bytes())
        self._heads = config["num_attention_heads"]
        path = hub.fetch(model, "model.safetensors")
        with safe_open(path, "numpy") as file:

            def read(name: str) -> Any:
                return file.get_tensor(prefix + name)

            self._session = runtime.session(_graph(config, read), threads=1)
            self._positions = (
                read("embeddings.position_embeddings.weight")
                + read("embeddings.token_type_embeddings.weight")[0]
            )
        # Half of the file, and a chat uses a sliver of it: rows are read as they are needed.
        self._file = safe_open(path, "numpy")
        self._words = self._file.get_slice(f"{prefix}embeddings.word_embeddings.weight")

    def means(self, texts: Sequence[Sequence[int]]) -> list[Floats]:
        """Each text's last hidden state, averaged over its tokens."""

        def run(pack: list[Sequence[int]]) -> list[Floats]:
            return [rows.mean(axis=0) for rows in _by_text(self._outputs(pack)[0], pack)]

        return [mean for pack in runtime.on_all_cores(run, list(_packs(texts))) for mean in pack]

    def _outputs(self, pack: list[Sequence[int]]) -> list[Floats]:
        lengths = np.array([len(ids) for ids in pack], np.int64)
        embedded = np.array([self._words[token] for ids in pack for token in ids])
        embedded += np.concatenate([self._positions[:length] for length in lengths])
        return list(self._session.run(None, {"embedded": embedded, "lengths": lengths}))


class Int8Classifier(Int8Bert):
    """A token classifier."""

    def __init__(self, model: str) -> None:
        super().__init__(model, "bert.")
        self._classifier = [self._file.get_tensor(f"classifier.{p}") for p in ("weight", "bias")]

    def encode(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        packs = runtime.on_all_cores(self._run, list(_packs(texts)))
        return [encoding for pack in packs for encoding in pack]

    def _run(self, pack: list[Sequence[int]]) -> list[Encoding]:
        hidden, *layers = self._outputs(pack)
        weight, bias = self._classifier
        logits = np.vecdot(hidden[:, None], weight) + bias
        qkv = np.stack(layers, 1).reshape(len(hidden), len(layers), 3, self._heads, -1)
        parts = (_by_text(rows, pack) for rows in (logits, qkv[:, :, 0], qkv[:, :, 1]))
        return list(map(Encoding, *parts))


def _by_text(rows: Floats, pack: list[Sequence[int]]) -> list[Floats]:
    return np.split(rows, np.cumsum([len(ids) for ids in pack[:-1]], dtype=int))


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
        (_ATTENTION + int8.AFTER_ATTENTION).format(
            n=n, next=n + 1, heads=config["num_attention_heads"], epsilon=epsilon
        )
        for n in range(depth)
    )
    outputs = [f"hidden{depth}", *(f"qkv{n}" for n in range(depth)[-ATTENTION_LAYERS:])]
    text = _GRAPH.format(
        width=config["hidden_size"],
        epsilon=epsilon,
        layers="".join(layers),
        outputs=", ".join(f"float[n, ?] {name}" for name in outputs),
    )
    return int8.model(text, _weights(depth, read))


def _weights(depth: int, read: Any) -> Iterator[tuple[str, Any]]:
    yield "gain", read("embeddings.LayerNorm.weight")
    yield "shift", read("embeddings.LayerNorm.bias")
    for n in range(depth):
        yield from int8.layer_weights(n, read, ("query", "key", "value"))
