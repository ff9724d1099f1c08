"""Sensory memory, second half: the buffer is cut where the topic changes."""

from itertools import islice

from memreel.events.envelope import Draft
from memreel.events.forming import SegmentClosed
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.state import State
from memreel.settings import Settings


def plan(
    state: State, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    seqs = islice(state.buffers["sensed"], 8)
    turns = [state.turns[seq] for seq in seqs if flush_to is None or seq <= flush_to]
    if not turns or (len(turns) < 8 and not force):
        return None
    own = tuple(turn.seq for turn in turns if turn.session_id == turns[0].session_id)
    closed = SegmentClosed(turns=own, reason="flush" if force else "full", by="off")
    return Step("segment", lambda: [Draft(closed, state.turns[own[-1]].at, own)])
