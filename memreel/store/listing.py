"""A user's memories: as a list, or one by its id."""

from datetime import datetime
from typing import get_args

from memreel.errors import InvalidInput
from memreel.events.base import Status
from memreel.events.checks import Point, When, label_of, moment_of
from memreel.events.reading import Category
from memreel.projections.rows import MemoryRow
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
) -> list[Remembered]:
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
        return [remembered(m, stream.state, moment) for m in sorted(rows, key=lambda m: m.at)]


def get(node: Node, user_id: str, key: str, as_of: Point | None) -> Remembered | Said:
    key = node.stored_id(user_id, label_of(key, "id"))
    node.settle(user_id)
    node.seq_at(user_id)
    with node.hold(user_id, as_of) as stream:
        if memory := stream.state.memories.get(key):
            return remembered(memory, stream.state)
        if turn := stream.state.turn(key):
            return said(turn)
        raise no_such_memory(stream.state, key)


def _held(memory: MemoryRow, then: datetime | None) -> bool:
    if then is None:
        return True
    return memory.valid_from <= then and (memory.valid_until is None or then < memory.valid_until)
