"""What an agent is given for a message, and why any memory is not in it. Nothing is logged."""

from datetime import datetime
from itertools import islice
from typing import Literal

from pydantic import BaseModel

from memreel.audit.history import events
from memreel.errors import NotFound
from memreel.events.checks import Point
from memreel.events.query import MAX_HITS, Filters, Query
from memreel.events.use import MemoriesRecalled
from memreel.runtime.asking import ask
from memreel.runtime.node import Node
from memreel.search import Context, Hit
from memreel.search.results import Remembered, Said
from memreel.store import listing

MISSES_SHOWN = 12
RECALLS_SHOWN = 50

Reason = Literal[
    "given",
    "profile",
    "not relevant",
    "over budget",
    "ended",
    "faded",
    "forgotten",
    "merged",
    "summarised",
    "filtered",
]


class Fate(BaseModel):
    id: str
    reason: Reason
    relevance: float | None
    """None if it is not among the nearest."""


class Miss(BaseModel):
    hit: Hit
    reason: Reason


class Sight(BaseModel):
    query: Query
    context: Context
    missed: list[Miss]
    """The most relevant of what the context lacks."""
    fate: Fate | None
    """Of the memory or turn that was asked about, if the moment has it."""
    logged: list[str] | None = None
    """For a past recall, the words that it was given, if asking again gives others."""


class Recall(BaseModel):
    seq: int
    asked_at: datetime
    query: str
    hits: int
    read_seq: int


def sight(
    node: Node,
    user_id: str,
    query: Query,
    now: datetime | None,
    as_of: Point | None,
    about: str | None,
) -> Sight:
    def nearest(**changes: object) -> tuple[Hit, ...]:
        unbounded = {"max_tokens": None, "min_relevance": 0.0, "profile": False}
        limit = MAX_HITS if about else min(len(context.hits) + 5 * MISSES_SHOWN, MAX_HITS)
        wider = query.model_copy(update={**unbounded, "limit": limit, **changes})
        return ask(node, user_id, wider, now, as_of).hits if query.text.strip() else ()

    context = ask(node, user_id, query, now, as_of)
    judge = _Judge(query, context, nearest(), nearest(deep=True, filters=Filters()))
    row = _row(node, user_id, about, as_of) if about else None
    return Sight(query=query, context=context, missed=judge.misses(), fate=row and judge.fate(row))


def sight_of_recall(node: Node, user_id: str, seq: int, about: str | None) -> Sight:
    """A context's text is not logged, so it is made again from the state that was read."""
    event = next(events(node, user_id, seq, seq, None, follow=False), None)
    if not (event and isinstance(recall := event.data, MemoriesRecalled)):
        raise NotFound(f"Event {seq} is not a recall, or its words were erased.")
    again = sight(node, user_id, recall.query, event.at, recall.read_seq, about)
    ids = [*recall.profile, *(hit.id for hit in recall.hits)]
    if ids != [hit.id for hit in (*again.context.profile, *again.context.hits)]:
        rows = (
            _row(node, user_id, key, recall.read_seq) or _row(node, user_id, key, None)
            for key in dict.fromkeys(ids)
        )
        again.logged = [row.text for row in rows if row]
    return again


def recalls(node: Node, user_id: str) -> list[Recall]:
    """The latest first."""
    with node.hold(user_id) as stream:
        table = stream.state.recalls
        rows = [table[seq] for seq in islice(reversed(table), RECALLS_SHOWN)]
    return [Recall(**row._asdict(), hits=len(row.hit_ids)) for row in rows]


def _row(node: Node, user_id: str, key: str, as_of: Point | None) -> Remembered | Said | None:
    try:
        return listing.get(node, user_id, key, as_of)
    except NotFound:
        return None


class _Judge:
    """`near` is what the query finds without a budget, and `far` what it finds without filters."""

    def __init__(
        self, query: Query, context: Context, near: tuple[Hit, ...], far: tuple[Hit, ...]
    ) -> None:
        self._query, self._context, self._near, self._far = query, context, near, far

    def misses(self) -> list[Miss]:
        beyond = (h for h in self._far if h.kind == "memory" and self._is_relevant(h))
        hits = {(hit.user_id, hit.id): hit for hit in (*beyond, *self._near)}.values()
        misses = (
            Miss(hit=hit, reason=reason)
            for hit in sorted(hits, key=lambda hit: hit.relevance, reverse=True)
            if (reason := self.fate(hit).reason) not in ("given", "profile")
        )
        return list(islice(misses, MISSES_SHOWN))

    def fate(self, row: Remembered | Said | Hit) -> Fate:
        near, far = _find(row, self._near), _find(row, self._far)
        nearest = near or far
        return Fate(
            id=row.id, reason=self._reason(row, near, far), relevance=nearest and nearest.relevance
        )

    def _reason(self, row: Remembered | Said | Hit, near: Hit | None, far: Hit | None) -> Reason:
        context, query = self._context, self._query
        if _find(row, context.profile):
            return "profile"
        if _find(row, context.hits):
            return "given"
        if row.status in ("forgotten", "merged"):
            return row.status
        if row.status == "faded" and not query.deep:
            return "faded"
        if isinstance(row, Said) and row.memory_ids and not near:
            return "summarised"
        if far and not near and self._is_relevant(far) and query.filters != Filters():
            return "filtered"
        if row.status == "superseded":
            return "ended"
        if row.id in context.left_out or (near and self._is_relevant(near)):
            return "over budget"
        return "not relevant"

    def _is_relevant(self, hit: Hit) -> bool:
        return hit.relevance >= self._query.min_relevance


def _find(row: Remembered | Said | Hit, hits: tuple[Hit, ...]) -> Hit | None:
    """Itself or, for a memory that holds, a hit with its words: its turn, or a repeat of it."""
    if own := next((hit for hit in hits if hit.id == row.id), None):
        return own
    if isinstance(row, Said) or row.status != "active":
        return None
    return next((h for h in hits if h.id == row.turn_ids[0] or h.text == row.text), None)
