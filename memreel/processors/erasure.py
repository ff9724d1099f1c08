"""Erasure: which events must lose their data."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from memreel.errors import InvalidInput
from memreel.events.base import Content, Payload
from memreel.events.commands import Erase, EraseSelected
from memreel.events.envelope import Draft, Event
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased, SleepRequested
from memreel.events.sleep import ConflictDecided, MergeRejected
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors.survivors import Survivors, to_review
from memreel.projections.ledger import turn_hash
from memreel.projections.stream import Stream

SEQS_PER_EVENT = 1_000

Events = Sequence[Event[Payload]]


def decide(stream: Stream, erase: Erase | EraseSelected, at: datetime) -> list[Draft]:
    """It goes by the whole log, not the state: a rewound turn is still on disk."""
    history = list(stream.history())
    if isinstance(erase, EraseSelected):
        chosen = {event.seq for first, last in erase.runs for event in history[first - 1 : last]}
    elif erase.turn_id is None:
        everything = [event for event in history if isinstance(event.data, Content)]
        return blanking(stream.user_id, everything, erase.id, at, whole_user=True)
    else:
        chosen = turns_named(history, erase.turn_id)
        if not chosen and turn_hash(erase.user_id, erase.turn_id) not in stream.ledger.erased_turns:
            raise InvalidInput("there is no such turn")
    doomed = doomed_with(chosen, history)
    drafts = mending(stream, chosen, doomed, erase.id, at)
    if stream.state.clock and any(to_review(doomed)):  # a sleep in which no time passes
        drafts.append(Draft(SleepRequested(command=review_of(erase.id)), stream.state.clock))
    return drafts


def review_of(erasure_id: str) -> str:
    return f"{erasure_id}:review"


def turns_named(history: Events, turn_id: str) -> set[int]:
    return {e.seq for e in history if isinstance(e.data, TurnRecorded) and e.data.id == turn_id}


def doomed_with(chosen: Collection[int], history: Events) -> list[Event[Payload]]:
    """What is downstream, and every logged query that could see a turn of it: any may repeat it."""
    doomed = list(downstream(chosen, history))
    scopes = {event.data.scope for event in doomed if isinstance(event.data, TurnRecorded)}
    return doomed + [
        event
        for event in (history if scopes else ())
        if isinstance(recall := event.data, MemoriesRecalled) and event.seq not in chosen
        if None in scopes or recall.scopes is None or not scopes.isdisjoint(recall.scopes)
    ]


def downstream(chosen: Collection[int], history: Events) -> Iterator[Event[Payload]]:
    """The chosen events, and all content that they caused.

    Format 1 spared some events that are content now, so what an earlier erasure caused goes too.
    """
    tainted: set[int] = set()
    blank: set[int] = set()
    for event in history:
        match event.data:
            case None:
                blank.add(event.seq)
            case ConflictDecided() | MergeRejected() if not blank.isdisjoint(event.causes):
                yield event
            case Content() if event.seq in chosen or not tainted.isdisjoint(event.causes):
                tainted.add(event.seq)
                yield event


def mending(
    stream: Stream, chosen: Collection[int], doomed: Events, command: str, at: datetime
) -> list[Draft]:
    """The erasure, and what it gives back to the memories that stay."""
    survivors = Survivors(stream.state, {event.seq for event in doomed}, chosen, command, at)
    return [*blanking(stream.user_id, doomed, command, at), *survivors.mended(doomed)]


def blanking(
    user_id: str,
    doomed: Events,
    command: str,
    at: datetime,
    *,
    whole_user: bool = False,
    expiring: Collection[int] = (),
) -> list[Draft]:
    """A turn that is only `expiring` keeps its id, so no hash has to stand for it."""
    drafts = []
    for start in range(0, len(doomed) or 1, SEQS_PER_EVENT):
        events = doomed[start : start + SEQS_PER_EVENT]
        gone = (event.data for event in events if event.seq not in expiring)
        erased = Erased(
            command=command,
            seqs=tuple(event.seq for event in events),
            turn_hashes=tuple(
                turn_hash(user_id, data.id) for data in gone if isinstance(data, TurnRecorded)
            ),
            corrections=tuple(
                e.data.command for e in events if isinstance(e.data, MemoryCorrected)
            ),
            review=() if whole_user else tuple(dict.fromkeys(to_review(events))),
            whole_user=whole_user,
        )
        drafts.append(Draft(erased, at))
    return drafts
