"""The part of a text that bears on a question."""

import re
from bisect import bisect_left
from collections.abc import Callable, Mapping
from functools import lru_cache

from memreel.events.base import Span
from memreel.text.english.dates import without_dates
from memreel.text.english.replies import WHEN_ASKED
from memreel.text.english.salience import salience
from memreel.text.english.terms import keywords
from memreel.text.english.words import SPARE_WORDS
from memreel.text.sentences import sentence_spans

GAP = "…"
PIECE_CHARACTERS = 300
"""A longer sentence is cut between words."""
NEIGHBOUR_SHARE = 0.3
TELLING = 0.75
"""A sentence this salient belongs to the gist, whatever was asked."""

_WORD = re.compile(r"(?<!\S)([\w'’]+),? ")
_PIECE = re.compile(
    rf"\S.{{0,{PIECE_CHARACTERS}}}(?<=\S)(?!\S)|\S{{1,{PIECE_CHARACTERS}}}", re.DOTALL
)


def excerpt(text: str, asked: Mapping[str, float], fits: Callable[[str], bool]) -> str:
    """The sentences that hold most of `asked`, and their neighbours, as far as they fit.

    It is the text's beginning if no sentence holds any, and empty if not even the best fits.
    """
    spans = [
        piece.span()
        for start, end in sentence_spans(text)
        for piece in _PIECE.finditer(text, start, end)
    ]
    order = _by_bearing([keywords(text[start:end]) for start, end in spans], asked)

    def of_best(count: int) -> str:
        return _joined(text, spans, sorted(order[:count]))

    count = bisect_left(range(1, len(order) + 1), True, key=lambda n: not fits(of_best(n)))
    return of_best(count) if count else ""


def gist(text: str, asked: Mapping[str, float]) -> str:
    """A short text's most telling sentences, and those that hold a word of `asked`."""
    spans, scores, words = _sentences(text)
    least = min(TELLING, max(scores, default=0))
    chosen = [n for n, own in enumerate(words) if scores[n] >= least or not own.isdisjoint(asked)]
    return _joined(text, spans, chosen)


@lru_cache(maxsize=4096)
def clipped(text: str, said: str, kept: tuple[Span, ...]) -> str:
    """Without its dates, and the words that compression dropped if they carry little."""
    text = without_dates(text)
    spare = _words(said) - _words(" ".join(said[start:end] for start, end in kept))
    spare &= SPARE_WORDS
    return _WORD.sub(lambda word: "" if word[1].casefold() in spare else word[0], text).strip()


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


@lru_cache(maxsize=4096)
def _sentences(text: str) -> tuple[list[Span], list[float], list[set[str]]]:
    spans = list(sentence_spans(text))
    if text.startswith(WHEN_ASKED) and len(spans) > 1:  # "Yes!" needs what follows it
        spans[:2] = [(spans[0][0], spans[1][1])]
    said = [text[start:end] for start, end in spans]
    return spans, list(map(salience, said)), list(map(keywords, said))


def _by_bearing(pieces: list[set[str]], asked: Mapping[str, float]) -> list[int]:
    own = [sum(share for word, share in asked.items() if word in piece) for piece in pieces]
    around = zip([0, *own], own, [*own[1:], 0], strict=False)
    scores = [here + NEIGHBOUR_SHARE * max(before, after) for before, here, after in around]
    bearing = [n for n, score in enumerate(scores) if score]
    return sorted(bearing, key=lambda n: -scores[n]) or list(range(len(pieces)))


def _joined(text: str, spans: list[Span], chosen: list[int]) -> str:
    parts, previous = [], -1
    for n in chosen:
        start, end = spans[n]
        if n > previous + 1:
            parts.append(f" {GAP} ")
        elif n:
            start = spans[previous][1]  # with the space or line break between them
        parts.append(text[start:end])
        previous = n
    if previous < len(spans) - 1:
        parts.append(f" {GAP}")
    return "".join(parts).strip()
