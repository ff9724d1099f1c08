"""In another stream, such as a team's, "I" is whoever spoke, and seldom the one who asks."""

import numpy as np

from memreel.projections.index import Index, Mask
from memreel.projections.keywords import Slots
from memreel.text.english.persons import says_i, says_my

PERSONAL = ("identity", "constraint", "preference")


def of_other_members(index: Index, asker: str) -> Mask:
    """What others said of themselves. The asker is known by a `name` that is their user id."""
    personal = np.concatenate([index.tags.holding(("category", name)) for name in PERSONAL])
    told = index.among(np.concatenate([personal, index.traits.turn[personal]]))
    return told & ~_said_by(index, asker)


def binding(index: Index, instructions: Slots, asker: str) -> Slots:
    """Ben's "call me Benny" binds only Ben's agent, and so does all else in that turn."""
    turns = (index.text(slot) for slot in index.traits.turn[instructions].tolist())
    texts = map("{} {}".format, turns, map(index.text, instructions.tolist()))
    is_personal = np.array([says_i(text) or says_my(text) for text in texts], np.bool_)
    return instructions[_said_by(index, asker)[instructions] | ~is_personal]


def _said_by(index: Index, asker: str) -> Mask:
    return index.among(index.tags.holding(("speaker", asker.casefold())))
