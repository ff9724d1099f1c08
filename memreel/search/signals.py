"""The signals that add up to a score. docs/search.md says what each is for."""

import numpy as np

from memreel.events.vectors import unpack
from memreel.projections.index import Index, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.tags import name_tag
from memreel.projections.traits import CATEGORIES
from memreel.projections.vectors import Floats
from memreel.reading.wants import Wants
from memreel.search.matches import Matches
from memreel.search.members import of_other_members
from memreel.search.question import Question

Signals = dict[str, Floats]
"""By name, a value for each slot."""

WEIGHTS = {
    "meaning": 1.0,
    "keywords": 0.3,
    "source": 0.3,
    "exchange": 0.3,
    "reply": 0.15,
    "response": 0.15,
    "segment": 0.35,
    "sitting": 0.15,
    "speaker": 0.6,
    "subject": 0.3,
    "date": 0.8,
    "category": 0.25,
    "salience": 0.3,
    "brevity": 0.12,
    "strength": 0.05,
}
FOR_ADVICE = WEIGHTS | {
    "keywords": 0.1,
    "source": 0.05,
    "exchange": 0.0,
    "reply": 0.0,
    "response": 0.0,
    "segment": 0.0,
    "sitting": 0.0,
    "subject": 0.05,
    "date": 0.2,
    "category": 0.15,
    "salience": 0.05,
    "brevity": 0.02,
}
"""A taste is often told in passing, so the talk around it says little."""

_SOUGHT = {
    "advice": {
        "preference": 1,
        "constraint": 1,
        "identity": 0.5,
        "instruction": 0.5,
        "chatter": -0.4,
    },
    "telling": {"preference": 0.5, "constraint": 1, "identity": 0.5, "task": 0.5, "chatter": -0.4},
    "tasks": {"task": 3, "chatter": -0.4},
    "fact": {"chatter": -0.1},
    "list": {"chatter": -0.2},
}
"""What each kind of message gains from a memory of each category."""
_GAINS = np.array(
    [[_SOUGHT.get(kind, {}).get(name or "", 0) for name in CATEGORIES] for kind in Wants._fields],
    np.float32,
)

GIVEN = 0.6
"""A fact that is asked for may be one that the assistant gave."""
REPLIED = 0.4
"""When a reply is asked for, the `reply` signal gains this weight, and the user's words lose it."""
COVERAGE = 0.5
"""Keywords count for less when this user has never met the others, by this power of their share."""
UNJUDGED_SALIENCE = 0.5
"""Of a turn that has not been summarised yet."""
SHORTEST, LONGEST = 5, 60
"""Keywords in a text. Between these, a longer one must be better to be worth its tokens."""
DATE_SLACK_DAYS = 3
"""What was said this many days off a period counts half: people tell of things a little later."""
ANOTHER_DAY = 0.7
"""And what was said just outside it, only this much."""
LONGEST_NAMED_DAYS = 31
"""A text that names a longer period, such as a year, is not about every day of it."""
SECONDS_PER_DAY = 86_400


def weighted(signals: Signals, wants: Wants) -> Floats:
    """A row for each of `WEIGHTS` and a column for each slot."""
    share = wants.advice + wants.telling + wants.tasks
    weights = {name: (1 - share) * w + share * FOR_ADVICE[name] for name, w in WEIGHTS.items()}
    weights["reply"] += REPLIED * wants.reply
    return np.array([weight * signals[name] for name, weight in weights.items()], np.float32)


def measure(index: Index, question: Question, matches: Matches, slots: Slots) -> Signals:
    traits = index.traits
    turns = traits.turn[slots]
    before, after = traits.before[turns], traits.after[turns]
    involved = np.flatnonzero(index.among(np.concatenate([slots, turns, before, after])))
    meaning = np.zeros_like(matches.scores)
    meaning[involved] = _cosines(index, question, involved)
    match = meaning + (known := question.coverage**COVERAGE) * matches.scores

    def best_in(stretch: Slots) -> Floats:
        highest = np.zeros_like(match)
        np.maximum.at(highest, stretch[traits.turn[involved]], match[involved])
        return np.asarray(highest[stretch[turns]])

    is_waiting = index.having(RowStatus.WAITING, slots)
    exchange = (slots, turns, before, after, traits.before[before], traits.after[after])
    gains = np.array(question.wants, np.float32) @ _GAINS
    is_done = np.maximum(traits.change[slots], index.having(RowStatus.SUPERSEDED, slots))
    sureness = traits.confidence[slots] * (1 - question.wants.tasks * is_done)
    return {
        "meaning": meaning[slots],
        "keywords": known * matches.scores[slots],
        "source": match[turns],
        "exchange": known * matches.together(*exchange),
        "reply": match[before] * (1 + traits.asks[before]),
        "response": match[after],
        "segment": best_in(traits.segment),
        "sitting": best_in(traits.sitting),
        "speaker": _spoken_by_whom_it_asks_about(index, question)[slots],
        "subject": -question.of_self * _about_others(index, question, slots),
        "category": gains[traits.category[slots]] * sureness,
        "date": closeness_in_time(index, question, slots),
        "salience": np.where(is_waiting, UNJUDGED_SALIENCE, traits.salience[slots]),
        "brevity": np.log(LONGEST / traits.length[slots].clip(SHORTEST, LONGEST)),
        "strength": np.where(is_waiting, 1, _strength(index, slots)),
    }


def closeness_in_time(index: Index, question: Question, slots: Slots) -> Floats:
    """1 for what was said in a period that the question names, or is about it."""
    closeness = np.zeros(len(slots), np.float32)
    for period in question.periods:
        said = index.traits.day[slots]
        first, last = index.traits.first_day[slots], index.traits.last_day[slots]
        days_off = np.maximum(0, np.maximum(period.first - said, said - period.last))
        near = np.where(days_off, ANOTHER_DAY, 1) / (1 + (days_off / DATE_SLACK_DAYS) ** 2)
        about = (
            (first <= period.last) & (period.first <= last) & (last - first < LONGEST_NAMED_DAYS)
        )
        closeness = np.maximum(closeness, np.maximum(near, about), dtype=np.float32)
    return closeness


def _spoken_by_whom_it_asks_about(index: Index, question: Question) -> Floats:
    """By default the user: an assistant says more on any subject, and would fill the context."""
    tags = [name_tag(name) for name in question.names] or [("role", "user")]
    spoken = np.zeros(len(index.traits), np.float32)
    wants = question.wants
    spoken[index.tags.holding(("role", "assistant"))] = min(1, 2 * wants.reply + GIVEN * wants.fact)
    own = 1 if question.names else 1 - REPLIED * wants.reply
    spoken[np.concatenate([index.tags.holding(tag) for tag in tags])] = own
    return spoken


def _about_others(index: Index, question: Question, slots: Slots) -> Floats:
    others = index.traits.others[slots]
    if not question.guest:
        return others
    return np.where(of_other_members(index, question.guest)[slots], np.float32(1), others)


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
