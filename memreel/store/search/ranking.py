"""From signals to an order."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, Row
from memreel.projections.keywords import Slots
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State
from memreel.projections.vectors import Floats, best
from memreel.store.search import signals
from memreel.store.search.candidates import candidates
from memreel.store.search.question import Question
from memreel.store.search.scope import in_scope
from memreel.text.terms import keywords

OUTDATED_LOSS = 0.25
"""The share of its score that a superseded memory loses."""


class Scored(NamedTuple):
    row: Row
    text: str
    score: float
    signals: dict[str, float]
    valid_until: datetime | None

    def plus(self, signal: str, amount: float) -> "Scored":
        return self._replace(score=self.score + amount, signals=self.signals | {signal: amount})


def rank(index: Index, question: Question, query: Query, count: int) -> list[Scored]:
    """The `count` best rows or a few more, in no particular order."""
    wanted = in_scope(index, query)
    words = signals.keyword_scores(index, question)
    slots = candidates(index, question, wanted, words, count)
    if not slots.size:
        return []
    measured = signals.measure(index, question, slots, words)
    found: dict[int, Scored] = {}
    for one in _best_first(index, slots, measured, count):
        if isinstance(one.row, TurnRow):
            heirs = _heirs(index.state, one.row)
            shown = [heir for heir in heirs if wanted[index.slots[heir.id]]]
            if shown and not _says_more(one, shown, question):
                continue
            ends = (heir.valid_until for heir in heirs if heir.valid_until)
            one = one._replace(valid_until=min(ends, default=None))
        moment = query.filters.valid_at
        if not (moment and one.valid_until and one.valid_until <= moment):
            found[one.row.seq] = one
        if len(found) == count:
            break
    if not query.filters.valid_at:
        _prefer_what_holds_now(found, index, wanted)
    return list(found.values())


def _best_first(index: Index, slots: Slots, measured: Floats, count: int) -> Iterator[Scored]:
    scores = measured.sum(axis=0)
    for place in best(scores, 4 * count).tolist():
        slot = int(slots[place])
        row, values = index.rows[slot], measured[:, place].tolist()
        until = row.valid_until if isinstance(row, MemoryRow) else None
        yield Scored(row, index.text(slot), sum(values), dict(zip(signals.WEIGHTS, values)), until)


def _heirs(state: State, turn: TurnRow) -> list[MemoryRow]:
    """The memories that now stand for what the turn said."""
    own = (state.memories[key] for key in turn.memory_ids)
    return [_merged_into(state, memory) for memory in own if memory.turns[0] == turn.seq]


def _merged_into(state: State, memory: MemoryRow) -> MemoryRow:
    while memory.merged_into:
        memory = state.memories[memory.merged_into]
    return memory


def _says_more(turn: Scored, memories: list[MemoryRow], question: Question) -> bool:
    missing = question.keywords.keys() - set().union(*(keywords(m.text) for m in memories))
    return not missing.isdisjoint(keywords(turn.text))


def _prefer_what_holds_now(found: dict[int, Scored], index: Index, wanted: np.ndarray) -> None:
    """What replaced a memory takes its place, even if it shares no word with the question."""
    for old in [one for one in found.values() if one.valid_until]:
        found[old.row.seq] = old.plus("superseded", -OUTDATED_LOSS * abs(old.score))
        new = _successor(index.state, old.row) if isinstance(old.row, MemoryRow) else None
        if new and wanted[index.slots[new.id]]:
            heir = found.get(new.seq, Scored(new, new.text, 0, {}, None))
            if heir.score < old.score:
                gain = heir.signals.get("supersedes", 0)
                own = heir._replace(score=heir.score - gain)
                found[new.seq] = own.plus("supersedes", old.score - own.score)


def _successor(state: State, memory: MemoryRow) -> MemoryRow | None:
    seen = set()
    while (key := memory.merged_into or memory.superseded_by) and key not in seen:
        seen.add(key)
        memory = state.memories[key]
    return None if memory.valid_until else memory
