"""A memory and a sleep, as callers see them."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from pydantic import JsonValue

from memreel.events.base import Frozen, Layer, Payload, Role, Status, Usage
from memreel.events.envelope import Event
from memreel.events.forming import MemoryFormed, SummaryWritten
from memreel.events.operation import StepFailed
from memreel.events.sleep import (
    ConflictDecided,
    LayerChanged,
    MemoriesMerged,
    MemoriesReviewed,
    MemoryFaded,
    MergeRejected,
)
from memreel.processors.decay import strength
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State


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


def remembered(memory: MemoryRow, state: State, now: datetime | None = None) -> Remembered:
    """Strength is read at `now`, or else at the last sleep, so that a listing is repeatable."""
    moment = max(now or state.clock or memory.anchor.at, memory.anchor.at)
    return Remembered(
        **memory._asdict(),
        strength=round(strength(memory.anchor, moment), 4),
        importance=memory.anchor.importance,
    )


class Report(Frozen):
    """What a flush or a sleep changed."""

    users: int = 0
    formed: int = 0
    superseded: int = 0
    merged: int = 0
    """Memories that went into another as its duplicate or as part of it."""
    fused: int = 0
    """Memories that went into a fusion."""
    fusions_refused: int = 0
    promoted: int = 0
    demoted: int = 0
    faded: int = 0
    failures: tuple[str, ...] = ()
    """Failed model calls that a retry or a fallback made up for."""
    usage: Usage = Usage()


def report(events: Iterable[Event[Payload]], *, users: int) -> Report:
    counts, failures, usage = Counter(users=users), [], Usage()
    for event in events:
        match data := event.data:
            case MemoryFormed():
                counts["formed"] += 1
            case ConflictDecided(superseded=True):
                counts["superseded"] += 1
            case MemoriesMerged():
                counts["fused" if data.kind == "fusion" else "merged"] += len(data.sources)
            case MergeRejected():
                counts["fusions_refused"] += 1
            case LayerChanged():
                counts["promoted" if data.layer == "long" else "demoted"] += 1
            case MemoryFaded():
                counts["faded"] += 1
            case StepFailed():
                failures.append(f"{data.step}: {data.reason}")
        if isinstance(data, SummaryWritten | MemoriesReviewed | StepFailed):
            usage += data.usage
    return Report(**counts, failures=tuple(failures), usage=usage)
