"""Putting a question to one stream or several, and logging the recall.

The query is logged in the asker's stream alone, with the ids of the hits and never their words. So
erasing either side leaves nothing of it with the other.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from memreel import search
from memreel.diagnostics import logger
from memreel.events.base import utc_now
from memreel.events.checks import Point, When, moment_of
from memreel.events.commands import Recall, Reinforce
from memreel.events.query import MAX_HITS, Query
from memreel.events.turn import FROM_WORDS
from memreel.events.use import Shown
from memreel.processors.intake import stored_session
from memreel.processors.pipeline import require_same_embedder
from memreel.processors.redaction import Redactor
from memreel.projections.stream import Stream
from memreel.projections.view import View
from memreel.runtime.node import Node


@dataclass
class _Reading:
    """One stream, for the length of one question."""

    node: Node
    user_id: str
    past: Stream | None
    asker: str
    seq: int = 0
    """That of the state which answered."""

    def source(self, scope: str | None) -> search.Source:
        waiting = [] if self.past else self.node.unrecorded(self.user_id)
        self.node.follow(self.user_id)
        seen = [turn for turn in waiting if turn.scope in (None, scope or turn.scope)]
        return search.Source(self._view, seen, None if self.asker == self.user_id else self.asker)

    def vectors(self) -> tuple[str, int] | None:
        with self._view() as view:
            return view.state.vectors

    @contextmanager
    def _view(self) -> Iterator[View]:
        with self.node.streams.hold(self.user_id) as present:
            stream = self.past or present
            require_same_embedder(stream.state, self.node.settings)
            self.seq = stream.ledger.seq
            yield stream.view


def ask(
    node: Node,
    user_ids: Sequence[str],
    query: Query,
    now: When | None = None,
    as_of: Point | None = None,
    reinforce: bool = False,
) -> search.Context:
    """The first of `user_ids` is the asker's own."""
    query, readings = _prepared(node, user_ids, query, as_of)
    pasts = [one.past.ledger.recorded_at for one in readings if one.past and one.past.ledger.seq]
    moment = max(pasts, default=utc_now()) if now is None else moment_of(now, "now")
    sources = [reading.source(query.filters.scope) for reading in readings]
    models = node.models.matching(reading.vectors() for reading in readings)
    found = search.answer(query, sources, moment, node.settings, models)
    for command in _recalls(readings, query, found, moment) if reinforce and as_of is None else ():
        if node.rights.may_write(command.user_id, query.filters.scope):
            node.offer(command)
    return found


def profile(
    node: Node, user_ids: Sequence[str], query: Query, as_of: Point | None
) -> search.Context:
    query, readings = _prepared(node, user_ids, query, as_of)
    sources = [reading.source(query.filters.scope) for reading in readings]
    return search.introduce(query, sources, utc_now(), node.models)


def _prepared(
    node: Node, user_ids: Sequence[str], query: Query, as_of: Point | None
) -> tuple[Query, list[_Reading]]:
    node.rights.readable(user_ids[0], query.filters.scope)
    query = (redactor := Redactor(node.settings.privacy)).clean(query)
    if redactor.found:
        logger.warning("secrets redacted from a query", kinds=", ".join(redactor.found))
    seqs = {} if as_of is None else node.seqs_at(user_ids, as_of)
    pasts = {user_id: node.streams.fresh(user_id, seq) for user_id, seq in seqs.items()}
    readings = [_Reading(node, name, pasts.get(name), user_ids[0]) for name in user_ids]
    return _as_stored(node, user_ids[0], query), readings


def _as_stored(node: Node, user_id: str, query: Query) -> Query:
    if not (query.filters.session_id or "").startswith(FROM_WORDS):
        return query
    node.settle(user_id)
    with node.hold(user_id) as stream:
        session = {"session_id": stored_session(stream, query.filters.session_id)}
    return query.model_copy(update={"filters": query.filters.model_copy(update=session)})


def _recalls(
    readings: Sequence[_Reading], query: Query, found: search.Context, at: datetime
) -> Iterator[Recall | Reinforce]:
    own, *others = readings
    hits = found.hits[:MAX_HITS]
    for other in others:
        if used := [hit for hit in hits if hit.user_id == other.user_id and search.is_used(hit)]:
            shown = tuple(_shown(hit, other.user_id) for hit in used)
            yield Reinforce(user_id=other.user_id, at=at, hits=shown, read_seq=other.seq)
    if _leaves_a_trace(own, hits):
        scope = query.filters.scope
        scopes = [scope] if scope else own.node.rights.readable(own.user_id)
        yield Recall(
            user_id=own.user_id,
            at=at,
            query=query,
            hits=tuple(_shown(hit, own.user_id) for hit in hits),
            read_seq=found.seq,
            profile=tuple(hit.id for hit in found.profile[:MAX_HITS]),
            also={other.user_id: other.seq for other in others},
            scopes=tuple(sorted(scopes)) if scopes else None,
        )


def _shown(hit: search.Hit, logged_in: str) -> Shown:
    elsewhere = None if hit.user_id == logged_in else hit.user_id
    relevant = search.is_used(hit)
    return Shown(id=hit.id, kind=hit.kind, score=hit.score, relevant=relevant, user_id=elsewhere)


def _leaves_a_trace(own: _Reading, hits: Sequence[search.Hit]) -> bool:
    """A stranger who is given nothing must leave none, nor must someone who was erased."""
    if any(hit.user_id == own.user_id for hit in hits):
        return True
    head = own.node.log.journal.head(own.user_id)
    return bool(head.seq or hits) and not head.erased
