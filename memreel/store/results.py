"""What `Memory` answers with, beyond search and audit."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime

from pydantic import JsonValue

from memreel.events.base import Frozen, Layer, Payload, Role, Status, Usage
from memreel.events.envelope import Event
from memreel.events.forming import MemoryFormed, SummaryWritten
from memreel.events.operation import StepFailed
from memreel.events.sleep import (
    ConflictDecided,
    LayerChanged,
    MemoriesMerged,
    MemoriesReviewed,
    MemoryFaded,
    MergeRejected,
)
from memreel.processors.decay import strength
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.stream import Stream


class Remembered(Frozen):
    """One memory."""

    id: str
    text: str
    turn_ids: tuple[str, ...]
    status: Status
    layer: Layer
    strength: float
    at: datetime
    speaker: str
    role: Role
    topic: str
    session_id: str | None
    metadata: dict[str, JsonValue]
    pinned: bool
    salience: float
    importance: float
    valid_from: datetime
    valid_until: datetime | None
    superseded_by: str | None
    merged_into: str | None
    sources: tuple[str, ...]


def remembered(memory: MemoryRow, state: State, now: datetime | None = None) -> Remembered:
    """Strength is read at `now`, or else at the last sleep, so that a listing is repeatable."""
    moment = max(now or state.clock or memory.anchor.at, memory.anchor.at)
    return Remembered(
        **memory._asdict(),
        strength=round(strength(memory.anchor, moment), 4),
        importance=memory.anchor.importance,
    )


class Report(Frozen):
    """What a flush or a sleep changed."""

    users: int = 0
    formed: int = 0
    superseded: int = 0
    merged: int = 0
    """Memories that went into another as its duplicate or as part of it."""
    fused: int = 0
    """Memories that went into a fusion."""
    fusions_refused: int = 0
    promoted: int = 0
    demoted: int = 0
    faded: int = 0
    failures: tuple[str, ...] = ()
    """Failed model calls that a retry or a fallback made up for."""
    usage: Usage = Usage()


def report(events: Iterable[Event[Payload]], *, users: int) -> Report:
    counts, failures, usage = Counter(users=users), [], Usage()
    for event in events:
        match data := event.data:
            case MemoryFormed():
                counts["formed"] += 1
            case ConflictDecided(superseded=True):
                counts["superseded"] += 1
            case MemoriesMerged():
                counts["fused" if data.kind == "fusion" else "merged"] += len(data.sources)
            case MergeRejected():
                counts["fusions_refused"] += 1
            case LayerChanged():
                counts["promoted" if data.layer == "long" else "demoted"] += 1
            case MemoryFaded():
                counts["faded"] += 1
            case StepFailed():
                failures.append(f"{data.step}: {data.reason}")
        if isinstance(data, SummaryWritten | MemoriesReviewed | StepFailed):
            usage += data.usage
    return Report(**counts, failures=tuple(failures), usage=usage)


class Stats(Frozen):
    """What was said, what is kept of it, and what that cost."""

    users: int
    events: int
    turns: int
    memories: dict[Status, int]
    tokens_before_compression: int
    tokens_after_compression: int
    characters_said: int
    characters_working: int
    """Of the active and superseded memories: what a search without `deep` goes through."""
    usage: dict[str, Usage]
    """LLM calls and tokens, by stage."""


def stats(streams: Iterable[Stream]) -> Stats:
    totals: Counter[str] = Counter()
    statuses: Counter[Status] = Counter()
    usage: dict[str, Usage] = {}
    for stream in streams:
        ledger, turns, memories = stream.ledger, stream.state.turns, stream.state.memories.values()
        statuses.update(memory.status for memory in memories)
        totals.update(
            users=1,
            events=ledger.seq,
            turns=len(turns),
            tokens_before_compression=ledger.tokens_before_compression,
            tokens_after_compression=ledger.tokens_after_compression,
            characters_said=sum(len(turn.content) for turn in turns.values()),
            characters_working=sum(
                len(m.text) for m in memories if m.status in ("active", "superseded")
            ),
        )
        usage |= {stage: usage.get(stage, Usage()) + cost for stage, cost in ledger.usage.items()}
    return Stats.model_validate(
        {name: totals[name] for name in Stats.model_fields} | {"memories": statuses, "usage": usage}
    )


class Health(Frozen):
    """How far behind the store is, and what has gone wrong."""

    lag: int
    """Records waiting in the inbox."""
    held: int
    """Records set aside because their user's stream is damaged."""
    users: int
    events: int
    pending_turns: int
    """Recorded and searchable, but not yet summarised."""
    open_requests: int
    rejected_inputs: int
    failed_steps: int
    problems: dict[str, str]
    """The latest rejection, failure or damage, for the users who most recently had one."""
    usage: Usage
    step_runs: dict[str, int]
    """By stage, in this process."""
    step_seconds: dict[str, float]
