"""Reading memories: by a question, or as a list."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import get_args

from memreel import search
from memreel.errors import InvalidInput
from memreel.events.base import Status, utc_now
from memreel.events.commands import Recall
from memreel.events.query import MAX_HITS, Query
from memreel.events.use import Shown
from memreel.processors.pipeline import require_same_embedder
from memreel.projections.rows import MemoryRow
from memreel.projections.view import View
from memreel.runtime.node import Node
from memreel.store.arguments import Point, When, moment_of
from memreel.store.results import Remembered, remembered


def ask(
    node: Node,
    user_id: str,
    query: Query,
    now: When | None = None,
    as_of: Point | None = None,
    reinforce: bool = False,
) -> search.Context:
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
    # Asking about a stranger must not make a user of them.
    if reinforce and not past and (found.hits or found.seq):
        hits = tuple(Shown(id=h.id, kind=h.kind, score=h.score) for h in found.hits[:MAX_HITS])
        node.offer(Recall(user_id=user_id, at=moment, query=query, hits=hits, read_seq=found.seq))
    return found


def memories(
    node: Node,
    user_id: str,
    status: str,
    as_of: Point | None,
    valid_at: When | None,
    now: When | None,
) -> list[Remembered]:
    known = get_args(Status)
    if status not in (*known, "all"):
        raise InvalidInput(f"status: must be one of {', '.join(known)} or all")
    then = None if valid_at is None else moment_of(valid_at, "valid_at")
    moment = None if now is None else moment_of(now, "now")
    wanted = {*known} if status == "all" else {status}
    if then and status == "active":
        wanted.add("superseded")
    node.settle(user_id)
    with node.hold(user_id, as_of) as stream:
        rows = [m for m in stream.state.memories.values() if m.status in wanted and _held(m, then)]
        return [remembered(m, stream.state, moment) for m in sorted(rows, key=lambda m: m.at)]


def _held(memory: MemoryRow, then: datetime | None) -> bool:
    if then is None:
        return True
    return memory.valid_from <= then and (memory.valid_until is None or then < memory.valid_until)
