"""A DeBERTa-v3 sequence classifier in numpy, from its published weights.

A sleep asks about a handful of short pairs, so importing torch would cost more than all of them.
The layers' projections of the relative positions, which transformers works out on every call and
which outweigh a short text many times, are made once.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, cast

import numpy as np
from safetensors import safe_open

from memreel.models.protocols import Floats

MAX_TOKENS = 128
"""Up to this distance each relative position has a bucket of its own."""

_WORDS = "deberta.embeddings.word_embeddings.weight"
_V3 = {
    "model_type": "deberta-v2",
    "hidden_act": "gelu",
    "norm_rel_ebd": "layer_norm",
    "position_biased_input": False,
    "position_buckets": 2 * MAX_TOKENS,
    "share_att_key": True,
    "type_vocab_size": 0,
}


def is_deberta_v3(config: dict[str, Any]) -> bool:
    return _V3.items() <= config.items() and not config.get("conv_kernel_size")


class Deberta:
    def __init__(self, config: dict[str, Any], weights: Path) -> None:
        self._heads, self._epsilon = config["num_attention_heads"], config["layer_norm_eps"]
        self._layers = [f"deberta.encoder.layer.{n}" for n in range(config["num_hidden_layers"])]
        self._file = safe_open(weights, "numpy")
        # Two thirds of the file, of which a pair needs a few rows.
        self._words = self._file.get_slice(_WORDS)
        names = set(self._file.keys()) - {_WORDS}
        self._weights = {name: self._file.get_tensor(name).astype(np.float32) for name in names}
        distances = self._weights["deberta.encoder.rel_embeddings.weight"][MAX_TOKENS:-MAX_TOKENS]
        distances = self._normalised(distances, "deberta.encoder")
        self._distances = {
            (layer, part): self._projected(distances, layer, part)
            for layer in self._layers
            for part in ("query", "key")
        }

    def logits(self, ids: Sequence[int]) -> Floats:
        words = np.array([self._words[token] for token in ids], np.float32)
        hidden = self._normalised(words, "deberta.embeddings")
        for layer in self._layers:
            heard = self._linear(self._attended(hidden, layer), f"{layer}.attention.output.dense")
            hidden = self._normalised(hidden + heard, f"{layer}.attention.output")
            wide = _gelu(self._linear(hidden, f"{layer}.intermediate.dense"))
            hidden += self._linear(wide, f"{layer}.output.dense")
            hidden = self._normalised(hidden, f"{layer}.output")
        return self._linear(_gelu(self._linear(hidden[0], "pooler.dense")), "classifier")

    def _attended(self, hidden: Floats, layer: str) -> Floats:
        """Content to content, content to position, and position to content."""
        query, key, value = (self._projected(hidden, layer, p) for p in ("query", "key", "value"))
        rows, columns = np.indices((len(hidden), len(hidden)))
        distance = rows - columns + MAX_TOKENS
        scores = (
            query @ key.mT
            + (query @ self._distances[layer, "key"].mT)[:, rows, distance]
            + (key @ self._distances[layer, "query"].mT)[:, columns, distance]
        )
        mixed = softmax(scores / (3 * query.shape[-1]) ** 0.5) @ value
        return mixed.swapaxes(0, 1).reshape(hidden.shape)

    def _projected(self, x: Floats, layer: str, part: str) -> Floats:
        """By head, row and dimension."""
        projected = self._linear(x, f"{layer}.attention.self.{part}_proj")
        return projected.reshape(len(x), self._heads, -1).swapaxes(0, 1)

    def _linear(self, x: Floats, name: str) -> Floats:
        return cast(Floats, x @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"])

    def _normalised(self, x: Floats, name: str) -> Floats:
        gain, shift = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        spread = np.sqrt(x.var(-1, keepdims=True) + self._epsilon)
        return cast(Floats, (x - x.mean(-1, keepdims=True)) / spread * gain + shift)


def softmax(x: Floats) -> Floats:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return cast(Floats, powers / powers.sum(-1, keepdims=True))


def _gelu(x: Floats) -> Floats:
    """By tanh, as numpy has no erf."""
    return cast(Floats, x / 2 * (1 + np.tanh(0.7978846 * x * (1 + 0.044715 * x * x))))
