"""Text in pieces of bounded size, since a whole export is often a single line."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from memreel.importers.items import Problem

MAX_RECORD_CHARACTERS = 64_000_000
PIECE_CHARACTERS = 2_000_000

TOO_LONG = f"is longer than the limit of {MAX_RECORD_CHARACTERS:,} characters"
UNDECODABLE = "is not UTF-8 text; save the file as UTF-8, or name its encoding with --encoding"


class Line(NamedTuple):
    number: int
    text: str

    @property
    def where(self) -> str:
        return f"line {self.number}"


def whole_lines(pieces: Iterable[str]) -> Iterator[Line | Problem]:
    """A line past the limit is refused at that point, and the rest of it is never held."""
    number, size = 1, 0
    held: list[str] = []
    for piece in pieces:
        if size <= MAX_RECORD_CHARACTERS:
            held.append(piece)
            size += len(piece)
            if size > MAX_RECORD_CHARACTERS:
                held = []
                yield Problem(f"line {number}", TOO_LONG)
        if piece.endswith("\n"):
            if held:
                yield Line(number, "".join(held))
            number, size, held = number + 1, 0, []
    if held:
        yield Line(number, "".join(held))


def decoded(text: str) -> bool:
    """Bytes outside the encoding arrive as lone surrogates, and so spoil only their line."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True
