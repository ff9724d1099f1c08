"""Putting a question to a user's stream, and logging the recall."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from memreel import search
from memreel.events.base import utc_now
from memreel.events.checks import Point, When, moment_of
from memreel.events.commands import Recall
from memreel.events.query import MAX_HITS, Query
from memreel.events.turn import FROM_WORDS
from memreel.events.use import Shown
from memreel.processors.intake import stored_session
from memreel.processors.pipeline import require_same_embedder
from memreel.projections.stream import Stream
from memreel.projections.view import View
from memreel.runtime.node import Node


def ask(
    node: Node,
    user_id: str,
    query: Query,
    now: When | None = None,
    as_of: Point | None = None,
    reinforce: bool = False,
) -> search.Context:
    query = _as_stored(node, user_id, query)
    past = None if as_of is None else node.past(user_id, as_of)
    default = past.ledger.recorded_at if past and past.ledger.seq else utc_now()
    moment = default if now is None else moment_of(now, "now")
    found = search.answer(query, [_source(node, user_id, past)], moment, node.settings, node.models)
    # Asking about a stranger, or about someone who was erased, must leave no trace of them.
    if reinforce and not past and (found.hits or _is_a_user(node, user_id)):
        node.offer(_recall(user_id, query, found, moment))
    return found


def profile(node: Node, user_id: str, query: Query, as_of: Point | None) -> search.Context:
    past = None if as_of is None else node.past(user_id, as_of)
    sources = [_source(node, user_id, past)]
    return search.introduce(_as_stored(node, user_id, query), sources, utc_now(), node.models)


def _as_stored(node: Node, user_id: str, query: Query) -> Query:
    if not (query.filters.session_id or "").startswith(FROM_WORDS):
        return query
    node.settle(user_id)
    with node.hold(user_id) as stream:
        session = {"session_id": stored_session(stream, query.filters.session_id)}
    return query.model_copy(update={"filters": query.filters.model_copy(update=session)})


def _source(node: Node, user_id: str, past: Stream | None) -> search.Source:
    @contextmanager
    def open_view() -> Iterator[View]:
        with node.hold(user_id) as present:
            stream = past or present
            require_same_embedder(stream.state, node.settings)
            yield stream.view

    return search.Source(open_view, [] if past else node.unrecorded(user_id))


def _recall(user_id: str, query: Query, found: search.Context, at: datetime) -> Recall:
    return Recall(
        user_id=user_id,
        at=at,
        query=query,
        hits=tuple(
            Shown(id=hit.id, kind=hit.kind, score=hit.score, relevant=search.is_used(hit))
            for hit in found.hits[:MAX_HITS]
        ),
        read_seq=found.seq,
        profile=tuple(hit.id for hit in found.profile[:MAX_HITS]),
    )


def _is_a_user(node: Node, user_id: str) -> bool:
    head = node.log.journal.head(user_id)
    return bool(head.seq) and not head.erased
