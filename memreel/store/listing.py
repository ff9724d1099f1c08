"""A user's memories: as a list, or one by its id."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import get_args

from memreel.errors import InvalidInput, NotFound
from memreel.events.base import Status
from memreel.events.checks import Point, When, label_of, moment_of
from memreel.events.reading import Category
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.runtime.node import Node, no_such_memory
from memreel.search.results import Remembered, Said, remembered, said


def memories(
    node: Node,
    user_id: str,
    status: str,
    as_of: Point | None,
    valid_at: When | None,
    now: When | None,
    category: str | None,
    scope: str | None,
) -> list[Remembered]:
    is_seen = _seen_from(node, user_id, scope)
    known = get_args(Status)
    if status not in (*known, "all"):
        raise InvalidInput(f"status: must be one of {', '.join(known)} or all")
    if category not in (None, *get_args(Category)):
        raise InvalidInput(f"category: must be one of {', '.join(get_args(Category))}")
    then = None if valid_at is None else moment_of(valid_at, "valid_at")
    moment = None if now is None else moment_of(now, "now")
    wanted = {*known} if status == "all" else {status}
    if then and status == "active":
        wanted.add("superseded")
    node.settle(user_id)
    with node.hold(user_id, as_of) as stream:
        rows = [m for m in stream.state.memories.values() if m.status in wanted and _held(m, then)]
        rows = [m for m in rows if category in (None, m.reading and m.reading.category)]
        rows = sorted(filter(is_seen, rows), key=lambda m: m.at)
        return [remembered(m, stream.state, moment) for m in rows]


def get(
    node: Node, user_ids: Sequence[str], key: str, as_of: Point | None, scope: str | None
) -> Remembered | Said:
    is_seen = _seen_from(node, user_ids[0], scope)
    key = node.stored_id(user_ids[0], label_of(key, "id"))
    user_id, as_of = node.holder(user_ids, key, as_of)
    node.seq_at(user_id)
    with node.hold(user_id, as_of) as stream:
        if (memory := stream.state.memories.get(key)) and is_seen(memory):
            return remembered(memory, stream.state)
        if (turn := stream.state.turn(key)) and is_seen(turn):
            return said(turn)
        if scope:
            raise NotFound(f"user {user_id!r} has no memory {key!r} in scope {scope!r}")
        raise no_such_memory(stream.state, key)


def _seen_from(
    node: Node, user_id: str, scope: str | None
) -> Callable[[MemoryRow | TurnRow], bool]:
    within = None if scope is None else label_of(scope, "scope")
    node.rights.readable(user_id, within)
    return lambda row: not within or row.scope in (None, within)


def _held(memory: MemoryRow, then: datetime | None) -> bool:
    if then is None:
        return True
    return memory.valid_from <= then and (memory.valid_until is None or then < memory.valid_until)
