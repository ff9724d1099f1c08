"""The small surfaces that processors see. Each is thread-safe, and loads on first use.

Loading raises `ModelUnavailable`; one bad call raises `ModelFailed`. `revision` is what an event
records as `by`: the model's name and, where it has one, its commit.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, JsonValue

from memreel.events.base import Usage

Reply = TypeVar("Reply", bound=BaseModel)


class Embedder(Protocol):
    @property
    def revision(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text, which does not depend on the other texts."""

    def embed_query(self, text: str) -> NDArray[np.float32]: ...


class Inference(NamedTuple):
    contradiction: float
    entailment: float
    neutral: float


class Nli(Protocol):
    @property
    def revision(self) -> str: ...

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """Probabilities for each `(premise, hypothesis)`."""


class Llm(Protocol):
    @property
    def revision(self) -> str: ...

    def ask(self, instructions: str, data: JsonValue, reply: type[Reply]) -> tuple[Reply, Usage]:
        """One call. Users' text goes only in `data`; the answer is validated against `reply`."""
