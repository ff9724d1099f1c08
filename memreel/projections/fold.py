"""The one fold. Live state, a rebuild, `as_of`, a rewind and a second process all run `apply`.

It copies and compares, and ignores ids that it does not know: their events were erased.
"""

from datetime import datetime
from typing import Any

from memreel.events.anchor import Anchor
from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.events.forming import (
    MemoriesRead,
    MemoryFormed,
    SegmentClosed,
    SummaryWritten,
    TopicNamed,
    TurnCompressed,
    TurnEmbedded,
)
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased, ReviewReopened, SettingsChanged
from memreel.events.sleep import (
    ConflictDecided,
    DecayTicked,
    LayerChanged,
    MemoriesMerged,
    MemoriesReviewed,
    MemoryFaded,
    MemorySplit,
)
from memreel.events.use import (
    MemoriesRecalled,
    MemoriesReinforced,
    MemoryCorrected,
    MemoryForgotten,
    MemoryPinned,
    MemoryRestored,
)
from memreel.projections.rows import ConflictRow, MemoryRow, RecallRow, SegmentRow, TurnRow
from memreel.projections.shorthand import data_in_full
from memreel.projections.state import State

ACCESSES_KEPT = 32
"""FadeMem's `f/(1+f)` and `exp(-n/10)` have both levelled off by then."""
TURNS_KEPT = 64
"""A merge cites its first turn and its latest, or n repeats would cost n². Its sources cite all."""

_ACTIVE: dict[str, Any] = {
    "status": "active",
    "valid_until": None,
    "superseded_by": None,
    "merged_into": None,
}


def apply(state: State, event: Event[Payload]) -> None:
    state.seq = event.seq
    match data := data_in_full(state, event):
        case None if event.type == MemoryFormed.__name__:
            # Erased along with another turn: the turns that survive are formed again.
            state.update_turns(event.causes, stage="segmented")
        case None:
            pass
        case TurnRecorded():
            _record(state, data, event.at)
        case TurnCompressed():
            state.update_turns([data.turn], kept=data.kept)
        case TurnEmbedded():
            state.update_turns([data.turn], vector=data.vector, stage="sensed")
            state.vectors = data.by, len(data.vector)
        case MemoryFormed():
            _form(state, data)
        case MemoriesRead():
            for memory_id, reading in data.readings.items():
                state.update_memories([memory_id], reading=reading)
        case SegmentClosed():
            _close_segment(state, data)
        case TopicNamed():
            _name_topic(state, data.segment, data.topic)
        case SummaryWritten():
            state.update_turns(data.turns, stage="summarised")
        case MemorySplit():
            _split(state, data)
        case ConflictDecided():
            _decide(state, data, event.at)
        case MemoriesMerged():
            _merge(state, data)
        case MemoriesReviewed():
            state.update_memories(
                data.memory_ids, awaits="fusion" if data.stage == "conflicts" else None
            )
        case DecayTicked():
            state.clock = max(event.at, state.clock or event.at)
            for memory_id, anchor in data.anchors.items():
                state.update_memories([memory_id], anchor=anchor)
        case LayerChanged():
            state.update_memories([data.memory_id], layer=data.layer)
        case MemoryFaded():
            state.update_memories([data.memory_id], status="faded")
        case MemoriesRecalled():
            hit_ids = tuple(hit.id for hit in data.hits)
            recall = RecallRow(event.seq, event.at, data.query.text, hit_ids, data.read_seq)
            state.recalls.put(event.seq, recall, event.seq)
        case MemoriesReinforced():
            _reinforce(state, data.anchors, event.at)
        case MemoryCorrected():
            _correct(state, data, event.at)
        case MemoryForgotten():
            _forget(state, data)
        case MemoryPinned():
            _pin(state, data)
        case MemoryRestored():
            _restore(state, data)
        case SettingsChanged():
            state.embedder = data.embedder
        case Erased(whole_user=True):
            state.embedder = state.vectors = state.clock = None
        case Erased(review=memory_ids) | ReviewReopened(memory_ids=memory_ids):
            state.update_memories(memory_ids, awaits="conflicts")


def _record(state: State, data: TurnRecorded, at: datetime) -> None:
    state.put_turn(
        TurnRow(
            seq=state.seq,
            id=data.id,
            role=data.role,
            name=data.name,
            content=data.content,
            at=at,
            utc_offset_minutes=data.utc_offset_minutes,
            session_id=data.session_id,
            metadata=data.metadata,
            scope=data.scope,
            expired=data.expired,
        )
    )


def _close_segment(state: State, data: SegmentClosed) -> None:
    if turns := tuple(turn.seq for turn in state.known_turns(data.turns)):
        state.segments.put(state.seq, SegmentRow(state.seq, turns, data.reason), state.seq)
        state.update_turns(turns, segment=state.seq, stage="segmented")


def _name_topic(state: State, seq: int, topic: str) -> None:
    if segment := state.segments.get(seq):
        state.segments.put(seq, segment._replace(topic=topic), state.seq)
        for turn in state.known_turns(segment.turns):
            own = [m.id for m in state.known_memories(turn.memory_ids) if m.turns[0] == turn.seq]
            state.update_memories(own, topic=topic)


def _form(state: State, data: MemoryFormed) -> None:
    if not (turns := state.known_turns(data.turns)):
        return
    said = turns[0]
    segment = state.segments.get(said.segment or 0)
    _add(
        state,
        MemoryRow(
            id=data.memory_id,
            seq=state.seq,
            text_seq=state.seq,
            text=data.text,
            topic=segment.topic if segment else "",
            speaker=said.speaker,
            role=said.role,
            at=said.at,
            utc_offset_minutes=said.utc_offset_minutes,
            valid_from=said.at,
            session_id=said.session_id,
            metadata=said.metadata,
            scope=said.scope,
            turns=tuple(turn.seq for turn in turns),
            turn_ids=tuple(turn.id for turn in turns),
            salience=data.salience,
            layer=data.layer,
            anchor=data.anchor,
            vector=data.vector,
            pinned=said.pinned,
            reading=data.reading,
        ),
    )


def _add(state: State, memory: MemoryRow) -> None:
    state.put_memory(memory)
    for turn in state.known_turns(memory.turns):
        state.update_turns([turn.seq], memory_ids=(*turn.memory_ids, memory.id))


def _split(state: State, data: MemorySplit) -> None:
    for whole in state.known_memories([data.memory_id]):
        rest = whole._replace(text=data.text, vector=data.vector, text_seq=state.seq, reading=None)
        state.put_memory(rest)
        part = rest._replace(id=data.part_id, text=data.part_text, vector=data.part_vector)
        part = part._replace(seq=state.seq, split_from=whole.id)
        _add(state, part._replace(awaits=None, sources=(), merge_kind=None))


def _decide(state: State, data: ConflictDecided, at: datetime) -> None:
    older, newer = state.memories.get(data.older), state.memories.get(data.newer)
    if not (older and newer):
        return
    conflict = ConflictRow(
        seq=state.seq,
        decided_at=at,
        older=older.id,
        newer=newer.id,
        relation=data.relation,
        superseded=data.superseded,
        rule=data.rule,
        evidence=data.evidence,
        decided_by=data.by,
    )
    state.conflicts.put(state.seq, conflict, state.seq)
    if data.anchor:
        state.update_memories([older.id], anchor=data.anchor)
    if data.linked:
        state.update_memories([older.id], linked_to=(*older.linked_to, newer.id))
    if data.superseded:
        ended = newer.valid_from if newer.valid_from >= older.at else newer.at
        state.update_memories(
            [older.id], status="superseded", valid_until=ended, superseded_by=newer.id
        )


def _merge(state: State, data: MemoriesMerged) -> None:
    sources = sorted(state.known_memories(data.sources), key=lambda source: source.at)
    if len(sources) < len(data.sources):
        return
    turns = state.known_turns(dict.fromkeys(seq for source in sources for seq in source.turns))
    turns = turns[:1] + turns[1:][1 - TURNS_KEPT :]
    merged = sources[-1]._replace(
        **_ACTIVE,
        id=data.memory_id,
        seq=state.seq,
        text_seq=state.seq,
        text=data.text,
        valid_from=min(source.valid_from for source in sources),
        metadata={key: value for source in sources for key, value in source.metadata.items()},
        turns=tuple(turn.seq for turn in turns),
        turn_ids=tuple(turn.id for turn in turns),
        salience=data.salience,
        layer=data.layer,
        anchor=data.anchor,
        vector=data.vector,
        pinned=any(source.pinned for source in sources),
        awaits=None if data.kind == "fusion" else "conflicts",
        accesses=tuple(sorted(at for source in sources for at in source.accesses))[-ACCESSES_KEPT:],
        sources=data.sources,
        reading=next((s.reading for s in reversed(sources) if s.text == data.text), None),
        linked_to=tuple(dict.fromkeys(other for source in sources for other in source.linked_to)),
        merge_kind=data.kind,
        corrected_at=None,
        split_from=None,
        apart=tuple(dict.fromkeys(other for source in sources for other in source.apart)),
    )
    state.update_memories(data.sources, status="merged", merged_into=merged.id, awaits=None)
    state.put_memory(merged)


def _reinforce(state: State, anchors: dict[str, Anchor], at: datetime) -> None:
    for memory in state.known_memories(anchors):
        status = memory.status
        if status == "faded":
            status = "superseded" if memory.valid_until else "active"
        accesses = tuple(sorted((*memory.accesses, at)))[-ACCESSES_KEPT:]
        state.update_memories(
            [memory.id], anchor=anchors[memory.id], accesses=accesses, status=status
        )


def _correct(state: State, data: MemoryCorrected, at: datetime) -> None:
    for memory in state.known_memories([data.memory_id]):
        corrected = memory._replace(
            text=data.text, text_seq=state.seq, vector=data.vector, anchor=data.anchor
        )
        if memory.status == "faded":
            corrected = corrected._replace(status="superseded" if memory.valid_until else "active")
        state.put_memory(
            corrected._replace(awaits="conflicts", corrected_at=at, reading=None, linked_to=())
        )


def _forget(state: State, data: MemoryForgotten) -> None:
    state.update_memories(
        filter(None, [data.memory_id, *data.also]), status="forgotten", pinned=False
    )
    state.update_memories(data.released, **_ACTIVE, awaits="conflicts")
    state.update_turns(data.turns, forgotten=True)
    for turn in state.known_turns(data.turns):
        _name_topic(state, turn.segment or 0, "")  # the label may repeat what was forgotten


def _pin(state: State, data: MemoryPinned) -> None:
    if data.memory_id in state.memories:
        state.update_memories(
            [data.memory_id], pinned=data.pinned, **(_ACTIVE if data.pinned else {})
        )
    else:
        state.update_turns(data.turns, pinned=data.pinned)


def _restore(state: State, data: MemoryRestored) -> None:
    state.update_memories(data.dissolved, status="forgotten", pinned=False)
    state.update_memories(data.released, **_ACTIVE, awaits="conflicts")
    for memory in state.known_memories([data.memory_id]):
        apart = tuple(dict.fromkeys((*memory.apart, *data.apart)))
        state.update_memories([memory.id], **_ACTIVE, anchor=data.anchor, apart=apart, linked_to=())
        for turn in state.known_turns(memory.turns):
            others = state.known_memories(turn.memory_ids)
            if turn.forgotten and all(other.status != "forgotten" for other in others):
                state.put_turn(turn._replace(forgotten=False))
