"""Edits, rewinds and erasures, as their sender sees them: check, send, wait, and say what changed.

The writer checks again, as it must. Checking here first gives an error that says what exists.
"""

from typing import Any, TypeVar

from memreel.audit.changes import Diff, diff
from memreel.errors import InvalidInput, NotFound
from memreel.events import codec
from memreel.events.base import Frozen
from memreel.events.checks import Point, checked
from memreel.events.commands import Command, Correct, Edit, Erase, Flush, Forget, Rewind
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased
from memreel.events.use import MemoryForgotten
from memreel.events.vectors import pack
from memreel.processors.pipeline import require_comparable, require_same_embedder
from memreel.projections.ledger import turn_hash
from memreel.runtime.node import Node, listing, no_such_memory
from memreel.search.results import Remembered, remembered

C = TypeVar("C", bound=Command)


class Erasure(Frozen):
    """How much was destroyed."""

    turns: int
    events: int


def command(kind: type[C], user_id: str, **fields: Any) -> C:
    with checked():
        return kind.model_validate({"user_id": user_id, **fields})  # type: ignore[return-value]


def correct(node: Node, user_id: str, memory_id: str, text: str) -> Remembered:
    correction = command(Correct, user_id, memory_id=memory_id, text=text, vector=b"")
    with node.hold(user_id) as stream:
        require_same_embedder(state := stream.state, node.settings)
    vector = pack(node.models.embedder.embed([correction.text])[0])
    require_comparable(state, node.models.embedder.revision, [vector])
    return edit(node, correction.model_copy(update={"vector": vector}))


def edit(node: Node, change: Edit) -> Remembered:
    _send(node, change)
    with node.hold(change.user_id) as stream:
        if memory := stream.state.memories.get(change.memory_id):
            return remembered(memory, stream.state)
        raise no_such_memory(stream.state, change.memory_id)


def forget(node: Node, change: Forget) -> list[str]:
    stored = node.stored_id(change.user_id, change.memory_id)
    change = change.model_copy(update={"memory_id": stored})
    [record] = node.log.journal.get(change.user_id, [_send(node, change)])
    forgotten = codec.decode(record).data
    assert isinstance(forgotten, MemoryForgotten)
    return [*filter(None, [forgotten.memory_id]), *forgotten.also]


def rewind(node: Node, user_id: str, to: Point, *, dry_run: bool) -> Diff:
    if dry_run:
        return diff(node, user_id, node.seq_at(user_id), to)
    node.drain(user_id, forming=False)
    order = command(Rewind, user_id, to=node.seq_at(user_id, to))
    [outcome] = node.carry_out([order], forming=False)
    return diff(node, user_id, outcome.seq - 1, order.to)


def erase(node: Node, user_id: str, turn_id: str | None) -> Erasure:
    order = command(Erase, user_id, turn_id=turn_id)
    if order.turn_id:
        order = order.model_copy(update={"turn_id": node.stored_id(user_id, order.turn_id)})
    node.drain(user_id, forming=False)
    before = node.seq_at(user_id)
    if order.turn_id:
        _require_turn(node, user_id, order.turn_id)
    node.carry_out([order], forming=False)
    node.catalog.scrub()
    with node.hold(user_id) as stream:
        events = (codec.decode(record).data for record in stream.records(before))
        parts = [e for e in events if isinstance(e, Erased) and e.command == order.id]
        reopened = bool(stream.state.buffers["segmented"] or stream.ledger.requests)
    if reopened:  # what drew on the turn is formed again, and what it had ended is judged again
        node.carry_out([Flush(user_id=user_id)], forming=True)
    return Erasure(
        turns=sum(len(part.turn_hashes) for part in parts),
        events=sum(len(part.seqs) for part in parts),
    )


def _send(node: Node, change: Edit) -> int:
    """The seq of the event that carried it out."""
    node.drain(change.user_id, forming=False)
    node.require_user(change.user_id)
    with node.hold(change.user_id) as stream:
        state = stream.state
        if change.memory_id not in state.memories:
            if not state.turn(change.memory_id):
                raise no_such_memory(state, change.memory_id)
            if not isinstance(change, Forget):
                raise InvalidInput(f"{change.memory_id!r} is a turn; `why` lists its memories")
    [outcome] = node.carry_out([change], forming=False)
    return outcome.seq


def _require_turn(node: Node, user_id: str, turn_id: str) -> None:
    with node.hold(user_id) as stream:
        if stream.state.turn(turn_id) or turn_hash(user_id, turn_id) in stream.ledger.erased_turns:
            return
        logged = [e.data.id for e in stream.history() if isinstance(e.data, TurnRecorded)]
    if turn_id not in logged:
        latest = listing("turns", logged[::-1], most=5)
        raise NotFound(f"user {user_id!r} has no turn {turn_id!r}; {latest}")
