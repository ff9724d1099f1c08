"""Cutting text into sentences, without cutting code, URLs, numbers or abbreviations."""

import re
from collections.abc import Iterator

FENCE = "```"

_ABBREVIATIONS = "mr mrs ms dr prof st mt jr sr vs approx e.g i.e cf fig inc ltd"
_NOT_AN_END = "".join(rf"(?<!\b{re.escape(word)})" for word in _ABBREVIATIONS.split())
_CLOSERS = r"""["'”’)\]」』）*_]*+"""

_PIECE = re.compile(
    rf"""
      (?P<block>{FENCE}.*?(?:{FENCE}|\Z))
    | (?P<whole>`[^`\n]{{1,500}}` | ^[ \t]*+\d{{1,3}}[.)](?=[ ]))    # code; a list's numeral
    | \n
    | [。！？।؟]++{_CLOSERS}
    | (?<![.!?])[!?][.!?]*+{_CLOSERS}(?=\s)
    | (?=\.)(?<![.!?])(?i:{_NOT_AN_END})(?<!(?<![\w'’])[A-HJ-Z])    # not after an initial
      (?:(?<!\.\w)\.{_CLOSERS}(?=\s) | \.++{_CLOSERS}(?=\s++[^\sa-z]))
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


def sentences(text: str) -> list[str]:
    """The sentences as they were written. A line ends one, and a fenced block is one."""
    return [text[start:end] for start, end in sentence_spans(text)]


def sentence_spans(text: str) -> Iterator[tuple[int, int]]:
    """Where each sentence starts and ends, without the space around it."""
    start = 0
    for cut in _cuts(text):
        piece = text[start:cut]
        if piece.strip():
            yield cut - len(piece.lstrip()), start + len(piece.rstrip())
        start = cut


def _cuts(text: str) -> Iterator[int]:
    for piece in _PIECE.finditer(text):
        if piece["block"]:
            yield piece.start()
        if not piece["whole"]:
            yield piece.end()
    yield len(text)
