"""Putting a question to a user's stream, and logging the recall."""

from collections.abc import Iterator
from contextlib import contextmanager

from memreel import search
from memreel.events.base import utc_now
from memreel.events.checks import Point, When, moment_of
from memreel.events.commands import Recall
from memreel.events.query import MAX_HITS, Query
from memreel.events.turn import FROM_WORDS
from memreel.events.use import Shown
from memreel.processors.intake import stored_session
from memreel.processors.pipeline import require_same_embedder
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
    if (query.filters.session_id or "").startswith(FROM_WORDS):
        node.settle(user_id)
        with node.hold(user_id) as stream:
            session = {"session_id": stored_session(stream, query.filters.session_id)}
        query = query.model_copy(update={"filters": query.filters.model_copy(update=session)})
    past = None if as_of is None else node.past(user_id, as_of)

    @contextmanager
    def open_view() -> Iterator[View]:
        with node.hold(user_id) as present:
            stream = past or present
            require_same_embedder(stream.state, node.settings)
            yield stream.view

    default = past.ledger.recorded_at if past and past.ledger.seq else utc_now()
    moment = default if now is None else moment_of(now, "now")
    found = search.answer(
        query,
        open_view,
        unrecorded=[] if past else node.unrecorded(user_id),
        now=moment,
        settings=node.settings,
        models=node.models,
    )
    # Asking about a stranger, or about someone who was erased, must leave no trace of them.
    if reinforce and not past and (found.hits or _is_a_user(node, user_id)):
        hits = tuple(Shown(id=h.id, kind=h.kind, score=h.score) for h in found.hits[:MAX_HITS])
        node.offer(Recall(user_id=user_id, at=moment, query=query, hits=hits, read_seq=found.seq))
    return found


def _is_a_user(node: Node, user_id: str) -> bool:
    head = node.log.journal.head(user_id)
    return bool(head.seq) and not head.erased
