"""A query's text, read into what the signals compare."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

from memreel.events.base import Vector
from memreel.projections.index import Index
from memreel.projections.tags import name_tag
from memreel.projections.vectors import Floats
from memreel.text.english.dates import with_dates
from memreel.text.english.periods import Period, periods
from memreel.text.english.replies import OF_A_REPLY
from memreel.text.english.terms import keywords, terms

MOST_KEYWORDS = 64
"""A longer query keeps its rarest. Each has a bit of its own in `Matches`."""
MOST_PERIODS = 8


class Question(NamedTuple):
    vector: Floats
    keywords: dict[str, float]
    """Each one's share of the question, by how rare it is for this user. They add up to 1."""
    names: list[str]
    """The terms that name a speaker."""
    recalls_a_reply: bool
    """It asks what the assistant said."""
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
    names = {term for term in terms(text) if any(i.tags.count(name_tag(term)) for i in indexes)}
    named = periods(with_dates(text, now), now.date())[:MOST_PERIODS]
    # The year of a day or a month would match every other date of that year.
    years = {str(date.fromordinal(p.first).year) for p in named if p.last - p.first < 31}
    return Question(
        vector=vector,
        keywords=_shares(keywords(text) - names - years, indexes),
        names=sorted(names),
        recalls_a_reply=bool(OF_A_REPLY.search(text)),
        periods=named,
        provisional=provisional,
    )


def _shares(words: set[str], indexes: Sequence[Index]) -> dict[str, float]:
    """By BM25's inverse document frequency. A word that this user has never met has no share."""
    rows = sum(len(index.rows) for index in indexes)
    holders = ((sum(index.words.count(word) for index in indexes), word) for word in words)
    rarest = sorted(pair for pair in holders if pair[0])[:MOST_KEYWORDS]
    rarities = {word: math.log((rows + 1) / (count + 0.5)) for count, word in rarest}
    total = sum(rarities.values())
    return {word: rarity / total for word, rarity in rarities.items()}
