"""Giving each memory its reading: as it forms, or later if it has none."""

from collections.abc import Collection
from datetime import datetime
from itertools import islice
from typing import get_args

from memreel.events.base import Role, Vector
from memreel.events.envelope import Draft
from memreel.events.forming import MemoriesRead
from memreel.events.reading import Category, Reading, Voice
from memreel.events.vectors import unpack
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.state import State
from memreel.reading.reader import reader_for
from memreel.reading.statements import pieces, words_alone
from memreel.text.english.dates import without_dates
from memreel.text.english.replies import WHEN_ASKED, as_stated
from memreel.text.english.salience import LASTING
from memreel.text.tokens import count_tokens

MEMORIES_PER_STEP = 256
SPANS = {"moment": 0.0, "weeks": 0.5, "years": 1.0}
STANDING = ("identity", "constraint", "instruction", "preference", "task")
FOR_WEEKS, FOR_NOW = 0.45, 0.45
SHORT_TOKENS = 28
PASSING = 0.2
"""A salience too low to keep a memory in the long-term layer."""


def plan(state: State, models: Models, now: datetime | None = None) -> Step | None:
    """For the memories of an earlier release, and those whose text has changed."""
    if not (memories := state.known_memories(islice(state.unread, MEMORIES_PER_STEP))):
        return None

    def run() -> list[Draft]:
        readings = {
            m.id: read(m.text, m.vector, m.role, models, is_framed=_is_framed(m.text))
            for m in memories
        }
        at = now or max(memory.at for memory in memories)
        return [Draft(MemoriesRead(readings=readings), at, tuple(m.text_seq for m in memories))]

    return Step("read", run, memories=tuple(memories))


def read(text: str, vector: Vector, role: Role, models: Models, *, is_framed: bool) -> Reading:
    floats = unpack(vector)
    reader = reader_for(models.embedder, len(floats))
    reading = reader.read(
        as_stated(without_dates(text)), floats, is_framed=is_framed and role == "user"
    )
    if role == "user":
        return reading
    # What an assistant or a tool says is never the user's taste, task or name.
    is_talk = reading.category == "chatter" and count_tokens(text) <= 2 * SHORT_TOKENS
    category = "chatter" if is_talk else "knowledge"
    return reading.model_copy(update={"voice": "own", "category": category, "about": None})


def as_labelled(reading: Reading, labels: Collection[str]) -> Reading:
    """An LLM's reading takes the place of the heads', as far as it gave one."""
    if not (categories := [label for label in get_args(Category) if label in labels]):
        return reading
    voices = [label for label in get_args(Voice) if label in labels] or [reading.voice]
    spans = [share for label, share in SPANS.items() if label in labels] or [reading.lasting]
    given = {"category": categories[0], "voice": voices[-1], "lasting": spans[-1]}
    return reading.model_copy(
        update=given | {"confidence": 1.0, "change": float("change" in labels)}
    )


def weighed(salience: float, text: str, reading: Reading) -> float:
    """A short statement has too little detail to show its worth, so its reading decides."""
    if not reading.legible or (tokens := count_tokens(text)) > SHORT_TOKENS:
        return salience
    is_standing = reading.category in STANDING or text.startswith(WHEN_ASKED)
    if reading.voice == "own" and is_standing and reading.lasting >= FOR_WEEKS:
        return max(salience, LASTING)
    # The more it says, the surer the reading must be.
    is_passing = reading.lasting < FOR_NOW * (1 - tokens / SHORT_TOKENS)
    # Detail is counted by English rules, which take a German noun for a name.
    is_detailed = salience > LASTING and words_alone(text).best("language") == "english"
    if reading.category == "chatter" and is_passing and not is_detailed:
        return min(salience, PASSING)
    return salience


def _is_framed(text: str) -> bool:
    return any(piece.is_framed for piece in pieces(text))
