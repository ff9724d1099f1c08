"""Vectors from any OpenAI-compatible embeddings endpoint."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, FiniteFloat, ValidationError

from memreel.models.endpoint import Endpoint, Refused
from memreel.models.protocols import Floats
from memreel.settings.sensory import Embedding

_TOO_MUCH = (
    "check embedding.model and embedding.extra_body, or lower embedding.max_characters "
    "or embedding.batch_texts"
)


class _Vector(BaseModel):
    index: int = 0
    embedding: list[FiniteFloat]


class _Vectors(BaseModel):
    data: list[_Vector]


class HostedEmbedder:
    def __init__(self, settings: Embedding) -> None:
        self._settings = settings
        self._endpoint = Endpoint(
            settings, "embedding", "embedding", lambda client: client.embeddings
        )

    @property
    def revision(self) -> str:
        return self._settings.model

    def embed(self, texts: Sequence[str]) -> Floats:
        if not texts:
            return self.embed([""])[:0]
        size, given = self._settings.batch_texts, [self._settings.text_prefix + t for t in texts]
        return np.concatenate(
            [self._batch(given[n : n + size]) for n in range(0, len(given), size)]
        )

    def embed_query(self, text: str) -> Floats:
        return np.asarray(self._batch([self._settings.query_prefix + text])[0])

    def _batch(self, texts: list[str]) -> Floats:
        settings = self._settings
        answer = self._endpoint.send(
            model=settings.model,
            # OpenAI refuses an empty text.
            input=[text.strip()[: settings.max_characters] or "." for text in texts],
            encoding_format="float",
            extra_body=settings.extra_body,
        )
        if isinstance(answer, Refused):
            is_the_request = answer.status in (400, 413, 422)
            raise self._endpoint.failure(answer, _TOO_MUCH if is_the_request else None)
        if (vectors := _parsed(answer, len(texts))) is None:
            raise self._endpoint.fault(
                "did not answer with a vector for each text; check {0}.base_url"
            )
        return vectors


def _parsed(answer: bytes, count: int) -> Floats | None:
    try:
        data = sorted(_Vectors.model_validate_json(answer).data, key=lambda each: each.index)
    except ValidationError:
        return None
    if len(data) != count or len({len(each.embedding) for each in data}) != 1:
        return None
    vectors = np.array([each.embedding for each in data], np.float32)
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    return vectors / lengths if lengths.all() else None
