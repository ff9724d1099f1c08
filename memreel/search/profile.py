"""What belongs in every context, whatever the message. Recalls and time do not move it."""

from collections.abc import Iterator

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.vectors import best
from memreel.search.filters import in_scope
from memreel.search.members import binding
from memreel.search.ranking import finished, with_links
from memreel.search.scored import Scored

PINNED, INSTRUCTION, CONSTRAINT, IDENTITY = 4, 3, 2, 1
"""A line's score is one of these, and up to a half more for a sure reading or a grave matter."""
GRAVE = ("allergy", "condition", "medication", "diet")
WHO = ("name", "home", "job", "age", "study", "partner", "children", "household", "pet")
SURE = {INSTRUCTION: 0.6, CONSTRAINT: 0.6, IDENTITY: 0.8}
MOST_KEYWORDS = {INSTRUCTION: 32, CONSTRAINT: 32, IDENTITY: 10}
"""A longer memory is more than a fact, and has to be pinned to stand in every context."""
LASTING = 0.5
MOST_OF_A_KIND = 64


def of(index: Index, query: Query, guest: str | None) -> list[Scored]:
    """For a `guest` in a team's stream, its constraints and identities are other people's."""
    wanted, traits = in_scope(index, query), index.traits
    holding = wanted & index.having(RowStatus.ACTIVE)
    if query.filters.valid_at:
        holding |= wanted & index.having(RowStatus.SUPERSEDED)

    def read_as(category: str, rank: int) -> Slots:
        slots = index.tags.holding(("category", category))
        slots = np.sort(slots[holding[slots] & ~traits.pinned[slots]])
        is_plain = (traits.confidence[slots] >= SURE[rank]) & (
            traits.length[slots] <= MOST_KEYWORDS[rank]
        )
        return slots[is_plain & (traits.lasting[slots] >= LASTING) & (traits.others[slots] < 0.5)]

    kinds = {
        PINNED: np.flatnonzero(holding & traits.pinned),
        INSTRUCTION: read_as("instruction", INSTRUCTION),
    }
    if guest:
        kinds[INSTRUCTION] = binding(index, kinds[INSTRUCTION], guest)
    else:
        kinds |= {
            CONSTRAINT: read_as("constraint", CONSTRAINT),
            IDENTITY: read_as("identity", IDENTITY),
        }
    lines = [line for rank, slots in kinds.items() for line in _lines(index, slots, rank)]
    return [finished(line, index, query) for line in with_links(lines, index, wanted)]


def _lines(index: Index, slots: Slots, rank: int) -> Iterator[Scored]:
    matters = WHO if rank == IDENTITY else GRAVE
    weights = np.zeros(len(slots))
    for place, matter in enumerate(matters):
        weights[_about(index, matter)[slots]] = 1 - place / len(matters) / 2
    scores = rank + (weights + index.traits.confidence[slots] / 4) * 0.4 * (rank != PINNED)
    for place in best(scores, MOST_OF_A_KIND if rank != PINNED else len(slots)):
        if weights[place] or rank != IDENTITY:
            slot, score = int(slots[place]), float(scores[place])
            yield Scored(index.rows[slot], index.text(slot), score, {"profile": score})


def _about(index: Index, matter: str) -> Mask:
    return index.among(index.tags.holding(("about", matter)))
