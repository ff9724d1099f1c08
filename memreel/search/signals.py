"""The signals that add up to a score. docs/search.md says what each is for."""

import numpy as np

from memreel.events.vectors import unpack
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.tags import name_tag
from memreel.projections.vectors import Floats
from memreel.search.matches import Matches
from memreel.search.question import Question

WEIGHTS = {
    "meaning": 1.0,
    "keywords": 0.3,
    "source": 0.3,
    "exchange": 0.3,
    "reply": 0.15,
    "response": 0.2,
    "sitting": 0.3,
    "speaker": 0.6,
    "date": 0.8,
    "salience": 0.3,
    "brevity": 0.12,
    "strength": 0.05,
}

UNJUDGED_SALIENCE = 0.5
"""Of a turn that has not been summarised yet."""
SHORTEST, LONGEST = 5, 60
"""Keywords in a text. Between these, a longer one must be better to be worth its tokens."""
DATE_SLACK_DAYS = 3
"""What was said this many days off a period counts half: people tell of things a little later."""
LONGEST_NAMED_DAYS = 31
"""A text that names a longer period, such as a year, is not about every day of it."""
SECONDS_PER_DAY = 86_400


def measure(index: Index, question: Question, matches: Matches, slots: Slots) -> Floats:
    """A row for each of `WEIGHTS` and a column for each slot, weighted."""
    traits = index.traits
    turns = traits.turn[slots]
    before, after = traits.before[turns], traits.after[turns]
    involved = np.flatnonzero(index.among(np.concatenate([slots, turns, before, after])))
    meaning = np.zeros_like(matches.scores)
    meaning[involved] = _cosines(index, question, involved)
    match = meaning + matches.scores
    best_of_sitting = np.zeros_like(match)
    np.maximum.at(best_of_sitting, traits.sitting[traits.turn[involved]], match[involved])
    is_waiting = index.having(RowStatus.WAITING, slots)
    exchange = (slots, turns, before, after, traits.before[before], traits.after[after])
    signals = {
        "meaning": meaning[slots],
        "keywords": matches.scores[slots],
        "source": match[turns],
        "exchange": matches.together(*exchange),
        "reply": match[before] * (1 + traits.asks[before]),
        "response": match[after],
        "sitting": best_of_sitting[traits.sitting[turns]],
        "speaker": _spoken_by_whom_it_asks_about(index, question)[slots],
        "date": closeness_in_time(index, question, slots),
        "salience": np.where(is_waiting, UNJUDGED_SALIENCE, traits.salience[slots]),
        "brevity": np.log(LONGEST / traits.length[slots].clip(SHORTEST, LONGEST)),
        "strength": np.where(is_waiting, 1, _strength(index, slots)),
    }
    return np.array([weight * signals[name] for name, weight in WEIGHTS.items()], np.float32)


def closeness_in_time(index: Index, question: Question, slots: Slots) -> Floats:
    """1 for what was said in a period that the question names, or is about it."""
    closeness = np.zeros(len(slots), np.float32)
    for period in question.periods:
        said = index.traits.day[slots]
        first, last = index.traits.first_day[slots], index.traits.last_day[slots]
        days_off = np.maximum(0, np.maximum(period.first - said, said - period.last))
        near = 1 / (1 + (days_off / DATE_SLACK_DAYS) ** 2)
        about = (
            (first <= period.last) & (period.first <= last) & (last - first < LONGEST_NAMED_DAYS)
        )
        closeness = np.maximum(closeness, np.maximum(near, about), dtype=np.float32)
    return closeness


def _spoken_by_whom_it_asks_about(index: Index, question: Question) -> Mask:
    """By default the user: an assistant says more on any subject, and would fill the context."""
    tags = [name_tag(name) for name in question.names] or [("role", "user")]
    tags += [("role", "assistant")] * question.recalls_a_reply
    return index.among(np.concatenate([index.tags.holding(tag) for tag in tags]))


def _cosines(index: Index, question: Question, slots: Slots) -> Floats:
    cosines = index.matrix.cosines(question.vector, slots)
    if question.provisional:
        for place in np.flatnonzero(~index.traits.embedded[slots]):
            if vector := question.provisional.get(index.text(slots[place])):
                cosines[place] = np.vecdot(unpack(vector), question.vector)
    return cosines


def _strength(index: Index, slots: Slots) -> Floats:
    """`decay.strength` for many, at the last sleep: the wall clock would make rankings drift."""
    strength, at, rate, shape = index.traits.curve[slots].T
    clock = index.state.clock.timestamp() if index.state.clock else -np.inf
    days = np.maximum(0, clock - at) / SECONDS_PER_DAY
    return np.asarray(strength * np.exp(-rate * days**shape), np.float32)
