"""Erasure: which events must lose their data, and how what was beside them survives."""

from collections.abc import Iterator
from datetime import datetime

from memreel.errors import InvalidInput
from memreel.events.base import Content, Payload
from memreel.events.commands import Erase
from memreel.events.envelope import Draft, Event
from memreel.events.forming import MemoryFormed, SummaryWritten, TopicNamed
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased
from memreel.events.sleep import MemoriesMerged, MemorySplit
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors.topics import topic_of
from memreel.projections.ledger import turn_hash
from memreel.projections.state import State
from memreel.projections.stream import Stream

SEQS_PER_EVENT = 1_000
BY_CORRECTION = "correction"


def decide(stream: Stream, erase: Erase, at: datetime) -> list[Draft]:
    """It goes by the whole log, not the state: a rewound turn is still on disk."""
    whole_user = erase.turn_id is None
    doomed = list(_downstream(stream, erase.turn_id))
    turns = {e.seq: e.data.id for e in doomed if isinstance(e.data, TurnRecorded)}
    if (
        erase.turn_id
        and not turns
        and turn_hash(erase.user_id, erase.turn_id) not in stream.ledger.erased_turns
    ):
        raise InvalidInput("there is no such turn")
    drafts = []
    for start in range(0, len(doomed) or 1, SEQS_PER_EVENT):
        events = doomed[start : start + SEQS_PER_EVENT]
        erased = Erased(
            command=erase.id,
            seqs=tuple(event.seq for event in events),
            turn_hashes=tuple(
                turn_hash(erase.user_id, turns[e.seq]) for e in events if e.seq in turns
            ),
            corrections=tuple(
                e.data.command for e in events if isinstance(e.data, MemoryCorrected)
            ),
            review=() if whole_user else tuple(_unbound(events)),
            whole_user=whole_user,
        )
        drafts.append(Draft(erased, at))
    for event in () if whole_user else doomed:
        drafts += _made_again(stream.state, event, set(turns), at)
    return drafts


def _downstream(stream: Stream, turn_id: str | None) -> Iterator[Event[Payload]]:
    """The turn, all content that it caused, and every logged query: any may repeat it."""
    tainted: set[int] = set()
    queries = []
    for event in stream.history():
        match event.data:
            case MemoriesRecalled():
                queries.append(event)
            case TurnRecorded(id=recorded) if recorded == turn_id:
                tainted.add(event.seq)
                yield event
            case Content() if turn_id is None or not tainted.isdisjoint(event.causes):
                tainted.add(event.seq)
                yield event
    if tainted or turn_id is None:
        yield from queries


def _unbound(events: list[Event[Payload]]) -> Iterator[str]:
    for event in events:
        match event.data:
            case MemoriesMerged(sources=sources):
                yield from sources
            case MemorySplit(memory_id=memory_id):
                yield memory_id


def _made_again(state: State, event: Event[Payload], erased: set[int], at: datetime) -> list[Draft]:
    """What forming the surviving turns again would not bring back: topics and corrections."""
    match event.data:
        case TopicNamed(segment=seq) if seq in state.segments:
            if survivors := tuple(turn for turn in state.segments[seq].turns if turn not in erased):
                topic = topic_of([state.turns[turn] for turn in survivors])
                return [Draft(TopicNamed(segment=seq, topic=topic), at, survivors)]
        case MemoryCorrected(memory_id=memory_id) if memory := state.memories.get(memory_id):
            current = memory.text_seq == event.seq and memory.status != "forgotten"
            if current and erased.isdisjoint(memory.turns):
                formed = MemoryFormed(
                    memory_id=memory.id,
                    text=memory.text,
                    turns=memory.turns,
                    salience=memory.salience,
                    layer=memory.layer,
                    anchor=memory.anchor,
                    vector=memory.vector,
                    by=BY_CORRECTION,
                )
                summary = SummaryWritten(turns=memory.turns, by=BY_CORRECTION)
                return [Draft(data, at, memory.turns) for data in (summary, formed)]
    return []
