"""Erasure: which events must lose their data."""

from collections.abc import Iterator
from datetime import datetime

from memreel.errors import InvalidInput
from memreel.events.base import Content, Payload
from memreel.events.commands import Erase
from memreel.events.envelope import Draft, Event
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased, SleepRequested
from memreel.events.sleep import ConflictDecided, MergeRejected
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors.survivors import Survivors, to_review
from memreel.projections.ledger import turn_hash
from memreel.projections.stream import Stream

SEQS_PER_EVENT = 1_000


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
            review=() if whole_user else tuple(dict.fromkeys(to_review(events))),
            whole_user=whole_user,
        )
        drafts.append(Draft(erased, at))
    if whole_user:
        return drafts
    state = stream.state
    drafts += Survivors(state, {event.seq for event in doomed}, erase.id, at).mended(doomed)
    if state.clock and any(to_review(doomed)):  # a sleep in which no time passes
        drafts.append(Draft(SleepRequested(command=f"{erase.id}:review"), state.clock))
    return drafts


def _downstream(stream: Stream, turn_id: str | None) -> Iterator[Event[Payload]]:
    """The turn, all content that it caused, and every logged query: any may repeat it.

    Format 1 spared some events that are content now, so what an earlier erasure caused goes too.
    """
    tainted: set[int] = set()
    blank: set[int] = set()
    queries = []
    for event in stream.history():
        match event.data:
            case None:
                blank.add(event.seq)
            case ConflictDecided() | MergeRejected() if not blank.isdisjoint(event.causes):
                yield event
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
