"""The log leaves out what the state already holds: a known vector, and the rest of a curve.

Processors decide whole events, `abridged` shortens them as they are sealed, and `in_full` gives
them back to the fold and to whoever reads the log through memreel. What an event leans on is among
its causes or has been erased, in which case it names no row and stays short.
"""

from datetime import datetime
from typing import Any, cast

from memreel.events.anchor import Anchor, AnchorChange
from memreel.events.base import Payload
from memreel.events.envelope import Draft, Event
from memreel.events.forming import MemoryFormed
from memreel.events.sleep import DecayTicked, MemoriesMerged
from memreel.events.use import MemoriesReinforced
from memreel.projections.state import State

_ABRIDGED = frozenset({MemoryFormed, MemoriesMerged, MemoriesReinforced, DecayTicked})


def abridged(state: State, draft: Draft) -> Payload:
    """No draft before it in its commit may have changed the curves or the vectors that it names."""
    match data := draft.data:
        case MemoryFormed():
            if any(turn.vector == data.vector for turn in state.known_turns(data.turns[:1])):
                return _with(data, vector=b"")
        case MemoriesMerged():
            for source in state.known_memories(data.sources):
                if source.vector == data.vector:
                    return _with(data, vector=b"", vector_of=source.id)
        case MemoriesReinforced():
            moves = ((m, data.anchors[m.id]) for m in state.known_memories(data.anchors))
            strengths = {
                memory.id: new.strength
                for memory, new in moves
                if new == _recalled(memory.anchor, new.strength, draft.at)
            }
            anchors = _less(data.anchors, strengths)
            return _with(data, anchors=anchors, strengths=data.strengths | strengths)
        case DecayTicked():
            known = state.known_memories(data.anchors)
            changes = {m.id: _change(m.anchor, data.anchors[m.id]) for m in known}
            return _with(data, anchors=_less(data.anchors, changes), changes=data.changes | changes)
    return data


def is_abridged(data: Payload | None) -> bool:
    match data:
        case MemoryFormed() | MemoriesMerged():
            return not data.vector
        case MemoriesReinforced():
            return bool(data.strengths)
        case DecayTicked():
            return bool(data.changes)
    return False


def in_full(state: State, event: Event[Payload]) -> Event[Payload]:
    """`state` is as it was just before the event."""
    data = data_in_full(state, event)
    return event if data is event.data else event.model_copy(update={"data": data})


def data_in_full(state: State, event: Event[Payload]) -> Payload | None:
    if type(data := event.data) not in _ABRIDGED:
        return data
    match data:
        case MemoryFormed(vector=b"") if turns := state.known_turns(data.turns[:1]):
            data = _with(data, vector=turns[0].vector)
        case MemoriesMerged(vector_of=str(key)) if source := state.memories.get(key):
            data = _with(data, vector=source.vector, vector_of=None)
        case MemoriesReinforced() if known := state.known_memories(data.strengths):
            whole = {m.id: _recalled(m.anchor, data.strengths[m.id], event.at) for m in known}
            data = _with(data, anchors=data.anchors | whole, strengths=_less(data.strengths, whole))
        case DecayTicked() if known := state.known_memories(data.changes):
            whole = {m.id: Anchor(**vars(m.anchor) | data.changes[m.id]) for m in known}
            data = _with(data, anchors=data.anchors | whole, changes=_less(data.changes, whole))
    return data


def _recalled(anchor: Anchor, strength: float, at: datetime) -> Anchor:
    return Anchor(**vars(anchor) | {"strength": strength, "at": max(at, anchor.at), "due": at})


def _change(old: Anchor, new: Anchor) -> AnchorChange:
    return cast(AnchorChange, {k: v for k, v in vars(new).items() if v != getattr(old, k)})


def _less(entries: dict[str, Any], taken: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in entries.items() if key not in taken}


def _with(data: Payload, **changes: Any) -> Payload:
    return data.model_copy(update=changes)
