"""How likely a row is to bear on a message.

A score only orders the rows for one message. Relevance rests on what means the same for every
message: how close the row is, against how close it has to be for what the message wants.
"""

import numpy as np

from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.traits import CATEGORIES
from memreel.projections.vectors import Floats
from memreel.reading.wants import Wants
from memreel.search.question import Question
from memreel.search.signals import Signals

EVEN_AT = Wants(advice=0.28, fact=0.38, list=0.3, nothing=0.9, reply=0.38, tasks=0.5, telling=0.45)
"""The closeness at which a row is as likely to bear on such a message as not."""
STEEPNESS = 14

KEYWORDS, DATED, SUBJECT, CATEGORY = 0.35, 0.35, 0.1, 0.25
"""Closeness is a cosine. These signals add to it, with these weights."""
AROUND = 0.7
"""A row is also as close as this share of its turn, or of the question that it answers.

Where a reply is asked for, it is wanted whole.
"""
UNASKED, SMALL_TALK, ENDED = 0.45, 0.42, 0.15
"""What a row loses for being another speaker's, for being chatter, and for no longer holding."""
BEHIND = 0.25
"""It also loses this share of what it lags behind the closest, unless all are wanted."""

OF_THE_NAMED, ANSWERABLE = 0.33, 0.3
"""All that a named speaker said is this relevant, if anything is that close."""


def relevance(index: Index, question: Question, signals: Signals, slots: Slots) -> Floats:
    wants, traits = question.wants, index.traits
    close = _closeness(wants, signals, traits.asks[traits.before[traits.turn[slots]]])
    floor = np.zeros_like(close)
    if question.names:
        is_answerable = _share(STEEPNESS * (close.max(initial=0) - ANSWERABLE))
        floor += OF_THE_NAMED * is_answerable * (1 + signals["speaker"]) / 2
    else:
        is_chatter = traits.category[slots] == CATEGORIES.index("chatter")
        is_talk = is_chatter * (1 - signals["salience"])  # people tell much in their requests
        is_sought = np.maximum(wants.reply, wants.fact * signals["keywords"])
        close -= SMALL_TALK * (1 - is_sought) * is_talk * traits.confidence[slots]
        is_of_the_day = wants.reply * signals["date"]  # a day's talk is both sides of it
        close -= UNASKED * (1 - signals["speaker"]) * (1 - is_of_the_day)
    close += CATEGORY * signals["category"]
    close -= ENDED * (wants.advice + wants.tasks) * index.having(RowStatus.SUPERSEDED, slots)
    close -= BEHIND * (1 - wants.list) * (close.max(initial=0) - close)
    odds = STEEPNESS * (close - np.array(EVEN_AT, np.float32)[:, None])
    return np.asarray(floor + (1 - floor) * (np.array(wants, np.float32) @ _share(odds)))


def _closeness(wants: Wants, signals: Signals, is_asked: Mask) -> Floats:
    own = signals["meaning"] + KEYWORDS * signals["keywords"]
    answers = np.where(is_asked, 1 / 2, wants.reply)  # that signal doubles after a question
    share = AROUND + (1 - AROUND) * wants.reply
    around = share * np.maximum(signals["source"], signals["reply"] * answers)
    close = np.maximum(own, (wants.fact + wants.list + wants.reply) * around)
    # "What did we talk about on 6 March?" has no subject but its date.
    dated = DATED * (wants.reply + wants.nothing + 1 / 4) * signals["date"]
    return np.asarray(close + dated + SUBJECT * signals["subject"])


def _share(odds: Floats) -> Floats:
    return np.asarray(1 / (1 + np.exp(-odds)))
