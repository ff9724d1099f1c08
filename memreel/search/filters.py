"""Which rows a query may return. A filtered search shows only words of turns that match.

A memory that holds the words of several turns matches if they all do. Where only some do, what
those said stands in for it: the memories that it was merged from, or the turn that gave an answer.
"""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from pydantic import JsonValue

from memreel.events import conditions
from memreel.events.query import Filters, Query
from memreel.projections import tags
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow

WORKING_SET = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.WAITING
DEEP = WORKING_SET | RowStatus.FADED | RowStatus.SUMMARISED

_NONE = Filters()


def is_filtered(query: Query) -> bool:
    return query.filters != _NONE


def in_scope(index: Index, query: Query) -> Mask:
    shown = index.having(DEEP if query.deep else WORKING_SET)
    if not is_filtered(query):
        return shown
    matching = _matching(index, query.filters)
    wanted = shown & matching
    wanted[list(_stand_ins(index, shown, matching))] = True
    if moment := query.filters.valid_at:
        wanted &= moment.timestamp() < index.traits.valid_until
    return wanted


def require_operators(indexes: Sequence[Index], filters: Filters) -> None:
    """An object can only be a misspelt operator, if its key holds values and never an object."""
    for key, asked in filters.metadata.items():
        if isinstance(asked, dict) and asked and not conditions.operators_of(asked):
            values = [value for index in indexes for value in _values(index, key)]
            if values and not any(isinstance(value, dict) for value in values):
                raise conditions.no_operator(key, next(iter(asked)))


def _matching(index: Index, filters: Filters) -> Mask:
    traits, matching = index.traits, np.ones(len(index.traits), np.bool_)
    for choices in _tags_asked(index, filters):
        matching &= index.among(np.concatenate([index.tags.holding(tag) for tag in choices]))
    if filters.since:
        matching &= traits.first_said >= filters.since.timestamp()
    if filters.until:
        matching &= traits.last_said < filters.until.timestamp()
    if filters.valid_at:
        matching &= traits.last_said <= filters.valid_at.timestamp()
    return matching


def _tags_asked(index: Index, filters: Filters) -> Iterator[list[Hashable]]:
    """A row must have one tag of each list."""
    speaker = filters.speaker and filters.speaker.casefold()
    given = {"only role": filters.role, "only speaker": speaker, "session": filters.session_id}
    for tag in given.items():
        if tag[1]:
            yield [tag]
    for key, asked in filters.metadata.items():
        values = [asked]
        if operators := conditions.operators_of(asked):
            values += (v for v in _values(index, key) if conditions.holds(operators, v))
        yield [tags.metadata_tag(key, value) for value in values]


def _values(index: Index, key: str) -> Iterator[JsonValue]:
    slots = index.tags.holding(tags.first_with_a_value(key)).tolist()
    return (index.rows[slot].metadata[key] for slot in slots)


def _stand_ins(index: Index, shown: Mask, matching: Mask) -> Iterator[int]:
    """None stands in for a memory that has since been corrected: it would bring the old words."""
    traits = index.traits
    parts = matching & (traits.merged_into > 0) & ~matching[traits.merged_into]
    answers = ~matching & matching[traits.turn] & index.having(RowStatus.MEMORY)
    for slot in np.flatnonzero(parts | answers).tolist():
        row = index.rows[slot]
        assert isinstance(row, MemoryRow)
        *_, whole = merges = [row, *index.state.merges_of(row)]
        replaced = merges[1:] if parts[slot] else merges
        if shown[index.slots[whole.id]] and not any(m.corrected_at for m in replaced):
            if parts[slot]:
                yield slot
            elif not row.sources and traits.status[traits.turn[slot]]:
                yield int(traits.turn[slot])
