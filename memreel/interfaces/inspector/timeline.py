"""Where the slider stops: after each run of events that changed a memory in a way that shows.

It moves over seqs, because an imported history was recorded within seconds. Each stop is labelled
with the conversation's own time.
"""

import threading
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import ceil

from memreel.events import codec
from memreel.events.base import Payload
from memreel.events.envelope import Event, Record
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Rewound
from memreel.interfaces.inspector.board import COLUMNS, Column
from memreel.projections.fold import apply
from memreel.projections.index import RowStatus
from memreel.projections.rows import MemoryRow
from memreel.runtime.node import Node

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


class Replay:
    """A user's stops, and a private fold from which to find the next ones."""

    def __init__(self, node: Node, user_id: str) -> None:
        self._journal, self._stream = node.log.journal, node.streams.fresh(user_id)
        self._lock = threading.Lock()
        self._start()

    def stops(self, to: int) -> list[Stop]:
        """The last stop is the present."""
        with self._lock:
            try:
                self._catch_up(to)
            except BaseException:
                self._start()
                raise
            stride = ceil(len(self._stops) / MAX_STOPS) or 1
            starts = range(0, len(self._stops), stride)
            return [_joined(self._stops[n : n + stride]) for n in starts]

    def _start(self) -> None:
        self._stream.reset()
        self._stops: list[Stop] = []
        self._run: object = None
        self._known: dict[str, MemoryRow] = {}
        self._sizes: Counter[Column] = Counter()

    def _catch_up(self, to: int) -> None:
        stream = self._stream
        seq, user_id = stream.ledger.seq, stream.user_id
        hashes = [codec.hash_of(record) for record in self._journal.get(user_id, [seq])]
        if hashes != [stream.ledger.hash] or self._journal.last_erasure(user_id, after=seq):
            self._start()  # an erasure changes the past too
        for record in stream.records(stream.ledger.seq, to):
            event = codec.follow(record, seq=stream.ledger.seq, previous=stream.ledger.hash)
            verbs = {
                key: verb
                for key in self._touched_by(record, event)
                if (verb := _verb(*self._recount(key), event.type))
            }
            if verbs or isinstance(event.data, TurnRecorded) or not self._stops:
                self._note(event, verbs)
            self._stops[-1].seq, self._stops[-1].sizes = event.seq, dict(self._sizes)

    def _touched_by(self, record: Record, event: Event[Payload]) -> list[str]:
        """The stream would also fold anew at each erasure, whose blanks this fold has read."""
        stream = self._stream
        if isinstance(event.data, Rewound):
            stream.advance([record])
            return list(dict.fromkeys([*self._known, *stream.state.memories]))
        stream.ledger.note(event)
        apply(stream.state, event)
        return [memory.id for memory in stream.state.memories.since(event.seq - 1)]

    def _recount(self, key: str) -> tuple[MemoryRow | None, MemoryRow | None]:
        """The memory as it was, and as it is."""
        if old := self._known.pop(key, None):
            self._sizes[_column(old)] -= 1
        if new := self._stream.state.memories.get(key):
            self._known[key] = new
            self._sizes[_column(new)] += 1
        return old, new

    def _note(self, event: Event[Payload], verbs: dict[str, str]) -> None:
        # New turns get a stop of their own only until their memories follow.
        run = (_PHASES.get(event.type, event.type), event.at.date()) if verbs else None
        if not self._stops or self._run not in (None, run):
            self._stops.append(Stop(event.seq, event.at))
        self._stops[-1].at, self._run = event.at, run
        self._stops[-1].note(Counter(verbs.values()), verbs)


def _column(memory: MemoryRow) -> Column:
    return next(name for name, held in COLUMNS.items() if RowStatus[memory.status.upper()] in held)


def _verb(old: MemoryRow | None, new: MemoryRow | None, event_type: str) -> str | None:
    if not old:
        return "brought back" if event_type == "Rewound" else "formed"
    if not new:
        return "taken back"
    if old.status != new.status:
        return "restored" if new.status == "active" else new.status
    if old.layer != new.layer:
        return "promoted" if new.layer == "long" else "demoted"
    if old.pinned != new.pinned:
        return "pinned" if new.pinned else "unpinned"
    if old.text != new.text:
        return "reworded"
    return "linked" if len(new.linked_to) > len(old.linked_to) else None


def _joined(stops: list[Stop]) -> Stop:
    whole = replace(stops[-1], happened={}, touched=[])
    for stop in stops:
        whole.note(stop.happened, stop.touched)
    return whole
