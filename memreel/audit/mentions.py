"""What an event says about which memories and turns."""

from collections.abc import Iterable

from memreel.events import forming, sleep, use
from memreel.events.anchor import Anchor
from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.events.intake import TurnRecorded

_ONE = ("memory_id", "part_id", "older", "newer")
_MANY = ("memory_ids", "readings", "sources", "also", "released", "dissolved", "review")
_CURVES = ("anchors", "strengths", "changes")


def memories_in(data: Payload | None) -> set[str]:
    if isinstance(data, use.MemoriesRecalled):
        return {hit.id for hit in data.hits if hit.kind == "memory" and not hit.user_id}
    fields = vars(data) if data else {}
    many = (memory_id for name in _MANY + _CURVES for memory_id in fields.get(name, ()))
    return {*filter(None, map(fields.get, _ONE)), *many}


def turns_in(event: Event[Payload]) -> Iterable[int]:
    """The turns that the event moved a stage on."""
    match event.data:
        case TurnRecorded():
            return [event.seq]
        case forming.TurnCompressed(turn=turn):
            return [turn]
        case forming.SegmentClosed(turns=turns) | forming.SummaryWritten(turns=turns):
            return turns
    return []


def anchor_in(data: Payload | None, memory_id: str) -> Anchor | None:
    """The curve that the event gave this memory."""
    match data:
        case sleep.DecayTicked() | use.MemoriesReinforced():
            return data.anchors.get(memory_id)
        case sleep.ConflictDecided() if data.older == memory_id:
            return data.anchor
        case (
            forming.MemoryFormed()
            | sleep.MemoriesMerged()
            | use.MemoryCorrected()
            | use.MemoryRestored()
        ) if data.memory_id == memory_id:
            return data.anchor
    return None


def evidence_in(data: Payload | None) -> dict[str, float]:
    """The scores behind a decision."""
    match data:
        case sleep.ConflictDecided() | sleep.MemoriesMerged() | sleep.MergeRejected():
            return data.evidence
        case forming.MemoryFormed():
            return {"salience": data.salience}
        case forming.SegmentClosed():
            last = {"attention": data.attention[-1:], "similarity": data.similarity[-1:]}
            return {name: s for name, scores in last.items() for s in scores if s is not None}
        case sleep.LayerChanged():
            return {"importance": data.importance}
        case sleep.MemoryFaded():
            return {"strength": data.strength}
    return {}
