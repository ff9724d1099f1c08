"""Putting any embedder on the scale that memreel's thresholds were set for.

To the default embedder, unrelated texts have a cosine near 0. To E5 they have 0.75, because all
its vectors share one direction, and so every threshold would pass. Taking away the mean vector of
unrelated sentences removes that direction.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from memreel.models.protocols import Embedder, Floats

SENTENCES = Path(__file__).with_name("unrelated.txt")
"""Model-written. Stored vectors depend on these lines, so other lines need another `MARK`."""
MARK = "+centred"


class Centred:
    """`as_queries` embeds texts as `embedder` does a query, if that differs from other text."""

    def __init__(self, embedder: Embedder, as_queries: Embedder | None = None) -> None:
        self._embedder, self._as_queries = embedder, as_queries or embedder
        self._means: dict[int, Floats] = {}

    @property
    def revision(self) -> str:
        return self._embedder.revision + MARK

    def embed(self, texts: Sequence[str]) -> Floats:
        return _unit(self._embedder.embed(texts) - self._mean(self._embedder))

    def embed_query(self, text: str) -> Floats:
        return _unit(self._embedder.embed_query(text) - self._mean(self._as_queries))

    def _mean(self, embedder: Embedder) -> Floats:
        if id(embedder) not in self._means:
            sentences = SENTENCES.read_text(encoding="utf-8").splitlines()
            self._means[id(embedder)] = embedder.embed(sentences).mean(axis=0)
        return self._means[id(embedder)]


def _unit(vectors: Floats) -> Floats:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(1e-12), np.float32)
