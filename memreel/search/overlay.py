"""Reading your own writes: turns that the worker has not recorded or embedded yet."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice

from memreel.events.turn import Turn
from memreel.projections.index import Index
from memreel.projections.rows import TurnRow
from memreel.projections.state import State
from memreel.text.echo import without_echo

EMBEDDED_BY_A_SEARCH = 16
"""The newest turns without a vector get one on the spot. Older ones are found by keyword."""


def overlay(state: State, unrecorded: Sequence[Turn], now: datetime) -> list[Index]:
    """An index of the inbox's turns, as if they had been recorded next; none if it has none."""
    ahead = State(state.user_id, seq=state.seq)
    for turn in unrecorded:
        if turn.id not in state.turn_seqs and turn.id not in ahead.turn_seqs:
            ahead.seq += 1
            ahead.put_turn(_row(turn, ahead.seq, now))
    if not ahead.turns:
        return []
    index = Index(ahead)
    index.catch_up()
    return [index]


def unembedded(state: State, unrecorded: Sequence[Turn]) -> list[str]:
    """The texts of the newest turns that have no vector."""
    recorded = islice(reversed(state.buffers["recorded"]), EMBEDDED_BY_A_SEARCH)
    texts = [turn.content for turn in unrecorded[::-1]]
    texts += [state.turns[seq].content for seq in recorded]
    return [without_echo(text) for text in texts[:EMBEDDED_BY_A_SEARCH]]


def _row(turn: Turn, seq: int, now: datetime) -> TurnRow:
    at = turn.at or now
    return TurnRow(
        seq=seq,
        id=turn.id or "",
        role=turn.role,
        name=turn.name,
        content=turn.content,
        at=at.astimezone(UTC),
        utc_offset_minutes=(at.utcoffset() or timedelta()) // timedelta(minutes=1),
        session_id=turn.session_id,
        metadata=turn.metadata,
        scope=turn.scope,
    )
