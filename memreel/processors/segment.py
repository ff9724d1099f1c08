"""Sensory memory, second half: the buffer is cut where the topic changes."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

import numpy as np

from memreel.events.envelope import Draft
from memreel.events.forming import SegmentClosed, SegmentEnd
from memreel.events.vectors import unpack
from memreel.models import Models
from memreel.models.protocols import Floats
from memreel.processors.boundaries import Signals, by_cohesion, by_intersection
from memreel.processors.compress import opening
from memreel.processors.step import Step
from memreel.projections.rows import TurnRow
from memreel.projections.state import State
from memreel.settings import Settings
from memreel.settings.sensory import Segmentation
from memreel.text.tokens import count_tokens

TURN_TOKENS = range(4, 65)
"""What a turn may count for in the buffer: neither one document nor many blanks can fill it."""
LOOKAHEAD_TURNS = 3
"""A cut this close to the end of a full buffer is decided next time, with more to go on."""


def plan(
    state: State, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    turns, is_full = _waiting(state, settings.segmentation.buffer_tokens, flush_to)
    if not turns or not (is_full or force):
        return None

    def close(rules: Segmentation) -> list[Draft]:
        *ended, latest = _sittings(turns, timedelta(hours=rules.pause_hours))
        ends: list[tuple[list[TurnRow], SegmentEnd]] = [(sitting, "session") for sitting in ended]
        ends.append((latest, "full" if is_full else "flush"))
        using = settings.model_copy(update={"segmentation": rules})
        closed = [one for sitting, end in ends for one in _segments(sitting, end, using, models)]
        # The latest topic may go on, so it stays in the buffer if anything else makes room.
        return closed[:-1] if is_full and len(closed) > 1 else closed

    without_attention = settings.segmentation.model_copy(update={"attention": False})
    return Step("segment", lambda: close(settings.segmentation), lambda: close(without_attention))


def _waiting(state: State, limit_tokens: int, flush_to: int | None) -> tuple[list[TurnRow], bool]:
    """The turns up to the one that fills the buffer, and whether it is full."""
    turns: list[TurnRow] = []
    tokens = 0
    for seq in state.buffers["sensed"]:
        if flush_to is not None and seq > flush_to:
            break
        turns.append(turn := state.turns[seq])
        size = count_tokens(turn.compressed[:1024])
        tokens += min(max(size, TURN_TOKENS[0]), TURN_TOKENS[-1])
        if tokens >= limit_tokens:
            return turns, True
    return turns, False


def _sittings(turns: Sequence[TurnRow], pause: timedelta) -> list[list[TurnRow]]:
    """Runs of one session and scope without a long silence, in the order they ended."""
    sittings: list[list[TurnRow]] = []
    current: dict[tuple[str | None, str | None], list[TurnRow]] = {}
    for turn in turns:
        sitting = current.get(turn.place)
        if sitting is None or abs(turn.at - sitting[-1].at) > pause:
            sitting = current[turn.place] = []
            sittings.append(sitting)
        sitting.append(turn)
    return sorted(sittings, key=lambda sitting: sitting[-1].seq)


def _segments(
    turns: list[TurnRow], end: SegmentEnd, settings: Settings, models: Models
) -> Iterator[Draft]:
    rules = settings.segmentation
    signals, by = _measure(turns, settings, models)
    if rules.rule == "lightmem":
        cuts = by_intersection(signals, rules.threshold)
    else:
        cuts = by_cohesion(signals, rules.cut_cost)
    if end == "full":
        cuts = [cut for cut in cuts if cut <= len(turns) - LOOKAHEAD_TURNS] or cuts
    seen = tuple(turn.seq for turn in turns)
    for start, stop in pairwise([0, *cuts, len(turns)]):
        closed = SegmentClosed(
            turns=seen[start:stop],
            attention=_gap_scores(signals.attention, start, stop, digits=2),
            similarity=_gap_scores(signals.similarity, start, stop, digits=1),
            reason="topic" if stop < len(turns) else end,
            by=by,
        )
        yield Draft(closed, turns[stop - 1].at, seen)


def _measure(turns: list[TurnRow], settings: Settings, models: Models) -> tuple[Signals, str]:
    rules = settings.segmentation
    signals = Signals(may_open=[turn.role == "user" for turn in turns])
    if not rules.enabled or not (rules.attention or rules.similarity):
        return signals, "off"
    by: list[str] = [rules.rule]
    if rules.attention and len(turns) > 1:
        joint = rules.rule == "lightmem"
        texts = [t.compressed[:2048] if joint else opening(t, settings.compression) for t in turns]
        signals = signals._replace(attention=models.scorer.attention(texts, joint=joint))
        by += [models.scorer.revision] * (signals.attention is not None)
    if rules.similarity:
        vectors = np.stack([unpack(turn.vector or b"") for turn in turns])
        signals = signals._replace(similarity=np.vecdot(vectors[:, None], vectors))
    return signals, " ".join(by)


def _gap_scores(
    pairs: Floats | None, start: int, stop: int, digits: int
) -> tuple[float | None, ...]:
    """For each turn, how the next one scores against it.

    These outlive an erasure, and with more digits they would confirm a guess at its words.
    """
    if pairs is None:
        return (None,) * (stop - start)
    gaps = [round(float(score), digits) for score in pairs.diagonal(-1)]
    return tuple([*gaps, None][start:stop])
