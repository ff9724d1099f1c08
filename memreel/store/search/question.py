"""A query's text, read into what the signals compare."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from memreel.events.base import Vector
from memreel.projections.index import Index
from memreel.projections.tags import name_tag
from memreel.projections.vectors import Floats
from memreel.text.dates import with_dates
from memreel.text.periods import Period, periods
from memreel.text.terms import keywords, terms


@dataclass(frozen=True)
class Question:
    vector: Floats
    keywords: dict[str, float]
    """Each one's share of the question, by how rare it is for this user. They add up to 1."""
    names: list[str]
    """The terms that name a speaker."""
    periods: list[Period]
    provisional: Mapping[str, Vector]
    """By text, vectors for turns that have none in the log yet."""


def read(
    text: str,
    vector: Floats,
    indexes: Sequence[Index],
    now: datetime,
    provisional: Mapping[str, Vector],
) -> Question:
    names = sorted({t for t in terms(text) if any(i.tags.count(name_tag(t)) for i in indexes)})
    rarities = {word: _rarity(word, indexes) for word in sorted(keywords(text) - set(names))}
    total = sum(rarities.values())
    return Question(
        vector=vector,
        keywords={word: rarity / total for word, rarity in rarities.items() if rarity},
        names=names,
        periods=periods(with_dates(text, now), now.date()),
        provisional=provisional,
    )


def _rarity(word: str, indexes: Sequence[Index]) -> float:
    """BM25's inverse document frequency; 0 for a word that this user has never met."""
    holders = sum(i.turn_words.count(word) + i.memory_words.count(word) for i in indexes)
    rows = sum(len(index.rows) for index in indexes)
    return math.log((rows + 1) / (holders + 0.5)) if holders else 0.0
