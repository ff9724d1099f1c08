"""A user's memories, as a list."""

from datetime import datetime
from typing import get_args

from memreel.errors import InvalidInput
from memreel.events.base import Status
from memreel.events.checks import Point, When, moment_of
from memreel.projections.rows import MemoryRow
from memreel.runtime.node import Node
from memreel.search.results import Remembered, remembered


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
