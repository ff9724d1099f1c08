"""A query's text, read into what the signals compare."""

import math
from collections.abc import Mapping, Sequence
from datetime import date, datetime
from typing import NamedTuple

import numpy as np

from memreel.events.base import Vector
from memreel.projections.index import Index
from memreel.projections.tags import name_tag
from memreel.projections.vectors import Floats
from memreel.reading.wants import Wants
from memreel.search.message import Part
from memreel.text.english.dates import with_dates
from memreel.text.english.periods import Period, periods
from memreel.text.english.terms import keywords, terms
from memreel.text.english.words import OF_A_DAY, VAGUE

MOST_KEYWORDS = 64
"""A longer query keeps its rarest. Each has a bit of its own in `Matches`."""
MOST_PERIODS = 8
LOOKUP_WORDS = 6
"""So few words, with no small ones between them, are keywords and not a message."""

_THE_TALK = Wants(advice=0, fact=0, list=0, nothing=0, reply=1, tasks=0, telling=0)


class Question(NamedTuple):
    weight: float
    vector: Floats
    keywords: dict[str, float]
    """Each one's share of the question, by how rare it is for this user. They add up to 1."""
    coverage: float
    """The share that those are of all its words, with the ones that this user has never met."""
    wants: Wants
    of_self: float
    guest: str | None
    """Who asks, if the stream is not their own."""
    names: list[str]
    """The terms that name a speaker."""
    periods: list[Period]
    provisional: Mapping[str, Vector]
    """By text, vectors for turns that have none in the log yet."""


def read(
    part: Part,
    indexes: Sequence[Index],
    now: datetime,
    provisional: Mapping[str, Vector],
    guest: str | None = None,
) -> Question:
    text = part.text
    names = {term for term in terms(text) if any(i.tags.count(name_tag(term)) for i in indexes)}
    named = periods(with_dates(text, now), now.date())[:MOST_PERIODS]
    # The year of a day or a month would match every other date of that year.
    years = {str(date.fromordinal(p.first).year) for p in named if p.last - p.first < 31}
    shares, coverage = _shares(keywords(text) - names - years, indexes)
    is_dated = bool(named) and _has_no_subject(text)
    return Question(
        weight=part.weight,
        vector=part.vector / np.float32(4) if is_dated else part.vector,
        keywords={} if is_dated else shares,
        coverage=coverage,
        wants=_THE_TALK if is_dated else _wants(part, names),
        of_self=0 if names else part.of_self,
        guest=guest,
        names=sorted(names),
        periods=named,
        provisional=provisional,
    )


def _has_no_subject(text: str) -> bool:
    return all(word in OF_A_DAY or word[0].isdigit() for word in set(terms(text)) - VAGUE)


def _wants(part: Part, names: set[str]) -> Wants:
    """What the words alone cannot tell the head."""
    wants, said = part.wants, terms(part.text)
    is_lookup = set(said) - VAGUE and len(said) == len(part.text.split()) <= LOOKUP_WORDS
    if is_lookup:
        wants = wants._replace(nothing=wants.nothing + wants.telling, telling=0)
    # No question of general knowledge names someone who is in the talk.
    if is_lookup or names:
        wants = wants._replace(fact=wants.fact + wants.nothing, nothing=0)
    return wants


def _shares(words: set[str], indexes: Sequence[Index]) -> tuple[dict[str, float], float]:
    """By BM25's inverse document frequency. A word that this user has never met has no share."""
    rows = sum(len(index.rows) for index in indexes)
    holders = [(sum(index.words.count(word) for index in indexes), word) for word in words]
    rarest = sorted(pair for pair in holders if pair[0])[:MOST_KEYWORDS]
    rarities = {word: math.log((rows + 1) / (count + 0.5)) for count, word in rarest}
    total = sum(rarities.values())
    unmet = sum(not count for count, _ in holders) * math.log((rows + 1) / 1.5 + 1)
    return {word: rarity / total for word, rarity in rarities.items()}, total / (total + unmet or 1)
