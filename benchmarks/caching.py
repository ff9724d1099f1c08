"""Models that remember their answers, for living through one conversation many times.

No answer depends on the other texts of its batch, so the figures are those of separate runs.
LLMLingua-2's states take about 25 KB a token, so make new ones for each conversation.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from memreel import Models, Settings
from memreel.models.protocols import Embedder, Encoding, Floats, Inference, Nli
from memreel.models.scorer import LinguaScorer
from memreel.settings.sensory import Compression

K = TypeVar("K")
V = TypeVar("V")


def cached_models(settings: Settings) -> dict[str, Any]:
    """Arguments for `Models`, good under any settings that name the same models."""
    real = Models(settings)
    return {
        "embedder": _Embedder(real.embedder),
        "scorer": _Scorer(settings.compression),
        "nli": _Nli(real.nli),
        "referee": real.referee and _Nli(real.referee),
    }


def _each(keys: Sequence[K], known: dict[K, V], work: Callable[[list[K]], Iterable[V]]) -> list[V]:
    if missing := [key for key in dict.fromkeys(keys) if key not in known]:
        known.update(zip(missing, work(missing), strict=True))
    return [known[key] for key in keys]


class _Embedder:
    def __init__(self, model: Embedder) -> None:
        self.revision, self._model = model.revision, model
        self._texts: dict[str, Floats] = {}
        self._queries: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        return np.array(_each(texts, self._texts, self._model.embed))

    def embed_query(self, text: str) -> Floats:
        return _each([text], self._queries, lambda new: map(self._model.embed_query, new))[0]


class _Scorer(LinguaScorer):
    """One pass over a turn serves every rate and every window of attention."""

    def __init__(self, settings: Compression) -> None:
        super().__init__(settings)
        self._passes: dict[tuple[int, ...], Encoding] = {}

    def _read(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        return _each([tuple(ids) for ids in texts], self._passes, super()._read)


class _Nli:
    def __init__(self, model: Nli) -> None:
        self.revision, self._model = model.revision, model
        self._pairs: dict[tuple[str, str], Inference] = {}

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        return _each(pairs, self._pairs, self._model.infer)
