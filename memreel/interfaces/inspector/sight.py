"""What an agent is given for a message, and why any memory is not in it. Nothing is logged."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from datetime import datetime
from itertools import islice
from typing import Literal, NamedTuple

from pydantic import BaseModel

from memreel import search
from memreel.audit.history import events
from memreel.errors import NotFound
from memreel.events.checks import Point
from memreel.events.query import MAX_HITS, Filters, Query
from memreel.events.use import MemoriesRecalled
from memreel.projections.state import State
from memreel.projections.view import View
from memreel.runtime.asking import ask
from memreel.runtime.node import Node
from memreel.search import Context, Hit
from memreel.search.filters import is_filtered
from memreel.search.results import Said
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
    "expired",
    "in another scope",
    "filtered",
    "system prompt",
]


class Place(NamedTuple):
    """A memory or a turn, in its stream."""

    user_id: str
    id: str


class _Row(NamedTuple):
    user_id: str
    id: str
    text: str
    status: str
    role: str
    scope: str | None
    turn_ids: tuple[str, ...]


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
    also: Sequence[str]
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
    user_ids: Sequence[str],
    query: Query,
    now: datetime | None,
    as_of: Point | None,
    about: Place | None,
) -> Sight:
    seqs = {} if as_of is None or not about else node.seqs_at(user_ids, as_of)
    return _sight(
        query,
        user_ids,
        lambda asked: ask(node, user_ids, asked, now, as_of),
        about and _row(node, about, seqs.get(about.user_id)),
    )


def sight_of_recall(node: Node, user_id: str, seq: int, about: Place | None) -> Sight:
    """A context's text is not logged, so it is made again from the states that were read."""
    event = next(events(node, user_id, seq, seq, None, follow=False), None)
    if not (event and isinstance(recall := event.data, MemoriesRecalled)):
        raise NotFound(f"Event {seq} is not a recall, or its words were erased.")
    seqs = {user_id: recall.read_seq, **recall.also}
    seqs = {name: read for name, read in seqs.items() if node.rights.may_read(name)}
    views = [node.streams.fresh(name, read).view for name, read in seqs.items()]
    sources = [_source(view, user_id) for view in views]
    models = node.models.matching(view.state.vectors for view in views)
    again = _sight(
        recall.query,
        list(seqs),
        lambda asked: search.answer(asked, sources, event.at, node.settings, models),
        about and _row(node, about, seqs.get(about.user_id)),
    )
    made = [hit.id for hit in (*again.context.profile, *again.context.hits)]
    if made != (ids := [*recall.profile, *(hit.id for hit in recall.hits)]):
        with node.hold(user_id) as present:  # for the turns that were still in the inbox
            states = [*(view.state for view in views), present.state]
            again.logged = list(filter(None, (_words(states, key) for key in dict.fromkeys(ids))))
    return again


def _sight(
    query: Query, user_ids: Sequence[str], answer: Callable[[Query], Context], row: _Row | None
) -> Sight:
    def nearest(**changes: object) -> tuple[Hit, ...]:
        limit = MAX_HITS if row else min(len(context.hits) + 5 * MISSES_SHOWN, MAX_HITS)
        unbounded = {"limit": limit, "max_tokens": None, "min_relevance": 0.0, "profile": False}
        return (
            answer(query.model_copy(update=unbounded | changes)).hits if query.text.strip() else ()
        )

    context = answer(query)
    judge = _Judge(query, context, nearest(), nearest(deep=True, filters=Filters()))
    fate = judge.fate(row) if row else None
    return Sight(query=query, also=user_ids[1:], context=context, missed=judge.misses(), fate=fate)


def recalls(node: Node, user_id: str) -> list[Recall]:
    """The latest first."""
    with node.hold(user_id) as stream:
        table = stream.state.recalls
        rows = [table[seq] for seq in islice(reversed(table), RECALLS_SHOWN)]
    return [Recall(**row._asdict(), hits=len(row.hit_ids)) for row in rows]


def _source(view: View, asker: str) -> search.Source:
    guest = None if view.state.user_id == asker else asker
    return search.Source(lambda: nullcontext(view), guest=guest)


def _row(node: Node, place: Place, as_of: int | None) -> _Row | None:
    try:
        found = listing.get(node, [place.user_id], place.id, as_of, None)
    except NotFound:
        return None
    if isinstance(found, Said):
        status = "summarised" if found.memory_ids and found.status == "verbatim" else found.status
        return _Row(*place, found.text, status, found.role, found.scope, (found.id,))
    return _Row(*place, found.text, found.status, found.role, found.scope, found.turn_ids)


def _words(states: Sequence[State], key: str) -> str | None:
    for state in states:
        if memory := state.memories.get(key):
            return memory.text
        if turn := state.turn(key):
            return turn.content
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

    def fate(self, row: _Row | Hit) -> Fate:
        near, far = _find(row, self._near), _find(row, self._far)
        relevance = nearest.relevance if (nearest := near or far) else None
        return Fate(id=row.id, reason=self._reason(row, near, far), relevance=relevance)

    def _reason(self, row: _Row | Hit, near: Hit | None, far: Hit | None) -> Reason:
        context, query = self._context, self._query
        if query.filters.scope and row.scope not in (None, query.filters.scope):
            return "in another scope"
        if _find(row, context.profile):
            return "profile"
        if _find(row, context.hits):
            return "given"
        match row.status:
            case "forgotten" | "merged" | "expired" as status:
                return status
            case "faded" | "summarised" as status if not (query.deep or near):
                return status
        if row.role == "system" and query.filters.role != "system" and query.max_tokens is not None:
            return "system prompt"
        if far and not near and self._is_relevant(far) and is_filtered(query):
            return "filtered"
        if row.status == "superseded":
            return "ended"
        if row.id in context.left_out or (near and self._is_relevant(near)):
            return "over budget"
        return "not relevant"

    def _is_relevant(self, hit: Hit) -> bool:
        return hit.relevance >= self._query.min_relevance


def _find(row: _Row | Hit, found: tuple[Hit, ...]) -> Hit | None:
    """Itself or, for a memory that holds, a hit with its words: its turn, or a repeat of it."""
    hits = [hit for hit in found if hit.user_id == row.user_id]
    alike = (hit for hit in hits if hit.id == row.turn_ids[0] or hit.text == row.text)
    own = next((hit for hit in hits if hit.id == row.id), None)
    return own or (next(alike, None) if row.status == "active" else None)
