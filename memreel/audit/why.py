"""Why a memory is there, or gone: the events behind it, as a tree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from memreel.audit.mentions import anchor_in, evidence_in, memories_in, turns_in
from memreel.audit.wording import count, describe, quote, read_as
from memreel.events import forming, sleep, use
from memreel.events.anchor import Anchor
from memreel.events.base import Frozen, Payload, Role, Span
from memreel.events.checks import Point, label_of
from memreel.events.envelope import Event
from memreel.events.intake import TurnRecorded
from memreel.processors.decay import strength
from memreel.projections.ledger import turn_hash
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.stream import Stream
from memreel.runtime.node import Node, no_such_memory
from memreel.search.results import Remembered, remembered

MAX_DEPTH = 8
"""Merges below this are skipped for their first sources: a daily "hello" would nest for years."""
CURVE_POINTS = 80

_STAGES = (forming.SummaryWritten, forming.SegmentClosed, forming.TurnCompressed, TurnRecorded)


class Reason(Frozen):
    """One event, and the events behind it."""

    seq: int
    type: str
    at: datetime
    summary: str
    by: str | None = None
    evidence: dict[str, float] = {}
    because: tuple["Reason", ...] = ()

    @property
    def grounds(self) -> str:
        """Who decided, and on what scores."""
        scores = (f"{name} {value:.3g}" for name, value in self.evidence.items())
        return ", ".join([*([f"by {self.by}"] if self.by else []), *scores])


class Source(Frozen):
    """A turn as it was said. `kept` are the spans that compression kept, if it ran."""

    id: str
    speaker: str
    role: Role
    at: datetime
    content: str
    kept: tuple[Span, ...] | None


class Why(Frozen):
    id: str
    verdict: str
    """In a sentence: how it stands, and since which event."""
    memory: Remembered | None = None
    """None for a turn, and for what was erased."""
    reasons: tuple[Reason, ...] = ()
    """What happened to it, latest first. The last one made it."""
    sources: tuple[Source, ...] = ()
    curve: tuple[tuple[datetime, float], ...] = ()
    """Its strength over time, up to the last sleep."""

    def __str__(self) -> str:
        text = f" {quote(self.memory.text)}" if self.memory else ""
        read = [read_as(self.memory.reading)] if self.memory and self.memory.reading else []
        return "\n".join([f"{self.id}{text}", self.verdict, *read, *_lines(self.reasons, "")])


def _lines(reasons: Sequence[Reason], indent: str) -> Iterator[str]:
    for reason in reasons:
        branch, trunk = ("└─ ", "   ") if reason is reasons[-1] else ("├─ ", "│  ")
        grounds = f" [{reason.grounds}]" if reason.grounds else ""
        yield f"{indent}{branch}#{reason.seq} {reason.at:%Y-%m-%d} {reason.summary}{grounds}"
        yield from _lines(reason.because, indent + trunk)


def explain(node: Node, user_ids: Sequence[str], subject: str, as_of: Point | None) -> Why:
    subject = node.stored_id(user_ids[0], label_of(subject, "memory_id"))
    user_id, as_of = node.holder(user_ids, subject, as_of)
    stream = node.past(user_id, as_of)
    if why := _Trace(stream).of(subject):
        return why
    for rewound_at, _ in reversed(stream.ledger.rewinds):
        if why := _Trace(node.streams.fresh(user_id, rewound_at - 1)).of(subject):
            verdict = f"It was taken back by the rewind at #{rewound_at}. Until then: {why.verdict}"
            return why.model_copy(update={"verdict": verdict})
    # An erased memory leaves nothing but its id, in the events that hold no text.
    named = (subject in memories_in(event.data) for event in stream.history())
    is_walled = node.rights.readable(user_id)  # then so does one of another scope
    if not is_walled and (turn_hash(user_id, subject) in stream.ledger.erased_turns or any(named)):
        return Why(id=subject, verdict="It was erased, with all that it said.")
    raise no_such_memory(stream.state, subject)


class _Trace:
    """The events in force, filed under the memories and the turns that they name."""

    def __init__(self, stream: Stream) -> None:
        self._state = stream.state
        self._about: dict[str | int, list[Event[Payload]]] = defaultdict(list)
        for event in stream.in_force():
            keys: list[str | int] = [*memories_in(event.data), *turns_in(event)]
            for key in keys:
                self._about[key].append(event)

    def of(self, subject: str) -> Why | None:
        if memory := self._state.memories.get(subject):
            return Why(
                id=subject,
                verdict=self._verdict(memory),
                memory=remembered(memory, self._state),
                reasons=self._life(memory, depth=0),
                sources=tuple(_source(self._state.turns[seq]) for seq in memory.turns),
                curve=tuple(self._curve(memory)),
            )
        if turn := self._state.turn(subject):
            return Why(
                id=subject,
                verdict=self._fate(turn),
                reasons=(self._forming([turn.seq])[0],),
                sources=(_source(turn),),
            )
        return None

    def _verdict(self, memory: MemoryRow) -> str:
        match memory.status:
            case "active":
                links = self._state.known_memories(memory.linked_to)
                return " ".join(
                    [
                        "It is active, and pinned." if memory.pinned else "It is active.",
                        *(f"{new.id} probably updates it: {quote(new.text)}" for new in links),
                    ]
                )
            case "superseded":
                successor = self._state.memories[memory.superseded_by or ""]
                return f"It was superseded by {successor.id}: {quote(successor.text)}"
            case "merged":
                return f"It was merged into {memory.merged_into}."
            case "faded":
                return "It has faded. A deep search finds it, and recalling it brings it back."
            case "forgotten":
                return "It was forgotten on request, or with a merge that was undone."

    def _fate(self, turn: TurnRow) -> str:
        if turn.forgotten:
            return "This turn was forgotten on request."
        if made := [self._state.memories[key] for key in turn.memory_ids]:
            listed = ", ".join(f"{memory.id} ({memory.status})" for memory in made)
            return f"This turn made {count(made, 'memory')}: {listed}."
        if turn.stage != "summarised":
            return "This turn has not been summarised yet. A search finds it verbatim."
        return "Nothing in this turn was worth a memory. A deep search finds it."

    def _life(self, memory: MemoryRow, depth: int) -> tuple[Reason, ...]:
        reasons = []
        for event in reversed(self._about[memory.id]):
            match data := event.data:
                case _ if event.seq == memory.seq:
                    reasons.append(_reason(event, *self._origin(event, memory, depth)))
                case sleep.DecayTicked() | sleep.MemoriesReviewed() | use.MemoriesReinforced():
                    pass  # routine; the curve shows them
                case forming.MemoriesRead():
                    pass  # the memory shows its reading
                case sleep.MemoriesMerged() | use.MemoriesRecalled() if depth:
                    pass
                case sleep.ConflictDecided():
                    other = data.older if data.newer == memory.id else data.newer
                    made = self._made(other)
                    reasons.append(_reason(event, *([_reason(made)] if made else [])))
                case _:
                    reasons.append(_reason(event))
        return tuple(reasons)

    def _origin(self, event: Event[Payload], memory: MemoryRow, depth: int) -> list[Reason]:
        match event.data:
            case sleep.MemoriesMerged():
                sources = memory.sources if depth < MAX_DEPTH else self._first_sources(memory)
                rows = (self._state.memories[source] for source in sources)
                return [reason for row in rows for reason in self._life(row, depth + 1)]
            case sleep.MemorySplit(memory_id=whole) if made := self._made(whole):
                return [_reason(made, *self._origin(made, self._state.memories[whole], depth + 1))]
        return self._forming(memory.turns, before=event.seq)

    def _first_sources(self, memory: MemoryRow) -> Iterator[str]:
        pending = list(memory.sources)
        while pending:
            source = self._state.memories[pending.pop()]
            pending += source.sources
            if not source.sources:
                yield source.id

    def _made(self, memory_id: str) -> Event[Payload] | None:
        memory = self._state.memories.get(memory_id)
        return next((e for e in self._about[memory_id] if memory and e.seq == memory.seq), None)

    def _forming(self, turns: Sequence[int], before: int | None = None) -> list[Reason]:
        """Summary, segment, compression, turn: each once, over the turns that it covers."""
        paths = []
        for seq in turns:
            earlier = (e for e in self._about[seq] if before is None or e.seq < before)
            latest = {type(event.data): event for event in earlier}
            paths.append([latest[stage] for stage in _STAGES if stage in latest])
        return _grown(paths)

    def _curve(self, memory: MemoryRow) -> Iterator[tuple[datetime, float]]:
        moves: list[tuple[datetime, Anchor]] = []
        for event in self._about[memory.id]:
            if anchor := anchor_in(event.data, memory.id):
                moves.append((max(event.at, moves[-1][0]) if moves else anchor.at, anchor))
        moves = moves or [(memory.anchor.at, memory.anchor)]
        end = max(self._state.clock or memory.at, moves[-1][0])
        step = max((end - moves[0][0]) / CURVE_POINTS, timedelta(minutes=1))
        for (moment, anchor), until in zip(moves, [*(at for at, _ in moves[1:]), end], strict=True):
            while moment < until:
                yield moment, round(strength(anchor, moment), 4)
                moment += step
            yield until, round(strength(anchor, until), 4)


def _grown(paths: list[list[Event[Payload]]]) -> list[Reason]:
    """Paths that begin with the same event share a branch."""
    heads = {path[0].seq: path[0] for path in paths if path}
    return [
        _reason(head, *_grown([path[1:] for path in paths if path and path[0].seq == seq]))
        for seq, head in heads.items()
    ]


def _reason(event: Event[Payload], *because: Reason) -> Reason:
    return Reason(
        seq=event.seq,
        type=event.type,
        at=event.at,
        summary=describe(event),
        by=getattr(event.data, "by", None),
        evidence=evidence_in(event.data),
        because=because,
    )


def _source(turn: TurnRow) -> Source:
    return Source(**turn._asdict(), speaker=turn.speaker)
