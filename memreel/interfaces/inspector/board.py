"""One moment of a user's memory, sorted into three columns. Only the rows shown are decoded."""

from typing import Literal, cast

import numpy as np
from pydantic import BaseModel

from memreel.events.query import Filters
from memreel.events.reading import Voice
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.rows import MemoryRow
from memreel.projections.stream import Stream
from memreel.projections.tags import scope_tag
from memreel.projections.traits import CATEGORIES
from memreel.search.results import Remembered, Said, remembered, said

Column = Literal["active", "replaced", "gone"]
COLUMNS: dict[Column, RowStatus] = {
    "active": RowStatus.ACTIVE,
    "replaced": RowStatus.SUPERSEDED | RowStatus.MERGED,
    "gone": RowStatus.FADED | RowStatus.FORGOTTEN,
}
Awaited = Literal["more", "worker", "retry", "input"]
Only = Literal["pinned", "linked", "others", Voice]
TURNS_SHOWN = 20
SCOPES_SHOWN = 100


class Pile(BaseModel):
    total: int
    memories: list[Remembered]
    """The latest first."""


class Waiting(BaseModel):
    """The turns that have not been made into memories."""

    total: int
    turns: list[Said]
    awaiting: Awaited
    """More turns or a sleep; the end of a flush; a failed step; or, after a rewind, any input."""


class Board(BaseModel):
    piles: dict[Column, Pile]
    waiting: Waiting


def board(stream: Stream, filters: Filters, only: Only | None, limit: int) -> Board:
    index = stream.view.index
    wanted = _wanted(index, filters, only)
    piles = {}
    for column, statuses in COLUMNS.items():
        slots = _latest_first(index, np.flatnonzero(wanted & index.having(statuses)))
        rows = (_memory(index, slot) for slot in slots[:limit].tolist())
        piles[column] = Pile(total=len(slots), memories=[remembered(m, stream.state) for m in rows])
    return Board(piles=piles, waiting=_waiting(stream))


def scopes(index: Index) -> list[str]:
    found: list[str] = []
    left = index.having(RowStatus.MEMORY | RowStatus.TURN) & ~_within(index, None)
    while left.any() and len(found) < SCOPES_SHOWN:
        found.append(scope := index.rows[int(left.argmax())].scope or "")
        left &= ~_within(index, scope)
    return sorted(found)


def _within(index: Index, scope: str | None) -> Mask:
    return index.among(index.tags.holding(scope_tag(scope)))


def _memory(index: Index, slot: int) -> MemoryRow:
    return cast(MemoryRow, index.rows[slot])


def _wanted(index: Index, filters: Filters, only: Only | None) -> Mask:
    traits, wanted = index.traits, index.having(RowStatus.MEMORY)
    if filters.category:
        wanted &= traits.category == CATEGORIES.index(filters.category)
    if filters.scope:
        wanted &= _within(index, filters.scope) | _within(index, None)
    match only:
        case "pinned":
            wanted &= traits.pinned
        case "others":
            wanted &= traits.others >= 0.5
        case "linked":
            slots = np.flatnonzero(wanted).tolist()
            links = [(n, key) for n in slots for key in _memory(index, n).linked_to]
            ends = [end for n, key in links for end in (n, index.slots.get(key, 0))]
            wanted &= index.among(np.array(ends, np.intp))
        case voice if voice:
            slots = np.flatnonzero(wanted).tolist()
            readings = (_memory(index, n).reading for n in slots)
            wanted[slots] = [bool(reading and reading.voice == voice) for reading in readings]
    return wanted


def _latest_first(index: Index, slots: Slots) -> Slots:
    """What was replaced last comes first, however long ago it was said."""
    traits = index.traits
    whole, until = traits.merged_into[slots], traits.valid_until[slots]
    at = np.where(np.isfinite(until), until, traits.at[np.where(whole, whole, slots)])
    return slots[np.argsort(at, kind="stable")[::-1]]


def _waiting(stream: Stream) -> Waiting:
    state, index = stream.state, stream.view.index
    slots = np.flatnonzero(index.having(RowStatus.WAITING))
    return Waiting(
        total=len(slots),
        turns=[said(state.turns[index.rows[n].seq]) for n in slots[::-1][:TURNS_SHOWN].tolist()],
        awaiting=_awaited(stream),
    )


def _awaited(stream: Stream) -> Awaited:
    if stream.ledger.paused:
        return "input"
    if stream.ledger.failed:
        return "retry"
    return "worker" if stream.ledger.requests else "more"
