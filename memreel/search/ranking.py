"""From signals to the best rows, with each thing said once and what holds now on top."""

from collections.abc import Iterator
from itertools import islice

from memreel.events.query import Query
from memreel.projections.index import Index, Mask
from memreel.projections.keywords import Slots
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State
from memreel.projections.vectors import best
from memreel.search import signals
from memreel.search.candidates import in_scope, shortlist
from memreel.search.matches import Matches
from memreel.search.question import Question
from memreel.search.scored import Scored

SUPERSEDED_LOSS = 0.2
"""The share of its score that a memory loses for no longer being true."""


def rank(index: Index, question: Question, query: Query, count: int) -> list[Scored]:
    """The `count` best rows, and what has superseded any of them."""
    wanted = in_scope(index, query)
    matches = Matches(index, question.keywords)
    slots = shortlist(index, question, matches, wanted, 2 * count)
    found = _without_repeats(_scored(index, question, matches, slots), index, matches, wanted)
    if moment := query.filters.valid_at:
        held = (one for one in found if not one.valid_until or moment < one.valid_until)
        return list(islice(held, count))
    return _with_successors(list(islice(found, count)), index, wanted)


def _scored(
    index: Index, question: Question, matches: Matches, slots: Slots
) -> Iterator[tuple[int, Scored]]:
    """Best first."""
    measured = signals.measure(index, question, matches, slots)
    for place in best(measured.sum(axis=0), len(slots)):
        slot, values = int(slots[place]), measured[:, place].tolist()
        named = dict(zip(signals.WEIGHTS, values, strict=True))
        yield slot, Scored(index.rows[slot], index.text(slot), sum(values), named)


def _without_repeats(
    scored: Iterator[tuple[int, Scored]], index: Index, matches: Matches, wanted: Mask
) -> Iterator[Scored]:
    """A turn stands in for memories that merely abridge it.

    Otherwise it is left to them, unless it holds a word of the question that they dropped. It stops
    being true when the first of them does.
    """
    state = index.state
    for slot, one in scored:
        if isinstance(one.row, MemoryRow):
            turn = state.turns[one.row.turns[0]]
            if not (wanted[index.slots[turn.seq]] and _is_abridged(state, turn)):
                yield one._replace(valid_until=one.row.valid_until)
            continue
        memories = _memories_of(state, one.row)
        findable = [index.slots[m.id] for m in memories if wanted[index.slots[m.id]]]
        if not findable or _is_abridged(state, one.row) or matches.adds_to(slot, findable):
            ends = (memory.valid_until for memory in memories if memory.valid_until)
            yield one._replace(valid_until=min(ends, default=None))


def _is_abridged(state: State, turn: TurnRow) -> bool:
    """Its one memory is shorter, and no edit, merge or conflict has made it anything else."""
    match _memories_of(state, turn):
        case [MemoryRow(valid_until=None, sources=()) as only] if only.text_seq == only.seq:
            return not turn.forgotten and len(only.text) < len(turn.content)
    return False


def _with_successors(found: list[Scored], index: Index, wanted: Mask) -> list[Scored]:
    """What superseded a memory takes its place, even if it shares no word with the question."""
    by_seq = {one.row.seq: one for one in found}
    for old in (one for one in found if one.valid_until):
        by_seq[old.row.seq] = old.plus("superseded", -SUPERSEDED_LOSS * abs(old.score))
        current = _successor(index.state, old.row) if isinstance(old.row, MemoryRow) else None
        if current and wanted[index.slots[current.id]]:
            new = by_seq.get(current.seq, Scored(current, current.text, 0, {}))
            by_seq[current.seq] = new.plus("supersedes", max(0, old.score - new.score))
    return list(by_seq.values())


def _memories_of(state: State, turn: TurnRow) -> list[MemoryRow]:
    """Those that now stand for what the turn said; not an answer that only quotes it."""
    citing = (state.memories[memory_id] for memory_id in turn.memory_ids)
    return [_whole(state, memory) for memory in citing if memory.turns[0] == turn.seq]


def _whole(state: State, memory: MemoryRow) -> MemoryRow:
    while memory.merged_into:
        memory = state.memories[memory.merged_into]
    return memory


def _successor(state: State, memory: MemoryRow) -> MemoryRow | None:
    """The end of a chain of updates, if that still holds."""
    passed = set()
    while memory.superseded_by and memory.id not in passed:
        passed.add(memory.id)
        memory = _whole(state, state.memories[memory.superseded_by])
    return None if memory.valid_until else memory
