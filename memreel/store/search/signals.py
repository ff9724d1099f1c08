"""The signals that add up to a score. docs/search.md says what each is for."""

import numpy as np

from memreel.projections.index import Index, Mask
from memreel.projections.keywords import Slots
from memreel.projections.tags import name_tag
from memreel.projections.vectors import Floats, unpack
from memreel.store.search.question import Question

WEIGHTS = {
    "meaning": 1.0,
    "keywords": 1.0,
    "source": 0.3,
    "before": 0.4,
    "after": 0.2,
    "sitting": 0.5,
    "speaker": 0.3,
    "date": 0.4,
    "detail": 0.1,
    "strength": 0.02,
}

USUAL_LENGTH = 15
"""Keywords in a usual text. A constant, so that no score moves with the mean of all rows."""
LENGTH_EFFECT = 0.2
DATE_SLACK_DAYS = 7
SECONDS_PER_DAY = 86_400


def keyword_scores(index: Index, question: Question) -> Floats:
    """For every slot, the share of the question's keywords that it holds, less if it is long."""
    scores = np.zeros(len(index.traits), np.float32)
    for word, share in question.keywords.items():
        scores[index.memory_words.holding(word)] += share
        scores[index.turn_words.holding(word)] += share
    length = np.minimum(index.traits.length / USUAL_LENGTH, 10)
    return scores / (1 - LENGTH_EFFECT + LENGTH_EFFECT * length)


def measure(index: Index, question: Question, slots: Slots, keywords: Floats) -> Floats:
    """A row for each of `WEIGHTS` and a column for each slot, weighted."""
    traits = index.traits
    turns = traits.turn[slots]
    before, after = traits.before[turns], traits.after[turns]
    involved = np.flatnonzero(index.among(np.concatenate([slots, turns, before, after])))
    meaning = np.zeros_like(keywords)
    meaning[involved] = _cosines(index, question, involved)
    match = meaning + keywords
    sittings = np.zeros_like(keywords)
    np.maximum.at(sittings, traits.sitting[traits.turn[involved]], match[involved])
    signals = {
        "meaning": meaning[slots],
        "keywords": keywords[slots],
        "source": match[turns],
        "before": match[before],
        "after": match[after],
        "sitting": sittings[traits.sitting[turns]],
        "speaker": spoken_by_named(index, question)[slots],
        "date": closeness_in_time(index, question, slots),
        "detail": np.minimum(traits.length[slots] / USUAL_LENGTH, 1),
        "strength": _strength(index, slots),
    }
    return np.array([weight * signals[name] for name, weight in WEIGHTS.items()], np.float32)


def spoken_by_named(index: Index, question: Question) -> Mask:
    spoken = np.zeros(len(index.traits), np.bool_)
    for name in question.names:
        spoken[index.tags.holding(name_tag(name))] = True
    return spoken


def closeness_in_time(index: Index, question: Question, slots: Slots) -> Floats:
    """1 for what was said in, or is about, a period that the question names. It falls off by the
    day, because people tell of a thing some days after it."""
    traits = index.traits
    closeness = np.zeros(len(slots), np.float32)
    if not question.periods:
        return closeness
    said, first, last = traits.day[slots], traits.first_day[slots], traits.last_day[slots]
    for period in question.periods:
        days_off = np.maximum(0, np.maximum(period.first - said, said - period.last))
        about = (first <= period.last) & (period.first <= last) & (last - first < 32)
        near = np.maximum(about, DATE_SLACK_DAYS / (DATE_SLACK_DAYS + days_off**2.0))
        closeness = np.maximum(closeness, near, dtype=np.float32)
    return closeness


def _cosines(index: Index, question: Question, slots: Slots) -> Floats:
    cosines = index.matrix.cosines(question.vector, slots)
    if question.provisional:
        for place in np.flatnonzero(~index.traits.embedded[slots]):
            if vector := question.provisional.get(index.text(slots[place])):
                cosines[place] = unpack(vector) @ question.vector
    return cosines


def _strength(index: Index, slots: Slots) -> Floats:
    """`decay.strength` for many, at the last sleep: the wall clock would make rankings drift."""
    strength, at, rate, shape = index.traits.curve[slots].T
    clock = index.state.clock.timestamp() if index.state.clock else -np.inf
    days = np.maximum(0, clock - at) / SECONDS_PER_DAY
    return np.asarray(strength * np.exp(-rate * days**shape), np.float32)
