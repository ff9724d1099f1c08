"""Sensory memory, first half: recorded turns are compressed and embedded."""

from itertools import islice

from memreel.events.envelope import Draft
from memreel.events.forming import TurnEmbedded
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.state import State
from memreel.projections.vectors import pack
from memreel.settings import Settings


def plan(
    state: State, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    seqs = islice(state.buffers["recorded"], 16)
    turns = [state.turns[seq] for seq in seqs if flush_to is None or seq <= flush_to]
    if not turns or (len(turns) < 16 and not force):
        return None

    def run() -> list[Draft]:
        vectors = models.embedder.embed([turn.content for turn in turns])
        by = models.embedder.revision
        return [
            Draft(TurnEmbedded(turn=turn.seq, vector=pack(vector), by=by), turn.at, (turn.seq,))
            for turn, vector in zip(turns, vectors, strict=True)
        ]

    return Step("compress", run)
