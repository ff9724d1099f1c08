"""The small surfaces that processors see. Each is thread-safe, and loads on first use.

Loading raises `ModelUnavailable`; one bad call raises `ModelFailed`. `revision` is what an event
records as `by`: the model's name and, where it has one, its commit.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, JsonValue

from memreel.events.base import Span, Usage

Reply = TypeVar("Reply", bound=BaseModel)
Floats = NDArray[np.float32]

ATTENTION_LAYERS = 4
"""LightMem reads attention in the last four layers, 8 to 11."""


class Embedder(Protocol):
    @property
    def revision(self) -> str: ...

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        """A unit row for each text, which does not depend on the other texts."""

    def embed_query(self, text: str) -> NDArray[np.float32]: ...


class Encoding(NamedTuple):
    """What one pass of a token classifier says about each token of a text."""

    logits: Floats
    queries: Floats
    """By token, layer, head and dimension, for the last `ATTENTION_LAYERS` layers."""
    keys: Floats


class Encoder(Protocol):
    def encode(self, texts: Sequence[Sequence[int]]) -> list[Encoding]:
        """Each text, given as token ids, read on its own."""


class Scorer(Protocol):
    @property
    def revision(self) -> str: ...

    def keep(self, texts: Sequence[str], rate: float) -> list[list[Span]]:
        """For each text, the words most worth keeping: about `rate` of its tokens, in order."""

    def attention(self, texts: Sequence[str], *, joint: bool) -> Floats | None:
        """Row `i` shares out the attention that text `i` pays to the texts before it, if any.

        `joint` reads the texts as one, in a pass of its own. Otherwise the pass that `keep` made
        over each text serves again.
        """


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
