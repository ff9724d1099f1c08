"""Which rows are scored: all that a query may return, or for a large user a shortlist of them."""

import numpy as np

from memreel.projections.index import EXACT_UP_TO, Index, Mask
from memreel.projections.keywords import Slots
from memreel.projections.vectors import best
from memreel.search.matches import Matches
from memreel.search.question import Question
from memreel.search.signals import closeness_in_time

FEWEST_PROPOSED = 250
"""By each of vectors, keywords and dates."""
NEWEST_PROPOSED = 32
"""The newest rows may have no vector to be proposed by."""


def shortlist(
    index: Index, question: Question, matches: Matches, wanted: Mask, count: int
) -> Slots:
    """Enough of the wanted slots to hold the `count` best."""
    slots = np.flatnonzero(wanted)
    count = max(count, FEWEST_PROPOSED)
    if len(slots) <= max(EXACT_UP_TO, count):
        return slots
    matching = np.flatnonzero(wanted & (matches.scores > 0))
    proposed = [
        index.nearest(question.vector, wanted, count)[0],
        matching[best(matches.scores[matching], count)],
        slots[-NEWEST_PROPOSED:],
    ]
    if question.periods:
        timely = slots[closeness_in_time(index, question, slots) > 1 / 3]
        proposed.append(index.nearest(question.vector, index.among(timely), count)[0])
    if question.wants.tasks > 1 / 4:
        proposed.append(
            np.flatnonzero(wanted & index.among(index.tags.holding(("category", "task"))))[-count:]
        )
    traits = index.traits
    turns = traits.turn[np.concatenate(proposed)]
    nearby = index.among(np.concatenate([turns, traits.before[turns], traits.after[turns]]))
    return slots[nearby[traits.turn[slots]]]
