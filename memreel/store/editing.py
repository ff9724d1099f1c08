"""Edits and rewinds, as their sender sees them: check, send, wait, and say what changed.

The writer checks again, as it must. Checking here first gives an error that says what exists.
"""

from typing import Any, TypeVar

from memreel.audit.changes import Diff, diff
from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.checks import Point, checked
from memreel.events.commands import Command, Correct, Edit, Forget, Rewind
from memreel.events.use import MemoryForgotten
from memreel.events.vectors import pack
from memreel.processors.pipeline import require_comparable, require_same_embedder
from memreel.processors.redaction import Redactor
from memreel.runtime.node import Node, no_such_memory
from memreel.search.results import Remembered, remembered

C = TypeVar("C", bound=Command)


def command(kind: type[C], user_id: str, **fields: Any) -> C:
    with checked():
        return kind.model_validate({"user_id": user_id, **fields})  # type: ignore[return-value]


def correct(node: Node, user_id: str, memory_id: str, text: str) -> Remembered:
    given = command(Correct, user_id, memory_id=memory_id, text=text, vector=b"")
    correction = Redactor(node.settings.privacy).clean(given)
    with node.hold(user_id) as stream:
        require_same_embedder(state := stream.state, node.settings)
    embedder = node.models.matching([state.vectors]).embedder
    vector = pack(embedder.embed([correction.text])[0])
    require_comparable(state, embedder.revision, [vector])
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
    node.rights.require_scope(user_id, None)
    node.drain(user_id, forming=False)
    order = command(Rewind, user_id, to=node.seq_at(user_id, to))
    [outcome] = node.carry_out([order], forming=False)
    return diff(node, user_id, outcome.seq - 1, order.to)


def _send(node: Node, change: Edit) -> int:
    """The seq of the event that carried it out."""
    node.drain(change.user_id, forming=False)
    node.require_user(change.user_id)
    with node.hold(change.user_id) as stream:
        state = stream.state
        if not (row := state.memories.get(change.memory_id) or state.turn(change.memory_id)):
            raise no_such_memory(state, change.memory_id)
        if change.memory_id not in state.memories and not isinstance(change, Forget):
            raise InvalidInput(f"{change.memory_id!r} is a turn; `why` lists its memories")
    node.rights.require_scope(change.user_id, row.scope)
    [outcome] = node.carry_out([change], forming=False)
    return outcome.seq
