"""Where the slider stops: after each run of events that changed a memory in a way that shows.

It moves over seqs, because an imported history was recorded within seconds. Each stop is labelled
with the conversation's own time.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from math import ceil

from memreel.audit.changes import Change, Replayed
from memreel.interfaces.inspector.board import COLUMNS, Column

MAX_STOPS = 500
MAX_TOUCHED = 50

_PHASES = {"MemorySplit": "ConflictDecided", "LayerChanged": "MemoryFaded"}
"""Events of these types share a stop with those of another."""


@dataclass
class Stop:
    seq: int
    at: datetime
    sizes: dict[Column, int] = field(default_factory=dict)
    happened: dict[str, int] = field(default_factory=dict)
    """Since the stop before: how many memories were `formed`, `superseded` and so on."""
    touched: list[str] = field(default_factory=list)

    def note(self, happened: dict[str, int], touched: Iterable[str]) -> None:
        self.happened = Counter(self.happened) + Counter(happened)
        self.touched = [*self.touched, *touched][-MAX_TOUCHED:]


def timeline(history: Iterable[Replayed]) -> list[Stop]:
    """The last stop is the present."""
    stops = list(_stops(history))
    stride = ceil(len(stops) / MAX_STOPS) or 1
    return [_joined(stops[n : n + stride]) for n in range(0, len(stops), stride)]


def _stops(history: Iterable[Replayed]) -> Iterator[Stop]:
    sizes: Counter[Column] = Counter()
    stop, run = None, None
    for step in history:
        event = step.event
        changes = [change for change in step.changes if change.table == "memories"]
        verbs = [(verb, c.id) for c in changes if (verb := _verb(c, event.type))]
        if verbs or event.type == "TurnRecorded" or stop is None:
            # New turns get a stop of their own only until their memories follow.
            this = (_PHASES.get(event.type, event.type), event.at.date()) if verbs else None
            if stop is None or run not in (None, this):
                yield from filter(None, [stop])
                stop = Stop(event.seq, event.at)
            stop.at, run = event.at, this
            stop.note(Counter(verb for verb, _ in verbs), (key for _, key in verbs))
        for change in changes:
            _recount(sizes, change)
        stop.seq, stop.sizes = event.seq, dict(sizes)
    yield from filter(None, [stop])


def _verb(change: Change, event_type: str) -> str | None:
    if change.kind == "added":
        return "brought back" if event_type == "Rewound" else "formed"
    if change.kind == "removed":
        return "taken back"
    if "status" in change.fields:
        return "restored" if change.status == "active" else change.status
    if "layer" in change.fields:
        return "promoted" if change.fields["layer"][1] == "long" else "demoted"
    if "pinned" in change.fields:
        return "pinned" if change.fields["pinned"][1] else "unpinned"
    return "reworded" if "text" in change.fields else None


def _recount(sizes: Counter[Column], change: Change) -> None:
    if change.kind != "added":
        was, _ = change.fields.get("status", (change.status, None))
        sizes[COLUMNS[was]] -= 1
    if change.kind != "removed":
        sizes[COLUMNS[change.status]] += 1


def _joined(stops: list[Stop]) -> Stop:
    whole = Stop(stops[-1].seq, stops[-1].at, stops[-1].sizes)
    for stop in stops:
        whole.note(stop.happened, stop.touched)
    return whole
