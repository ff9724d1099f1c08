"""Which rows are scored: all that a query may return, or for a large user a shortlist of them."""

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import EXACT_UP_TO, Index, Mask, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.tags import tags_asked
from memreel.projections.vectors import best
from memreel.search.matches import Matches
from memreel.search.question import Question
from memreel.search.signals import closeness_in_time

WORKING_SET = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.WAITING
DEEP = WORKING_SET | RowStatus.FADED | RowStatus.SUMMARISED

FEWEST_PROPOSED = 250
"""By each of vectors, keywords and dates."""
NEWEST_PROPOSED = 32
"""The newest rows may have no vector to be proposed by."""


def in_scope(index: Index, query: Query) -> Mask:
    traits, filters = index.traits, query.filters
    wanted = index.having(DEEP if query.deep else WORKING_SET)
    for tag in tags_asked(filters):
        wanted &= index.among(index.tags.holding(tag))
    # A merged memory was said from `valid_from` to `at`; for any other row the two are equal.
    if filters.since:
        wanted &= traits.at >= filters.since.timestamp()
    if filters.until:
        wanted &= traits.valid_from < filters.until.timestamp()
    if filters.valid_at:
        moment = filters.valid_at.timestamp()
        wanted &= (traits.valid_from <= moment) & (moment < traits.valid_until)
    return wanted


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
        timely = slots[closeness_in_time(index, question, slots) > 0.5]
        proposed.append(index.nearest(question.vector, index.among(timely), count)[0])
    traits = index.traits
    turns = traits.turn[np.concatenate(proposed)]
    nearby = index.among(np.concatenate([turns, traits.before[turns], traits.after[turns]]))
    return slots[nearby[traits.turn[slots]]]
