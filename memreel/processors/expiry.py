"""Retention, the last stage of sleep: what is past its age is erased.

Past `max_days` that is an erasure like any other. Past `turn_days` the memories that last keep
their events, and a `TurnExpired` holds what they need of their turns.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from memreel.events import forming, sleep
from memreel.events.base import Payload
from memreel.events.envelope import Draft, Event
from memreel.events.intake import TurnExpired, TurnRecorded
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors import erasure
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.settings.privacy import Privacy

RETENTION = ":retention"
"""Ends the `command` of its erasures, after that of the sleep."""


def plan(stream: Stream, s: Privacy, command: str, now: datetime) -> list[Draft]:
    """Nothing once all that is due has gone."""
    if not may_be_due(stream, s, now):
        return []
    history = list(stream.history())
    if chosen := _said_before(_cutoff(now, s.max_days), history):
        doomed = list(erasure.downstream(chosen, history))
        return erasure.mending(stream, chosen, doomed, command, now)
    return _expiries(stream, history, _cutoff(now, s.turn_days), command, now)


def may_be_due(stream: Stream, s: Privacy, now: datetime) -> bool:
    """By the state, which spares most sleeps a reading of the log. It lacks what was rewound."""
    if not (s.turn_days or s.max_days):
        return False
    state, end = stream.state, _cutoff(now, s.max_days)
    cutoff = max(end, _cutoff(now, s.turn_days))
    if stream.ledger.rewinds or any(recall.asked_at < cutoff for recall in state.recalls.values()):
        return True
    old = [turn for turn in state.turns.values() if turn.at < cutoff]
    if any(turn.at < end or not turn.expired for turn in old):
        return True
    return bool(old) and len(_staying(state, {turn.seq for turn in old})) < len(state.memories)


def _cutoff(now: datetime, days: float | None) -> datetime:
    return now - timedelta(days=days) if days else datetime.min.replace(tzinfo=UTC)


def _said_before(cutoff: datetime, history: erasure.Events) -> set[int]:
    said = (event for event in history if isinstance(event.data, TurnRecorded | MemoriesRecalled))
    return {event.seq for event in said if event.at < cutoff}


def _expiries(
    stream: Stream, history: erasure.Events, cutoff: datetime, command: str, now: datetime
) -> list[Draft]:
    state = stream.state
    # A turn that came during this sleep has yet to be given its memories.
    old = _said_before(cutoff, history).difference(*state.buffers.values())
    staying = _staying(state, old)
    needed = old & {seq for memory in staying.values() for seq in memory.turns}
    leaned_on = {
        event.data.turns[0]
        for event in history
        if isinstance(event.data, forming.MemoryFormed)
        if event.data.memory_id in staying and not event.data.vector
    }
    doomed = [
        event
        for event in erasure.downstream(old, history)
        if not _stays(event, staying, needed, leaned_on)
    ]
    if not doomed:
        return []
    remains = [
        Draft(TurnExpired(**_unsalted(event.data), turn=event.seq), now, (event.seq,))
        for event in doomed
        if event.seq in needed and isinstance(event.data, TurnRecorded)
    ]
    return [*remains, *erasure.blanking(stream.user_id, doomed, command, now, expiring=needed)]


def _unsalted(turn: TurnRecorded) -> dict[str, object]:
    """With the turn's own salt, its digest would confirm a guess at the words."""
    return {name: value for name, value in turn if name != "salt"}


def _staying(state: State, old: set[int]) -> dict[str, MemoryRow]:
    """The memories that last or are young, and those without which they could not be folded."""
    pending = [m for m in state.memories.values() if _lasts(m) or not old.issuperset(m.turns)]
    staying: dict[str, MemoryRow] = {}
    while pending:
        if (memory := pending.pop()).id not in staying:
            staying[memory.id] = memory
            pending += _bound_to(memory, state)
    return staying


def _lasts(memory: MemoryRow) -> bool:
    is_chatter = memory.layer == "short" and memory.reading and memory.reading.category == "chatter"
    is_wanted = memory.pinned or memory.corrected_at or not is_chatter
    return memory.status in ("active", "superseded") and bool(is_wanted)


def _bound_to(memory: MemoryRow, state: State) -> Iterator[MemoryRow]:
    """What it was made from, what ended it, and the other parts if it was split."""
    others = filter(None, (memory.superseded_by, memory.merged_into, memory.split_from))
    yield from state.known_memories((*memory.sources, *others))
    own = state.known_memories(state.turns[memory.turns[0]].memory_ids)
    yield from (part for part in own if part.split_from == memory.id)


def _stays(
    event: Event[Payload], staying: dict[str, MemoryRow], needed: set[int], leaned_on: set[int]
) -> bool:
    match data := event.data:
        case TurnRecorded():
            return data.expired and event.seq in needed
        case TurnExpired():
            return data.turn in needed
        case forming.TurnEmbedded():
            return data.turn in leaned_on
        case forming.MemoriesRead():
            return not staying.keys().isdisjoint(data.readings)
        case sleep.ConflictDecided():
            return data.older in staying and data.newer in staying
        case sleep.MergeRejected():
            return all(source in staying for source in data.sources)
        case (
            forming.MemoryFormed()
            | sleep.MemoriesMerged()
            | sleep.MemorySplit()
            | MemoryCorrected()
        ):
            return data.memory_id in staying
    return False
