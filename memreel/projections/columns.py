"""Rows as plain columns: what DuckDB stores, a diff compares and a fingerprint hashes."""

from collections.abc import Iterator
from typing import Any

from pydantic_core import to_json

from memreel.events.base import Usage
from memreel.events.reading import Reading
from memreel.projections.rows import MemoryRow, SegmentRow, TurnRow
from memreel.projections.state import State
from memreel.projections.stream import Stream

Columns = dict[str, Any]


def rows_since(state: State, seq: int = 0) -> Iterator[tuple[str, Columns]]:
    """Each row that events after `seq` touched, with its table. Its key is its own `seq`."""
    for turn in state.turns.since(seq):
        yield "turns", _turn(turn)
    for segment in state.segments.since(seq):
        yield "segments", _segment(segment, state)
    for memory in state.memories.since(seq):
        yield "memories", _memory(memory)
    for conflict in state.conflicts.since(seq):
        yield "conflicts", conflict._asdict()
    for recall in state.recalls.since(seq):
        yield "recalls", recall._asdict()


def user_row(stream: Stream) -> Columns:
    ledger, usage = stream.ledger, sum(stream.ledger.usage.values(), Usage())
    return {
        "seq": ledger.seq,
        "hash": ledger.hash,
        "recorded_at": ledger.recorded_at,
        "pending_turns": stream.state.unsummarised,
        "open_requests": len(ledger.requests),
        "unslept": bool(ledger.unslept_turn_at or ledger.failed),
        "rejected_inputs": ledger.rejected,
        "failed_steps": ledger.failures,
        "last_problem": ledger.last_problem,
        "llm_calls": usage.calls,
        "prompt_tokens": usage.prompt_tokens,
        "completion_tokens": usage.completion_tokens,
    }


def _turn(turn: TurnRow) -> Columns:
    return {
        "seq": turn.seq,
        "id": turn.id,
        "session_id": turn.session_id,
        "role": turn.role,
        "speaker": turn.speaker,
        "said_at": turn.at,
        "utc_offset_minutes": turn.utc_offset_minutes,
        "content": turn.content,
        "compressed": None if turn.kept is None else turn.compressed,
        "metadata": _json(turn.metadata),
        "stage": turn.stage,
        "segment": turn.segment,
        "forgotten": turn.forgotten,
        "scope": turn.scope,
        "expired": turn.expired,
    }


def _segment(segment: SegmentRow, state: State) -> Columns:
    return {
        "seq": segment.seq,
        "topic": segment.topic,
        "turn_ids": [state.turns[seq].id for seq in segment.turns],
        "reason": segment.reason,
    }


def _memory(memory: MemoryRow) -> Columns:
    return {
        "seq": memory.seq,
        "id": memory.id,
        "text": memory.text,
        "topic": memory.topic,
        "speaker": memory.speaker,
        "role": memory.role,
        "session_id": memory.session_id,
        "metadata": _json(memory.metadata),
        "turn_ids": memory.turn_ids,
        "said_at": memory.at,
        "valid_from": memory.valid_from,
        "valid_until": memory.valid_until,
        "status": memory.status,
        "layer": memory.layer,
        "pinned": memory.pinned,
        "superseded_by": memory.superseded_by,
        "merged_into": memory.merged_into,
        "sources": memory.sources,
        "kept_apart_from": memory.apart,
        "awaits": memory.awaits,
        "recalled_at": memory.accesses,
        "salience": memory.salience,
        "importance": memory.anchor.importance,
        "anchor_strength": memory.anchor.strength,
        "anchored_at": memory.anchor.at,
        "decay_rate": memory.anchor.rate,
        "decay_shape": memory.anchor.shape,
        "linked_to": memory.linked_to,
        "scope": memory.scope,
        **(vars(memory.reading) if memory.reading else dict.fromkeys(Reading.model_fields)),
    }


def _json(metadata: Columns) -> str:
    # Not orjson, which refuses the integers beyond 64 bits that JSON allows.
    return to_json(metadata).decode() if metadata else "{}"
