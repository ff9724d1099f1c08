"""An add, a flush or a sleep, as callers see it."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import TypeVar

from memreel.events.base import Frozen, Payload, Usage
from memreel.events.envelope import Event
from memreel.events.forming import MemoryFormed, SummaryWritten
from memreel.events.operation import Erased, StepFailed
from memreel.events.sleep import (
    ConflictDecided,
    LayerChanged,
    MemoriesMerged,
    MemoriesReviewed,
    MemoryFaded,
    MergeRejected,
)
from memreel.processors.expiry import RETENTION
from memreel.search.results import Remembered

__all__ = ["Remembered", "Report", "Stored", "report"]

T = TypeVar("T")


class Stored(list[T]):
    """A list with an entry for each turn, which also tells what was kept out of them."""

    def __init__(self, items: Iterable[T] = (), redacted: Mapping[str, int] | None = None) -> None:
        super().__init__(items)
        self.redacted = dict(redacted or {})
        """By kind, how many secrets were replaced by a marker."""


class Report(Frozen):
    """What a flush or a sleep changed."""

    users: int = 0
    formed: int = 0
    superseded: int = 0
    linked: int = 0
    """Memories that a later one probably updates."""
    merged: int = 0
    """Memories that went into another as its duplicate or as part of it."""
    fused: int = 0
    """Memories that went into a fusion."""
    fusions_refused: int = 0
    promoted: int = 0
    demoted: int = 0
    faded: int = 0
    expired_events: int = 0
    """Erased for their age, by `privacy.turn_days` or `max_days`."""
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
            case ConflictDecided(linked=True):
                counts["linked"] += 1
            case MemoriesMerged():
                counts["fused" if data.kind == "fusion" else "merged"] += len(data.sources)
            case MergeRejected():
                counts["fusions_refused"] += 1
            case LayerChanged():
                counts["promoted" if data.layer == "long" else "demoted"] += 1
            case MemoryFaded():
                counts["faded"] += 1
            case Erased() if data.command.endswith(RETENTION):
                counts["expired_events"] += len(data.seqs)
            case StepFailed():
                failures.append(f"{data.step}: {data.reason}")
        if isinstance(data, SummaryWritten | MemoriesReviewed | StepFailed):
            usage += data.usage
    return Report(**counts, failures=tuple(failures), usage=usage)
