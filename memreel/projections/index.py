"""One user's memories and turns, laid out in arrays for searching.

Each row has a slot, in the order in which the log made them. So an index is the same whether it
grew event by event or was built at once. Slot 0 is nobody: it is where missing links point.
"""

from collections.abc import Callable
from enum import IntFlag, auto
from operator import attrgetter

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Vector
from memreel.events.reading import Reading
from memreel.projections.graph import Graph, GraphFile
from memreel.projections.keywords import Postings, Slots
from memreel.projections.layered import Layered
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State
from memreel.projections.tags import first_with_a_value, metadata_tag, reading_tags, tags_of
from memreel.projections.traits import CATEGORIES, Traits
from memreel.projections.vectors import Floats, Matrix, best
from memreel.text.echo import without_echo
from memreel.text.english.periods import periods
from memreel.text.english.terms import keywords

Row = MemoryRow | TurnRow
Mask = NDArray[np.bool_]

EXACT_UP_TO = 4096
"""So few vectors are compared one by one: a graph would gain little, and costs megabytes."""

SITTING_GAP_SECONDS = 6 * 3600
_SPARSEST_FILTER = 16
"""A graph is not asked when fewer than one in this many of its vectors are wanted."""


class RowStatus(IntFlag):
    """A memory's status, or how far a turn has come. A turn with nothing to show has none."""

    ACTIVE = auto()
    SUPERSEDED = auto()
    FADED = auto()
    MERGED = auto()
    FORGOTTEN = auto()
    WAITING = auto()
    SUMMARISED = auto()
    MEMORY = ACTIVE | SUPERSEDED | FADED | MERGED | FORGOTTEN
    TURN = WAITING | SUMMARISED


class Index:
    def __init__(self, state: State, matrix: Matrix | None = None, indexed_to: int = -1) -> None:
        self.state = state
        self.rows: Layered[int, Row] = Layered()
        self.slots: Layered[str | int, int] = Layered()
        """By a memory's id, or a turn's seq."""
        self.traits = Traits()
        self.words, self.tags = Postings(), Postings()
        self.matrix = matrix or Matrix()
        self.latest_turns: Layered[str | None, int] = Layered()
        """By session, a slot."""
        self.graph_file: Callable[[str], GraphFile] | None = None
        """By the kind of row, where its graph is kept between runs."""
        self._graphs: dict[RowStatus, Graph] = {}
        self._seq = indexed_to

    def catch_up(self) -> None:
        if self._seq == self.state.seq:
            return
        turns, memories = self.state.turns, self.state.memories
        self._reserve(1 + len(turns) + len(memories))
        changed: list[Row] = [*turns.since(self._seq), *memories.since(self._seq)]
        for row in sorted(changed, key=attrgetter("seq")):
            if isinstance(row, TurnRow):
                self._put_turn(row)
            else:
                self._put_memory(row)
        for row in changed:  # only now has every merge a slot
            if isinstance(row, MemoryRow):
                self.traits.merged_into[self.slots[row.id]] = self.slots.get(
                    row.merged_into or "", 0
                )
        self._seq = self.state.seq

    def text(self, slot: int) -> str:
        """What a search may show of a row."""
        return _searchable(self.rows.get(slot))[0]

    def having(self, status: RowStatus, slots: Slots | None = None) -> Mask:
        """Which of `slots`, or of all slots, have one of these statuses."""
        statuses = self.traits.status if slots is None else self.traits.status[slots]
        return (statuses & status.value).astype(np.bool_)

    def among(self, slots: Slots) -> Mask:
        mask = np.zeros(len(self.traits), np.bool_)
        mask[slots] = True
        return mask

    def nearest(self, vector: Floats, wanted: Mask, count: int) -> tuple[Slots, Floats]:
        """The closest wanted slots and their exact cosines, closest first."""
        wanted = wanted & self.traits.embedded
        kinds = (RowStatus.MEMORY, RowStatus.TURN)
        slots = np.concatenate([self._near(vector, wanted, count, kind) for kind in kinds])
        cosines = self.matrix.cosines(vector, slots)
        closest = best(cosines, count)
        return slots[closest], cosines[closest]

    @property
    def building(self) -> bool:
        """Whether a graph is still being built, while searches compare every vector."""
        return any(graph.building for graph in self._graphs.values())

    def _near(self, vector: Floats, wanted: Mask, count: int, kind: RowStatus) -> Slots:
        wanted = wanted & self.having(kind)
        if (size := int(np.count_nonzero(wanted))) > EXACT_UP_TO:
            if kind not in self._graphs:
                self._graphs[kind] = self._graph(kind)
            graph = self._graphs[kind]
            if (sparsity := max(1, len(graph) / size)) <= _SPARSEST_FILTER:
                proposed = graph.propose(vector, round(2 * count * sparsity))
                if proposed is not None and len(near := proposed[wanted[proposed]]) >= count:
                    return np.unique(near)
        return np.flatnonzero(wanted)

    def _graph(self, kind: RowStatus) -> Graph:
        slots = np.flatnonzero(self.having(kind)).tolist()
        file = self.graph_file(f"{kind.name}_graph".lower()) if self.graph_file else None
        return Graph(zip(slots, map(self.matrix.vector, slots), strict=True), file)

    def _reserve(self, size: int) -> None:
        if size > len(self.traits):
            capacity = max(size, len(self.traits) * 3 // 2)
            self.traits.reserve(capacity)
            self.matrix.reserve(capacity)

    def _put(self, key: str | int, row: Row, kind: RowStatus) -> tuple[int, bool]:
        """What memories and turns have in common. Returns the slot, and whether it is new."""
        if not (slot := self.slots.get(key)):
            slot = self.slots[key] = len(self.slots) + 1
        was, self.rows[slot] = self.rows.get(slot), row
        (old_text, old_vector), (text, vector) = _searchable(was), _searchable(row)
        if was is None:
            self.traits.at[slot] = row.at.timestamp()
            self.traits.valid_until[slot] = np.inf
            self.traits.day[slot] = row.local_at.toordinal()
        if text != old_text:
            self.words.remove(slot, keywords(old_text))
            self.words.add(slot, found := keywords(text))
            self.traits.length[slot] = len(found)
            self.traits.asks[slot] = text.rstrip().endswith(("?", "？"))
        if vector != old_vector:
            self.matrix.put(slot, vector)
            self.traits.embedded[slot] = vector is not None
            if kind in self._graphs:
                self._graphs[kind].add(slot, vector)
        return slot, was is None

    def _put_turn(self, turn: TurnRow) -> None:
        slot, new = self._put(turn.seq, turn, RowStatus.TURN)
        stage = RowStatus.SUMMARISED if turn.stage == "summarised" else RowStatus.WAITING
        self.traits.status[slot] = stage if _searchable(turn)[0] else 0
        segment = self.state.segments.get(turn.segment or 0)
        self.traits.segment[slot] = self.slots[segment.turns[0]] if segment else slot
        if new:
            unmet = [k for k, v in turn.metadata.items() if not self.tags.count(metadata_tag(k, v))]
            self.tags.add(slot, map(first_with_a_value, unmet))
            self._file(slot, turn, [turn])
            self._link(slot, turn)

    def _file(self, slot: int, row: Row, sources: list[TurnRow]) -> None:
        self.tags.add(slot, tags_of(row, sources))
        times = [turn.at.timestamp() for turn in sources]
        self.traits.first_said[slot], self.traits.last_said[slot] = min(times), max(times)

    def _link(self, slot: int, turn: TurnRow) -> None:
        traits, latest = self.traits, self.latest_turns.get(turn.session_id, 0)
        self.latest_turns[turn.session_id] = traits.turn[slot] = traits.sitting[slot] = slot
        if latest and abs(traits.at[slot] - traits.at[latest]) <= SITTING_GAP_SECONDS:
            traits.before[slot], traits.after[latest] = latest, slot
            traits.sitting[slot] = traits.sitting[latest]

    def _put_memory(self, memory: MemoryRow) -> None:
        was = self.rows.get(self.slots.get(memory.id, 0))
        slot, new = self._put(memory.id, memory, RowStatus.MEMORY)
        self.traits.status[slot] = RowStatus[memory.status.upper()]
        traits, until = self.traits, memory.valid_until
        traits.valid_until[slot] = until.timestamp() if until else np.inf
        anchor = memory.anchor
        traits.curve[slot] = anchor.strength, anchor.at.timestamp(), anchor.rate, anchor.shape
        traits.pinned[slot] = memory.pinned
        if not isinstance(was, MemoryRow) or was.reading != memory.reading:
            self._put_reading(slot, memory.reading)
        if (old := reading_tags(was)) != (tags := reading_tags(memory)):
            self.tags.remove(slot, old)
            self.tags.add(slot, tags)
        if _searchable(was)[0] != memory.text:
            named = periods(memory.text, memory.local_at.date())
            traits.first_day[slot], traits.last_day[slot] = named[0] if named else (0, 0)
        if new:
            self._file(slot, memory, self.state.known_turns(memory.turns))
            traits.turn[slot] = self.slots[memory.turns[0]]
            traits.salience[slot] = memory.salience
            said = traits.turn[slot]
            traits.salience[said] = max(traits.salience[said], traits.salience[slot])

    def _put_reading(self, slot: int, reading: Reading | None) -> None:
        traits = self.traits
        traits.category[slot] = CATEGORIES.index(reading.category if reading else None)
        for name in ("confidence", "change", "lasting", "others"):
            getattr(traits, name)[slot] = getattr(reading, name, 0)


def _searchable(row: Row | None) -> tuple[str, Vector | None]:
    match row:
        case MemoryRow():
            return row.text, row.vector
        case TurnRow(forgotten=False):
            return without_echo(row.content), row.vector
    return "", None
