"""Frames that stand in another turn: a role-play under way, or a "just kidding" that came next."""

from collections.abc import Iterator
from datetime import timedelta
from itertools import islice
from typing import NamedTuple

from memreel.projections.rows import TurnRow
from memreel.projections.state import State
from memreel.reading.statements import LONGEST_CUT, words_alone
from memreel.text.sentences import sentences

NEARBY_TURNS = 24
NEARBY_EVENTS = 512
NEARBY = timedelta(hours=1)
SURE = 0.8
"""A frame takes other turns out of the speaker's mouth, so it must be this likely."""
RETRACTION_CHARACTERS = 40


class Frame(NamedTuple):
    turn: TurnRow
    words: str


class Around(NamedTuple):
    """What the same speaker said near a turn, nearest first."""

    before: list[TurnRow]
    after: list[TurnRow]


def around(state: State, turn: TurnRow) -> Around:
    def own(step: int) -> Iterator[TurnRow]:
        seqs = range(turn.seq + step, max(0, turn.seq + step * NEARBY_EVENTS), step)
        for other in islice(filter(None, map(state.turns.get, seqs)), NEARBY_TURNS):
            if abs(other.at - turn.at) > NEARBY:
                return
            is_same = (other.place, other.speaker) == (turn.place, turn.speaker)
            if is_same and not other.forgotten:
                yield other

    if turn.role != "user":
        return Around([], [])
    return Around(list(own(-1)), list(islice(own(1), 1)))


def frame_around(turn: TurnRow, near: Around) -> Frame | None:
    for other in near.after:
        is_short = len(other.content) <= RETRACTION_CHARACTERS
        if is_short and words_alone(other.content)["frame"]["closes"] >= SURE:
            return Frame(other, other.content.strip())
    for other in (turn, *near.before):
        for sentence in sentences(other.content[:LONGEST_CUT])[:2]:
            scene = words_alone(sentence)["scene"]
            if scene["stops"] >= 0.5 or (scene["starts"] >= SURE and other is turn):
                return None
            if scene["starts"] >= SURE:
                return Frame(other, sentence)
    return None
