"""What reading returns: hits, contexts and listed memories."""

from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from memreel.events.base import Frozen, Layer, Role, Status
from memreel.events.reading import Category, Reading
from memreel.processors.decay import strength
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State


class Hit(Frozen):
    """A memory, or a turn as it was said."""

    id: str
    kind: Literal["memory", "turn"]
    text: str
    turn_ids: tuple[str, ...]
    status: Status | Literal["verbatim"]
    at: datetime
    score: float
    speaker: str
    role: Role
    session_id: str | None = None
    metadata: dict[str, JsonValue] = {}
    topic: str = ""
    valid_until: datetime | None = None
    category: Category | None = None
    """None for a turn, and for a memory that has not been read yet."""
    linked_to: tuple[str, ...] = ()
    """Later memories that probably update this one. They rank above it."""
    signals: dict[str, float] = {}
    """Why it scored as it did: these add up to `score`."""
    relevance: float = 0.0
    """How likely it is to bear on the query. Unlike `score`, it compares between queries."""
    excerpt: str | None = None
    """What a context shows of `text`, if not all of it."""
    user_id: str = ""
    """The stream that it comes from."""
    scope: str | None = None


class Context(Frozen):
    """Text for a prompt, and the hits that it shows, best first."""

    text: str
    hits: tuple[Hit, ...]
    tokens: int
    seq: int
    """The last event of the state that was read."""
    profile: tuple[Hit, ...] = ()
    """The lines that open the text, whatever the query. One that bears on it is in `hits` too."""
    left_out: tuple[str, ...] = ()
    """The ids of what belongs in the profile but did not fit, most important first."""

    def __str__(self) -> str:
        return self.text


class Remembered(Frozen):
    """One memory."""

    id: str
    text: str
    turn_ids: tuple[str, ...]
    status: Status
    layer: Layer
    strength: float
    at: datetime
    speaker: str
    role: Role
    topic: str
    session_id: str | None
    metadata: dict[str, JsonValue]
    pinned: bool
    salience: float
    importance: float
    valid_from: datetime
    valid_until: datetime | None
    superseded_by: str | None
    merged_into: str | None
    sources: tuple[str, ...]
    category: Category | None = None
    reading: Reading | None = None
    linked_to: tuple[str, ...] = ()
    scope: str | None = None


def remembered(memory: MemoryRow, state: State, now: datetime | None = None) -> Remembered:
    """Strength is read at `now`, or else at the last sleep, so that a listing is repeatable."""
    moment = max(now or state.clock or memory.anchor.at, memory.anchor.at)
    return Remembered(
        **memory._asdict(),
        category=memory.reading.category if memory.reading else None,
        strength=round(strength(memory.anchor, moment), 4),
        importance=memory.anchor.importance,
    )


TurnStatus = Literal["verbatim", "forgotten", "expired"]


class Said(Frozen):
    """One turn, word for word. One that has expired has no text."""

    id: str
    text: str
    status: TurnStatus
    at: datetime
    speaker: str
    role: Role
    session_id: str | None
    metadata: dict[str, JsonValue]
    memory_ids: tuple[str, ...]
    """The memories that were formed from it so far."""
    scope: str | None = None


def said(turn: TurnRow) -> Said:
    held: TurnStatus = "expired" if turn.expired else "verbatim"
    status: TurnStatus = "forgotten" if turn.forgotten else held
    return Said(**turn._asdict(), text=turn.content, status=status, speaker=turn.speaker)
