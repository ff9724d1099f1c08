"""What a sleep has to look at, found without reading the memories that it can leave alone."""

from datetime import datetime
from heapq import heapify, heappop, heappush

from memreel.events.base import Layer
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State


def decays(memory: MemoryRow) -> bool:
    """Whether time acts on a memory: it is in the working set, and not pinned there."""
    return memory.status in ("active", "superseded") and not memory.pinned


class Schedule:
    """The memories that decay, by layer and by when they are due."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._seq = 0
        self._layers: dict[Layer, set[str]] = {"short": set(), "long": set()}
        self._due: dict[str, datetime] = {}
        self._heap: list[tuple[datetime, str]] = []
        """An entry that `_due` no longer agrees with is dropped when it comes to the top."""

    def due(self, now: datetime, limit: int) -> list[MemoryRow]:
        """The memories due by `now`, the longest overdue first."""
        self._catch_up()
        found: dict[str, datetime] = {}
        while self._heap and self._heap[0][0] <= now and len(found) < limit:
            due, memory_id = heappop(self._heap)
            if self._due.get(memory_id) == due:
                found[memory_id] = due
        # They stay due until an event says otherwise: the caller's commit may yet fail.
        for memory_id, due in found.items():
            heappush(self._heap, (due, memory_id))
        return [self._state.memories[memory_id] for memory_id in found]

    def size(self, layer: Layer) -> int:
        self._catch_up()
        return len(self._layers[layer])

    def members(self, layer: Layer) -> list[MemoryRow]:
        """In no particular order."""
        self._catch_up()
        return [self._state.memories[key] for key in self._layers[layer]]

    def _catch_up(self) -> None:
        for memory in self._state.memories.since(self._seq):
            for members in self._layers.values():
                members.discard(memory.id)
            before = self._due.pop(memory.id, None)
            if decays(memory):
                self._layers[memory.layer].add(memory.id)
                self._due[memory.id] = memory.anchor.due
                if before != memory.anchor.due:
                    heappush(self._heap, (memory.anchor.due, memory.id))
        self._seq = self._state.seq
        if len(self._heap) > 2 * len(self._due):
            self._heap = [(due, memory_id) for memory_id, due in self._due.items()]
            heapify(self._heap)
