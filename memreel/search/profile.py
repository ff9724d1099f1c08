"""What belongs in every context, whatever the message. Recalls and time do not move it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from memreel.events.query import Query
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.vectors import best
from memreel.reading.statements import words_alone
from memreel.search.filters import in_scope
from memreel.search.members import binding
from memreel.search.ranking import finished
from memreel.search.scored import Scored, best_first
from memreel.text.english.persons import has_subject, says_i, says_my
from memreel.text.english.replies import without_question
from memreel.text.english.salience import is_question
from memreel.text.english.terms import keywords
from memreel.text.sentences import sentences
from memreel.text.tokens import count_tokens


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
CONSTRAINT = Kind("constraint", 2, ("allergy", "condition", "medication", "diet"), 0.4, 0.6, 32)
_WHO = ("name", "home", "job", "age", "study", "partner", "children", "household", "pet")
IDENTITY = Kind("identity", 1, _WHO, 0.8, np.inf, 12)
LASTING = 0.4
LONG_TOKENS = 40
"""A longer line shows only the sentences that put it there."""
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
    return finished(lines, index, query, wanted)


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
    for place, matter in enumerate(kind.matters if len(slots) else ()):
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
    told: set[str] = set()
    for place in best(scores, MOST_OF_A_KIND):
        line = _line(index, int(slots[place]), float(scores[place]))
        row = cast(MemoryRow, line.row)
        # Who someone is can wait until a doubt is settled. An allergy cannot.
        if not row.reading or (kind is IDENTITY and row.linked_to):
            continue
        text, words = _wording(row.text, kind.category, row.reading.about)
        if not told.issuperset(words := {f"{row.speaker} {word}" for word in words}):
            told |= words
            yield line._replace(excerpt=text if text != row.text else None)


def _line(index: Index, slot: int, score: float) -> Scored:
    return Scored.of(index, slot, {"profile": score})


@lru_cache(maxsize=2048)
def _wording(text: str, category: str, about: str | None) -> tuple[str, set[str]]:
    """What a line shows, and its words: none if the words alone do not bear its reading out.

    A wrong line is in every prompt, and an embedding takes any talk of rules or diets for one.
    """
    said = sentences(answer := without_question(text))
    telling = said
    if category != INSTRUCTION.category:  # which may well start with "Could you"
        said = [one for one in said if not is_question(one)]
        telling = [one for one in said if says_i(one) or says_my(one) or not has_subject(one)]
    if read := [one for one in telling if words_alone(one).best("category") == category]:
        is_whole = answer == text or words_alone(answer).best("attribute") == about
        text = " ".join(said) if is_whole else text
        if count_tokens(text) > LONG_TOKENS:
            text = " ".join(read)
    elif not (telling and (about == "allergy" or answer != text)):
        return text, set()
    return text, keywords(text)
