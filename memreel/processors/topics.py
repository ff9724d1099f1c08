"""Labelling a segment with the words that it keeps coming back to."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from memreel.projections.rows import TurnRow
from memreel.text.echo import without_echo
from memreel.text.english.terms import terms
from memreel.text.english.words import VAGUE
from memreel.text.tokens import CJK

LABEL_WORDS = 3
READ_CHARACTERS = 1_000
"""Of each turn. A long one names its subject early."""

# Hangul is written with spaces. Chinese and Japanese are not, so a clause stands for a word.
_WORD = re.compile(rf"://\S+|\b([{CJK}]{{2,12}}|[^\W\d_]{{3,24}})\b")


def topic_of(turns: Sequence[TurnRow]) -> str:
    """The specific words that most turns share; among equals, the most said, then the first."""
    names = [turn.name.casefold() for turn in turns if turn.name]
    spelling: dict[str, str] = {}
    spread: Counter[str] = Counter()
    uses: Counter[str] = Counter()
    for turn in turns:
        stems = []
        for stem, word in _specific_words(turn):
            if not any(name.startswith(word.casefold()) for name in names):
                spelling.setdefault(stem, word)
                stems.append(stem)
        spread.update(set(stems))
        uses.update(stems)
    ranked = sorted(spelling, key=lambda stem: (-spread[stem], -uses[stem]))
    return ", ".join(spelling[stem] for stem in ranked[:LABEL_WORDS])


def _specific_words(turn: TurnRow) -> Iterator[tuple[str, str]]:
    for word in _WORD.findall(without_echo(turn.content)[:READ_CHARACTERS]):
        if (stems := terms(word)) and stems[0] not in VAGUE:
            yield stems[0], word
