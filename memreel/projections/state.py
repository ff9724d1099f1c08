"""One user's state: what the folds write, and all that a processor may read."""

from collections import OrderedDict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import PlainSerializer, PlainValidator

from memreel.projections.layered import Arrays, Layered, Shelf
from memreel.projections.rows import (
    ConflictRow,
    MemoryRow,
    RecallRow,
    ReviewStage,
    SegmentRow,
    TurnRow,
    TurnStage,
)

K = TypeVar("K")
R = TypeVar("R")
Row = TypeVar("Row", TurnRow, MemoryRow)
Queue = Annotated[OrderedDict[K, None], PlainSerializer(list), PlainValidator(OrderedDict.fromkeys)]
"""Keys in the order they came. A snapshot holds it as a list."""

_PLACES = {kind: {name: n for n, name in enumerate(kind._fields)} for kind in (TurnRow, MemoryRow)}


class Table(Layered[K, R]):
    """Rows in the order they were made, which also knows which of them changed lately.

    Rows are replaced and never removed: a rewind or an erasure makes a new `State`.
    """

    def __init__(self, saved: Shelf[K, R] | None = None) -> None:
        super().__init__(saved)
        self._changed_at: dict[K, int] = {}
        self._saved_changes = saved.arrays["changed_at"] if saved else np.zeros(0, np.int64)
        self._saved_to = int(self._saved_changes.max(initial=0))

    def put(self, key: K, row: R, seq: int) -> None:
        if self._changed_at.pop(key, None) is None:
            self[key] = row
        else:
            self.own[key] = row
        self._changed_at[key] = seq

    def since(self, seq: int) -> list[R]:
        """The rows that events after `seq` touched, at a cost that follows their number."""
        recent = takewhile(lambda item: item[1] > seq, reversed(self._changed_at.items()))
        keys = [key for key, _ in recent][::-1]
        if self.saved and seq < self._saved_to:
            earlier = map(self.saved.key_at, np.flatnonzero(self._saved_changes > seq).tolist())
            keys[:0] = (key for key in earlier if key not in self._changed_at)
        return [self[key] for key in keys]

    def shelved(self, encode: Callable[[R], bytes]) -> Arrays:
        changes = self._saved_changes.tolist()
        for key in self.own:
            if self.saved and (place := self.saved.place(key)) is not None:
                changes[place] = self._changed_at[key]
            else:
                changes.append(self._changed_at[key])
        return super().shelved(encode) | {"changed_at": np.array(changes, np.int64)}


@dataclass
class State:
    """Everything that a rewind takes back."""

    user_id: str
    seq: int = 0
    """The last event that was applied."""
    turns: Table[int, TurnRow] = field(default_factory=Table)
    segments: Table[int, SegmentRow] = field(default_factory=Table)
    memories: Table[str, MemoryRow] = field(default_factory=Table)
    conflicts: Table[int, ConflictRow] = field(default_factory=Table)
    recalls: Table[int, RecallRow] = field(default_factory=Table)
    clock: datetime | None = None
    """The time of the last decay tick."""
    embedder: str | None = None
    """The name that the settings gave."""
    vectors: tuple[str, int] | None = None
    """The revision of the model that made the latest turn's vector, and its length in bytes."""

    # Derived from the rows, so that finding work never scans them.
    turn_seqs: Layered[str, int] = field(default_factory=Layered)
    buffers: dict[TurnStage, Queue[int]] = field(
        default_factory=lambda: {stage: OrderedDict() for stage in get_args(TurnStage)}
    )
    """The seqs of the turns at each stage before `summarised`, in the order they reached it."""
    reviews: dict[ReviewStage, Queue[str]] = field(
        default_factory=lambda: {stage: OrderedDict() for stage in get_args(ReviewStage)}
    )
    """The ids of the memories that await each stage of sleep."""
    unread: Queue[str] = field(default_factory=OrderedDict)
    """The ids of the memories that a search can find, and that have no reading."""

    def put_turn(self, turn: TurnRow) -> None:
        self._replace_turn(self.turns.get(turn.seq), turn)

    def put_memory(self, memory: MemoryRow) -> None:
        self._replace_memory(self.memories.get(memory.id), memory)

    def _replace_turn(self, before: TurnRow | None, turn: TurnRow) -> None:
        if before is None or before.stage != turn.stage:
            if before:
                self.buffers[before.stage].pop(turn.seq, None)
            if turn.stage != "summarised":
                self.buffers[turn.stage][turn.seq] = None
        if before is None:
            self.turn_seqs[turn.id] = turn.seq
        self.turns.put(turn.seq, turn, self.seq)

    def _replace_memory(self, before: MemoryRow | None, memory: MemoryRow) -> None:
        if before and before.awaits and before.awaits != memory.awaits:
            del self.reviews[before.awaits][memory.id]
        if memory.awaits:
            self.reviews[memory.awaits][memory.id] = None
        if memory.reading or memory.status in ("merged", "forgotten"):
            self.unread.pop(memory.id, None)
        else:
            self.unread[memory.id] = None
        self.memories.put(memory.id, memory, self.seq)

    def known_turns(self, seqs: Iterable[int]) -> list[TurnRow]:
        """Here and below, a key that names no row is passed over: its event was erased."""
        return [turn for seq in seqs if (turn := self.turns.get(seq))]

    def known_memories(self, ids: Iterable[str]) -> list[MemoryRow]:
        return [memory for key in ids if (memory := self.memories.get(key))]

    def update_turns(self, seqs: Iterable[int], **changes: Any) -> None:
        for seq in seqs:
            if turn := self.turns.get(seq):
                self._replace_turn(turn, _changed(turn, changes))

    def update_memories(self, ids: Iterable[str], **changes: Any) -> None:
        for key in ids:
            if memory := self.memories.get(key):
                self._replace_memory(memory, _changed(memory, changes))

    def merges_of(self, memory: MemoryRow) -> Iterator[MemoryRow]:
        """The memory that it was merged into, the one that that was merged into, and so on."""
        while memory.merged_into:
            memory = self.memories[memory.merged_into]
            yield memory

    def whole(self, memory: MemoryRow) -> MemoryRow:
        """Itself, or what it has been merged into in the end."""
        return [memory, *self.merges_of(memory)][-1]

    def split_from_merges(self, memory: MemoryRow) -> list[MemoryRow]:
        """What has been split off since it was merged, and so may hold some of its words."""
        made = self.known_memories(self.turns[memory.turns[0]].memory_ids)
        return [self.whole(m) for m in made if m.seq > memory.seq and len(m.turns) > 1]

    def turn(self, turn_id: str) -> TurnRow | None:
        return self.turns.get(self.turn_seqs.get(turn_id, 0))

    def words_of(self, turn: TurnRow) -> str:
        """What it said or, once it has expired, what its memories keep of that."""
        if not turn.expired:
            return turn.content
        own = (m for m in self.known_memories(turn.memory_ids) if m.turns[0] == turn.seq)
        return " ".join(memory.text for memory in own if memory.status != "forgotten")

    @property
    def unsummarised(self) -> int:
        return sum(map(len, self.buffers.values()))


def _changed(row: Row, changes: dict[str, Any]) -> Row:
    """A quicker `_replace` for the fold's hot path: it looks only at the fields that change."""
    values, places = list(row), _PLACES[type(row)]
    for name, value in changes.items():
        values[places[name]] = value
    return tuple.__new__(type(row), values)
