"""From signals to the best rows, with each thing said once and what holds now on top."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from itertools import islice
from operator import attrgetter

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, Mask, Row
from memreel.projections.keywords import Slots
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State
from memreel.projections.vectors import best
from memreel.search import signals
from memreel.search.candidates import shortlist
from memreel.search.filters import in_scope, is_filtered
from memreel.search.matches import Matches
from memreel.search.question import Question
from memreel.search.relevance import relevance
from memreel.search.scored import Scored

SUPERSEDED_LOSS = 0.2
"""The share of its score that a memory loses for no longer being true."""
JUST_ABOVE = 1e-4


def rank(index: Index, questions: Sequence[Question], query: Query, count: int) -> list[Scored]:
    """The `count` best rows for any part of a message, and what has replaced any of them."""
    wanted = in_scope(index, query)
    if query.max_tokens is not None and query.filters.role != "system":
        wanted[index.tags.holding(("role", "system"))] = False  # the agent has its own prompt
    moment = query.filters.valid_at
    best_of: dict[int, Scored] = {}
    for question in questions:
        matches = Matches(index, question.keywords)
        slots = shortlist(index, question, matches, wanted, 2 * count)
        scored = _scored(index, question, matches, slots, query.min_relevance)
        found = _without_repeats(scored, index, matches, wanted)
        held = (
            one for one in found if not (moment and one.valid_until and one.valid_until <= moment)
        )
        for one in islice(held, count):
            if one.score > best_of.setdefault(one.row.seq, one).score:
                best_of[one.row.seq] = one
    ranked = list(best_of.values())
    if not moment:
        ranked = _with_successors(ranked, index, wanted, is_whole=not is_filtered(query))
    return finished(ranked, index, query, wanted)


def _scored(
    index: Index, question: Question, matches: Matches, slots: Slots, least: float
) -> Iterator[tuple[int, Scored]]:
    """Those of at least that relevance, best first."""
    measured = signals.measure(index, question, matches, slots)
    likely = question.weight * relevance(index, question, measured, slots)
    shares = question.weight * signals.weighted(measured, question.wants)
    places = np.flatnonzero(likely >= least)
    for place in places[best(shares.sum(axis=0)[places], len(places))].tolist():
        slot, values = slots.item(place), shares[:, place].tolist()
        named = dict(zip(signals.WEIGHTS, values, strict=True))
        yield slot, Scored.of(index, slot, named, likely.item(place))


def _without_repeats(
    scored: Iterator[tuple[int, Scored]], index: Index, matches: Matches, wanted: Mask
) -> Iterator[Scored]:
    """A turn stands in for memories that merely abridge it.

    Otherwise it is left to them, unless it holds a word of the question that they dropped. It stops
    being true when the first of them does, or is corrected.
    """
    state = index.state
    for slot, one in scored:
        if isinstance(one.row, MemoryRow):
            if not (wanted[index.slots[one.turn.seq]] and _is_abridged(state, one.turn)):
                row = _as_its_whole(state, one.row)
                yield one if row is one.row else one._replace(row=row, valid_until=row.valid_until)
            continue
        memories = _memories_of(state, one.row)
        findable = [index.slots[m.id] for m in memories if wanted[index.slots[m.id]]]
        if not findable or _is_abridged(state, one.row) or matches.adds_to(slot, findable):
            yield one._replace(
                valid_until=_end(memories) or min(_corrections(state, one.row), default=None)
            )


def _as_its_whole(state: State, memory: MemoryRow) -> MemoryRow:
    """A part that stands in for a merged memory holds as long as all that came of that does."""
    if (whole := state.whole(memory)) is memory:
        return memory
    rest = [whole, *state.split_from_merges(memory)]
    ended = min((m for m in rest if m.valid_until), key=attrgetter("valid_until"), default=whole)
    return memory._replace(
        status=ended.status, valid_until=ended.valid_until, superseded_by=ended.superseded_by
    )


def _end(memories: list[MemoryRow]) -> datetime | None:
    return min((memory.valid_until for memory in memories if memory.valid_until), default=None)


def finished(found: list[Scored], index: Index, query: Query, wanted: Mask) -> list[Scored]:
    """With their links. A topic is named from a whole segment, so a filtered search shows none."""
    found = _with_links(found, index, wanted)
    if not is_filtered(query):
        return found
    return [
        one._replace(row=one.row._replace(topic="")) if isinstance(one.row, MemoryRow) else one
        for one in found
    ]


def _corrections(state: State, turn: TurnRow) -> list[datetime]:
    own = (m for m in state.known_memories(turn.memory_ids) if m.turns[0] == turn.seq)
    stages = (stage for memory in own for stage in (memory, *state.merges_of(memory)))
    return [stage.corrected_at for stage in stages if stage.corrected_at]


def _is_abridged(state: State, turn: TurnRow) -> bool:
    """Its one memory is shorter, and no edit, merge or conflict has made it anything else."""
    match _memories_of(state, turn):
        case [MemoryRow(valid_until=None, sources=()) as only] if only.text_seq == only.seq:
            return not turn.forgotten and len(only.text) < len(turn.content)
    return False


def _with_successors(
    found: list[Scored], index: Index, wanted: Mask, *, is_whole: bool
) -> list[Scored]:
    """What superseded a memory takes its place, even if it shares no word with the question.

    `is_whole`: no filter keeps a successor out, so a context shows nothing ended without one.
    """
    by_seq = {one.row.seq: one for one in found}
    for old in (one for one in found if one.valid_until):
        successors = list(_successors(index.state, old.row))
        shown = [current for current in successors if wanted[index.slots[current.id]]]
        ended = old.plus("superseded", -SUPERSEDED_LOSS * abs(old.score))
        needed = successors if is_whole else shown
        by_seq[old.row.seq] = ended._replace(replaced_by=tuple(current.id for current in needed))
        for current in shown:
            new = by_seq.get(current.seq) or Scored.of(index, index.slots[current.id], {})
            by_seq[current.seq] = new.raised_to(old, "supersedes")
    return list(by_seq.values())


def _with_links(found: list[Scored], index: Index, wanted: Mask) -> list[Scored]:
    """What probably updates a memory ranks just above it, so that no limit parts them."""
    state, by_seq = index.state, {one.row.seq: one for one in found}
    pending = list(by_seq)
    while pending:
        old = by_seq[pending.pop()]
        own = [old.row] if isinstance(old.row, MemoryRow) else _memories_of(state, old.row)
        if not any(memory.linked_to for memory in own):
            continue
        links = (m for memory in own for m in state.known_memories(memory.linked_to))
        updates = {
            new.id: new
            for link in links
            if (new := _successor(state, state.whole(link)))
            and wanted[index.slots[new.id]]
            and (new.at, new.seq) > (old.row.at, old.row.seq)
        }
        by_seq[old.row.seq] = old._replace(linked_to=tuple(updates))
        for update in updates.values():
            above = by_seq.get(update.seq) or Scored.of(index, index.slots[update.id], {})
            if update.seq not in by_seq or above.score <= old.score:
                by_seq[update.seq] = above.raised_to(old, "updates").plus("updates", JUST_ABOVE)
                pending.append(update.seq)
    return list(by_seq.values())


def _successors(state: State, row: Row) -> Iterator[MemoryRow]:
    if isinstance(row, MemoryRow):
        ended = [row]
    else:
        ended = _memories_of(state, row) if _corrections(state, row) else []
    return filter(None, (_successor(state, memory) for memory in ended))


def _memories_of(state: State, turn: TurnRow) -> list[MemoryRow]:
    """Those that now stand for what the turn said; not an answer that only quotes it."""
    citing = (state.memories[memory_id] for memory_id in turn.memory_ids)
    return [state.whole(memory) for memory in citing if memory.turns[0] == turn.seq]


def _successor(state: State, memory: MemoryRow) -> MemoryRow | None:
    """The end of a chain of updates, if that still holds."""
    passed = set()
    while memory.superseded_by and memory.id not in passed:
        passed.add(memory.id)
        memory = state.whole(state.memories[memory.superseded_by])
    return None if memory.valid_until else memory
