"""Where the slider stops: after each run of events that changed a memory in a way that shows.

It moves over seqs, because an imported history was recorded within seconds. Each stop is labelled
with the conversation's own time.
"""

import threading
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from math import ceil

from memreel.events import codec
from memreel.events.envelope import Record
from memreel.interfaces.inspector.board import COLUMNS, Column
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

    def note(self, happened: dict[str, int], touched: Iterable[str] = ()) -> None:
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
            verbs = [
                (verb, (new or old).id)  # type: ignore[union-attr]
                for old, new in self._changes(record)
                if (verb := _verb(old, new, record.type))
            ]
            if verbs or record.type in ("TurnRecorded", "Erased") or not self._stops:
                self._note(record, verbs)
            self._stops[-1].seq, self._stops[-1].sizes = record.seq, dict(self._sizes)

    def _changes(self, record: Record) -> Iterator[tuple[MemoryRow | None, MemoryRow | None]]:
        before = self._stream.state
        self._stream.advance([record])
        memories = self._stream.state.memories
        if self._stream.state is before:
            keys = [memory.id for memory in memories.since(record.seq - 1)]
        else:  # a rewind or an erasure made a new state
            keys = list(dict.fromkeys([*self._known, *memories]))
        for key in keys:
            if old := self._known.pop(key, None):
                self._sizes[_column(old)] -= 1
            if new := memories.get(key):
                self._known[key] = new
                self._sizes[_column(new)] += 1
            yield old, new

    def _note(self, record: Record, verbs: list[tuple[str, str]]) -> None:
        at = codec.decode(record).at
        # New turns get a stop of their own only until their memories follow.
        run = (_PHASES.get(record.type, record.type), at.date()) if verbs else None
        if not self._stops or self._run not in (None, run):
            self._stops.append(Stop(record.seq, at))
        self._stops[-1].at, self._run = at, run
        self._stops[-1].note(Counter(verb for verb, _ in verbs), (key for _, key in verbs))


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
