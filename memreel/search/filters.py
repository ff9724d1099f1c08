"""Which rows a query may return. A filtered search shows only words of turns that match.

A memory that holds the words of several turns matches if they all do. Where only some do, what
those said stands in for it: the memories that it was merged from, or the turn that gave an answer.
"""

from collections.abc import Hashable, Iterator, Sequence

import numpy as np
from pydantic import JsonValue

from memreel.errors import InvalidInput
from memreel.events import conditions
from memreel.events.query import Filters, Query
from memreel.projections import tags
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.text.english.replies import WHEN_ASKED

WORKING_SET = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.WAITING
DEEP = WORKING_SET | RowStatus.FADED | RowStatus.SUMMARISED

_NONE = Filters()


def is_filtered(query: Query) -> bool:
    """A scope does not count: no memory and no topic draws on two."""
    return vars(query.filters) | {"scope": None} != vars(_NONE)


def in_scope(index: Index, query: Query) -> Mask:
    shown = index.having(DEEP if query.deep else WORKING_SET)
    if scope := query.filters.scope:
        seen = [index.tags.holding(tags.scope_tag(one)) for one in (scope, None)]
        shown &= index.among(np.concatenate(seen))
    if not is_filtered(query):
        return shown
    matching = _matching(index, query.filters)
    wanted = shown & matching
    wanted[list(_stand_ins(index, shown, matching))] = True
    if moment := query.filters.valid_at:
        wanted &= moment.timestamp() < index.traits.valid_until
    return wanted


def require_operators(indexes: Sequence[Index], filters: Filters) -> None:
    """An object may be a value to equal, but only under a key that holds objects, or nothing."""
    for key, asked in filters.metadata.items():
        if isinstance(asked, dict):
            operators = conditions.operators_of(asked)
            if fault := conditions.fault(operators or asked):
                kinds = {type(value) for index in indexes for value in _values(index, key)}
                if dict not in kinds and (kinds or operators):
                    raise InvalidInput(f"metadata: {key}: {fault}")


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
    given["category"] = filters.category
    for tag in given.items():
        if tag[1]:
            yield [tag]
    for key, asked in filters.metadata.items():
        values = [asked]
        if (operators := conditions.operators_of(asked)) and not conditions.fault(operators):
            values += (v for v in _values(index, key) if conditions.holds(operators, v))
        yield [tags.metadata_tag(key, value) for value in values]


def _values(index: Index, key: str) -> Iterator[JsonValue]:
    slots = index.tags.holding(tags.first_with_a_value(key)).tolist()
    return (index.rows[slot].metadata[key] for slot in slots)


def _stand_ins(index: Index, shown: Mask, matching: Mask) -> Iterator[int]:
    """None stands in for words that have since been corrected or forgotten."""
    state, traits = index.state, index.traits
    parts = matching & (traits.merged_into > 0) & ~matching[traits.merged_into]
    answers = ~matching & matching[traits.turn] & index.having(RowStatus.MEMORY)
    for slot in np.flatnonzero(parts | answers).tolist():
        row = index.rows[slot]
        assert isinstance(row, MemoryRow)
        merges = list(state.merges_of(row))
        whole = merges[-1] if merges else row
        if not shown[index.slots[whole.id]] or (row.sources and not parts[slot]):
            continue
        if any(m.corrected_at for m in (merges if parts[slot] else [row, *merges])):
            # A correction of this one's very words is this one's too.
            if all(m.merge_kind == "duplicate" for m in merges) and WHEN_ASKED not in whole.text:
                yield index.slots[whole.id]
        elif any(m.corrected_at or m.status == "forgotten" for m in state.split_from_merges(row)):
            continue
        elif parts[slot]:
            yield slot
        elif traits.status[traits.turn[slot]]:
            yield int(traits.turn[slot])
