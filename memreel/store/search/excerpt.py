"""The part of a long text that bears on a question."""

import re
from collections.abc import Callable, Mapping

from memreel.text.sentences import sentence_spans
from memreel.text.terms import keywords

GAP = "…"
PIECE_CHARACTERS = 300
"""A longer sentence is cut between words."""
MOST_PIECES = 200
NEIGHBOUR_SHARE = 0.3

_PIECE = re.compile(
    rf"\S.{{0,{PIECE_CHARACTERS}}}(?<=\S)(?!\S)|\S{{1,{PIECE_CHARACTERS}}}", re.DOTALL
)


def excerpt(text: str, asked: Mapping[str, float], fits: Callable[[str], bool]) -> str:
    """The sentences that hold the most of `asked`, and those around them, as far as they fit."""
    spans = [
        piece.span()
        for start, end in sentence_spans(text)
        for piece in _PIECE.finditer(text, start, end)
    ]
    own = [sum(asked[w] for w in sorted(keywords(text[a:b]) & asked.keys())) for a, b in spans]
    around = zip([0, *own], own, [*own[1:], 0], strict=False)
    scores = [here + NEIGHBOUR_SHARE * max(before, after) for before, here, after in around]
    order = sorted(range(len(spans)), key=lambda n: -scores[n])[:MOST_PIECES]

    def joined(count: int) -> str:
        chosen = sorted(order[:count])
        parts = []
        for previous, n in zip([-1, *chosen], chosen, strict=False):
            start, end = spans[n]
            follows = n == previous + 1
            parts.append(
                text[spans[previous][1] if n else start : end]
                if follows
                else f" {GAP} {text[start:end]}"
            )
        tail = f" {GAP}" if chosen and chosen[-1] < len(spans) - 1 else ""
        return ("".join(parts) + tail).strip()

    count = 0
    while count < len(order) and fits(joined(count + 1)):
        count += 1
    return joined(count)
