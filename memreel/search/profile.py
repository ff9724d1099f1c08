"""What belongs in every context, whatever the message. Recalls and time do not move it."""

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, RowStatus
from memreel.projections.traits import CATEGORIES
from memreel.projections.vectors import best
from memreel.search.filters import in_scope
from memreel.search.ranking import finished, with_links
from memreel.search.scored import Scored

PINNED = 4
RANKS = {"instruction": 3, "constraint": 2, "identity": 1}
"""A line's score is its rank, plus how sure its reading is."""
SHARED_FROM = RANKS["instruction"]
"""The rest of a team's stream tells of other people."""
SURE = 0.7
LASTING = 0.5
MOST_KEYWORDS = 24
"""A longer memory has to be pinned to stand in every context."""
MOST_LINES = 256

_RANK_OF = np.array([RANKS.get(category or "", 0) for category in CATEGORIES], np.float32)


def of(index: Index, query: Query, *, is_shared: bool) -> list[Scored]:
    traits, wanted = index.traits, in_scope(index, query)
    holding = RowStatus.ACTIVE | (RowStatus.SUPERSEDED if query.filters.valid_at else RowStatus(0))
    ranks = _RANK_OF[traits.category]
    slots = np.flatnonzero(wanted & index.having(holding) & (traits.pinned | (ranks > 0)))
    is_plain = (
        (traits.confidence[slots] >= SURE)
        & (traits.lasting[slots] >= LASTING)
        & (traits.others[slots] < 0.5)
        & (traits.length[slots] <= MOST_KEYWORDS)
    )
    scores = np.where(
        traits.pinned[slots], PINNED, is_plain * (ranks[slots] + 0.9 * traits.confidence[slots])
    )
    lines = [
        Scored(index.rows[slot], index.text(slot), score, {"profile": score})
        for place in best(scores, MOST_LINES)
        for slot, score in [(int(slots[place]), float(scores[place]))]
        if score >= (SHARED_FROM if is_shared else 1)
    ]
    return [finished(line, index, query) for line in with_links(lines, index, wanted)]
