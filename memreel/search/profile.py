"""What belongs in every context, whatever the message. Recalls and time do not move it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.vectors import best
from memreel.reading.statements import words_alone
from memreel.search.filters import in_scope
from memreel.search.members import binding
from memreel.search.ranking import finished, with_links
from memreel.search.scored import Scored, best_first
from memreel.text.english.replies import without_question
from memreel.text.sentences import sentences


class Kind(NamedTuple):
    category: str
    rank: int
    """A line's score is this, and up to a half more for a sure reading and for what it is about."""
    matters: tuple[str, ...]
    """What such a line may be about, the weightiest first."""
    sure: float
    """The confidence that its reading needs if it is about one of those."""
    sure_otherwise: float
    most_keywords: int
    """A longer memory is more than a fact, and has to be pinned to stand in every context."""


PINNED = 4
INSTRUCTION = Kind("instruction", 3, ("style",), 0.6, 0.8, 24)
CONSTRAINT = Kind("constraint", 2, ("allergy", "condition", "medication", "diet"), 0.4, 0.8, 32)
_WHO = ("name", "home", "job", "age", "study", "partner", "children", "household", "pet")
IDENTITY = Kind("identity", 1, _WHO, 0.8, np.inf, 12)
LASTING = 0.4
MOST_OF_A_KIND = 64


def of(index: Index, query: Query, guest: str | None) -> list[Scored]:
    """For a `guest` in a team's stream, its constraints and identities are other people's."""
    wanted = in_scope(index, query)
    holds = RowStatus.ACTIVE | RowStatus.SUPERSEDED if query.filters.valid_at else RowStatus.ACTIVE
    holding = wanted & index.having(holds)
    pinned = np.flatnonzero(holding & index.traits.pinned).tolist()
    lines = [_line(index, slot, PINNED) for slot in pinned]
    for kind in (INSTRUCTION,) if guest else (INSTRUCTION, CONSTRAINT, IDENTITY):
        lines += _lines(index, holding & ~index.traits.pinned, kind, guest)
    return [finished(line, index, query) for line in with_links(lines, index, wanted)]


def in_turn(lines: Iterable[Scored]) -> list[Scored]:
    """As they get room. Instructions and constraints alternate, or rules would oust an allergy."""
    seen: Counter[int] = Counter()

    def turn(line: Scored) -> float:
        seen[rank := int(line.score)] += 1
        return {PINNED: 0, IDENTITY.rank: np.inf}.get(rank, seen[rank])

    return sorted(best_first(lines), key=turn)


def _lines(index: Index, holding: Mask, kind: Kind, guest: str | None) -> Iterator[Scored]:
    traits, slots = index.traits, index.tags.holding(("category", kind.category))
    slots = np.sort(slots[holding[slots]])
    slots = binding(index, slots, guest) if guest else slots
    weights = np.zeros(len(slots))
    for place, matter in enumerate(kind.matters):
        is_about = index.among(index.tags.holding(("about", matter)))
        weights[is_about[slots]] = 1 - place / len(kind.matters) / 2
    is_fit = (
        (traits.confidence[slots] >= np.where(weights, kind.sure, kind.sure_otherwise))
        & (traits.length[slots] <= kind.most_keywords)
        & (traits.lasting[slots] >= LASTING)
        & (traits.others[slots] < 0.5)
    )
    slots, scores = (
        slots[is_fit],
        (kind.rank + 0.4 * weights + traits.confidence[slots] / 11)[is_fit],
    )
    for place in best(scores, MOST_OF_A_KIND):
        line = _line(index, int(slots[place]), float(scores[place]))
        if _is_settled(line, kind):
            yield _without_question(line)


def _is_settled(line: Scored, kind: Kind) -> bool:
    """A wrong line is in every prompt. Only a constraint is worth that risk."""
    if kind is IDENTITY:
        return not (isinstance(line.row, MemoryRow) and line.row.linked_to)
    return kind is CONSTRAINT or _reads_as_an_instruction(line.text)


@lru_cache(maxsize=1024)
def _reads_as_an_instruction(text: str) -> bool:
    """The embedding alone takes any talk about answers or rules for one."""
    said = sentences(without_question(text))
    return any(words_alone(one).best("category") == "instruction" for one in said)


def _line(index: Index, slot: int, score: float) -> Scored:
    return Scored(index.rows[slot], index.text(slot), score, {"profile": score})


def _without_question(line: Scored) -> Scored:
    """An answer that reads the same by itself is spared the tokens of its question."""
    answer = without_question(line.text)
    reading = line.row.reading if isinstance(line.row, MemoryRow) else None
    if answer != line.text and reading and words_alone(answer).best("attribute") == reading.about:
        return line._replace(excerpt=answer)
    return line
