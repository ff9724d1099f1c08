"""What a message wants from memory, and where in the embedder's space its answer would lie."""

from functools import cache
from typing import NamedTuple

import numpy as np
from safetensors.numpy import load_file

from memreel.models.protocols import Floats
from memreel.reading.heads import WEIGHTS, shipped, short_name

MESSAGES = WEIGHTS / "messages"
LEANING = 0.5
"""The weight of the learned direction, beside that of the message's own."""
GATHERING = 2.0
"""The same for a list. Its direction is short where the kind of item is not one that was learnt."""


class Wants(NamedTuple):
    """Probabilities, which add up to 1."""

    advice: float
    """A recommendation or an action, which the person's tastes and limits bear on."""
    fact: float
    list: float
    """Every item of a kind, or their total."""
    nothing: float
    reply: float
    """What the assistant said, or what a pasted text did."""
    tasks: float
    telling: float
    """It asks nothing, and tells of the person's life."""


class Bearing(NamedTuple):
    """What was learnt for one embedder."""

    weight: Floats
    bias: Floats
    centre: Floats
    """The mean request. What all requests share finds only the person's other requests."""
    projection: Floats
    """From a request, less the centre, towards the statements that bear on it."""
    list_centre: Floats
    list_projection: Floats
    """The same for lists: from "which books?" towards "finished Middlemarch"."""

    def leaning(self, vector: Floats, wants: Wants) -> Floats:
        own, share = vector - self.centre, wants.advice + wants.telling + wants.list / 2
        tastes = unit(own + LEANING * unit(own @ self.projection))
        items = (vector - self.list_centre) @ self.list_projection
        leaning = unit(share * tastes + (1 - share) * vector)
        return unit(np.asarray(leaning + GATHERING * wants.list * items))


def read(text: str, vector: Floats, embedder: str) -> tuple[Wants, Floats]:
    """With an embedder other than the presets', only the words are read, and nothing leans."""
    bearing = _bearings().get(short_name(embedder))
    if not bearing or len(bearing.centre) != len(vector):
        return Wants(**shipped(MESSAGES).scores(text)["wants"]), vector
    scores = shipped(MESSAGES).scores(text, vector @ bearing.weight + bearing.bias)
    wants = Wants(**scores["wants"])
    return wants, bearing.leaning(vector, wants)


def asks(text: str) -> float:
    """How likely it is, by its words alone, to want something of memory."""
    scores = shipped(MESSAGES).scores(text)["wants"]
    return 1 - scores["nothing"] - scores["telling"]


def unit(vector: Floats) -> Floats:
    return np.asarray(vector / np.linalg.norm(vector, axis=-1, keepdims=True).clip(1e-9))


@cache
def _bearings() -> dict[str, Bearing]:
    return {
        path.stem: Bearing(
            **{name: part.astype(np.float32) for name, part in load_file(path).items()}
        )
        for path in (MESSAGES / "embedders").iterdir()
    }
