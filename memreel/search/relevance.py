"""How likely a row is to bear on a message.

A score only orders the rows for one message. Relevance rests on what means the same for every
message: how close the row is, against how close it has to be for what the message wants.
"""

import numpy as np

from memreel.projections.index import Index, RowStatus
from memreel.projections.keywords import Slots
from memreel.projections.traits import CATEGORIES
from memreel.projections.vectors import Floats
from memreel.reading.wants import Wants
from memreel.search.question import Question
from memreel.search.signals import Signals

EVEN_AT = Wants(advice=0.25, fact=0.38, list=0.3, nothing=0.9, reply=0.38, tasks=0.5, telling=0.45)
"""The closeness at which a row is as likely to bear on such a message as not."""
STEEPNESS = 14
KEYWORDS = 0.35
AROUND = 0.7
"""A row is also as close as this share of its turn, or of the question that it answers."""
OF_THE_NAMED, ANSWERABLE = 0.33, 0.3
UNASKED, DATED = 0.25, 0.35
SMALL_TALK = 0.2
ENDED = 0.15
BEHIND = 0.25
"""A row loses this share of what it lags behind the closest."""


def relevance(index: Index, question: Question, signals: Signals, slots: Slots) -> Floats:
    wants = question.wants
    own = signals["meaning"] + KEYWORDS * signals["keywords"]
    around = AROUND * np.maximum(signals["source"], signals["reply"] / 2)
    close = np.maximum(own, (wants.fact + wants.list + wants.reply) * around)
    close += (
        DATED * (wants.reply + wants.nothing + 1 / 4) * signals["date"]
        + SUBJECT * signals["subject"]
    )
    floor = np.zeros_like(close)
    if question.names:
        is_answerable = _share(STEEPNESS * (close.max(initial=0) - ANSWERABLE))
        floor = OF_THE_NAMED * is_answerable * (3 + signals["speaker"]) / 4
    else:
        close -= UNASKED * (1 - signals["speaker"])
        is_talk = index.traits.category[slots] == CATEGORIES.index("chatter")
        close -= SMALL_TALK * (1 - wants.reply) * is_talk * index.traits.confidence[slots]
    close += CATEGORY * signals["category"]
    close -= ENDED * (wants.advice + wants.tasks) * index.having(RowStatus.SUPERSEDED, slots)
    close -= BEHIND * (close.max(initial=0) - close)
    odds = STEEPNESS * (close - np.array(EVEN_AT, np.float32)[:, None])
    return np.asarray(floor + (1 - floor) * (np.array(wants, np.float32) @ _share(odds)))


def _share(odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-odds))


SUBJECT = 0.1
CATEGORY = 0.25
