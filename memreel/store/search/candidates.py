"""Which rows are scored: all of a small user's, and a shortlist of a large user's."""

import numpy as np

from memreel.projections.index import EXACT_UP_TO, Index, Mask
from memreel.projections.keywords import Slots
from memreel.projections.vectors import Floats, best
from memreel.store.search import signals
from memreel.store.search.question import Question

FEWEST_PROPOSED = 100
"""By each of keywords, vectors and dates."""


def candidates(
    index: Index, question: Question, wanted: Mask, keywords: Floats, count: int
) -> Slots:
    """Enough slots to hold the `count` best."""
    slots = np.flatnonzero(wanted)
    count = max(2 * count, FEWEST_PROPOSED)
    if len(slots) <= max(EXACT_UP_TO, count):
        return slots
    traits = index.traits
    matching = np.flatnonzero(wanted & (keywords > 0))
    proposed = [
        index.nearest(question.vector, wanted, count)[0],
        matching[best(keywords[matching], count)],
        slots[-count // 4 :],  # the newest may have no vector yet
    ]
    if question.periods:
        timely = slots[signals.closeness_in_time(index, question, slots) == 1]
        proposed.append(index.nearest(question.vector, index.among(timely), count)[0])
    turns = traits.turn[np.concatenate(proposed)]
    nearby = index.among(np.concatenate([turns, traits.before[turns], traits.after[turns]]))
    return slots[nearby[traits.turn[slots]]]
