"""Records from JSON Lines, and from a JSON document too large to hold."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import Any

import ijson

from memreel.errors import InvalidInput
from memreel.importers.items import Problem, Record
from memreel.importers.lines import (
    MAX_RECORD_CHARACTERS,
    TOO_LONG,
    UNDECODABLE,
    Line,
    decoded,
    whole_lines,
)

MAX_DEPTH = 100
_BUILT = frozenset({"start_map", "start_array", "number"})
_TOO_DEEP = f"is nested deeper than the limit of {MAX_DEPTH} levels"

# Python writes NaN for an empty cell of a data frame.
_LINE_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
_PLAINER = {
    "premature EOF": "it is cut off",
    "invalid char in json text": "it has NaN, a comment or a stray character",
    "unallowed token at this point in JSON text": "it has a stray comma or bracket",
}

_SOUND_OR_HALF = re.compile(
    r"\\(?:(\\|ud[89ab]..\\ud[c-f]..)|ud[89a-f][0-9a-f]{2})", flags=re.IGNORECASE
)
_PAIR_CHARACTERS = len(r"\ud83d\ude00")


def line_records(pieces: Iterable[str]) -> Iterator[Record | Problem]:
    for line in whole_lines(pieces):
        if isinstance(line, Problem):
            yield line
        elif line.text.strip():
            yield _parsed(line)


def _parsed(line: Line) -> Record | Problem:
    if not decoded(line.text):
        return Problem(line.where, UNDECODABLE)
    try:
        # Files joined with `cat` have a byte order mark at each seam.
        value = _LINE_DECODER.decode(line.text.removeprefix("\ufeff").rstrip())
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        return Problem(line.where, f"is not JSON: {cause} at column {error.colno}")
    except ValueError:
        return Problem(line.where, "holds a number with too many digits")
    except RecursionError:
        return Problem(line.where, _TOO_DEEP)
    return Problem(line.where, _TOO_DEEP) if _too_deep(value) else Record(line.where, value)


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = [n.values() if type(n) is dict else n for n in level if type(n) in (dict, list)]
        if not nests:
            return False
        level = [inner for nest in nests for inner in nest]
    return True


def document_records(pieces: Iterable[str]) -> Iterator[Record | Problem]:
    """The items of an array one at a time; any other value whole. Broken JSON ends the reading."""
    document = _Document(pieces)
    try:
        yield from document.records()
    except ijson.JSONError as error:
        yield document.stopped(f"is not JSON: {_complaint(error)}")
    except UnicodeEncodeError:
        yield document.stopped(UNDECODABLE)
    except InvalidInput as error:
        yield document.stopped(str(error))


class _Document:
    def __init__(self, pieces: Iterable[str]) -> None:
        self._line = 1
        self._item = 0
        self._record_characters = 0
        self._events = self._parse(pieces)

    def records(self) -> Iterator[Record]:
        for event, value in self._events:
            if event != "start_array":
                yield self._record(event, value)
                continue
            for event, value in self._events:
                if event == "end_array":
                    break
                self._item += 1
                yield self._record(event, value)

    def stopped(self, cause: str) -> Problem:
        return Problem(self._where, f"{cause}; the rest of the file was not read")

    @property
    def _where(self) -> str:
        return f"line {self._line}, item {self._item}" if self._item else f"line {self._line}"

    def _record(self, event: str, value: Any) -> Record:
        record = Record(self._where, self._build(event, value, 1))
        self._record_characters = 0
        return record

    def _build(self, event: str, value: Any, depth: int) -> Any:
        """`ijson.items` would do this with no limit on depth, in memory quadratic in it."""
        if event not in ("start_map", "start_array"):
            return float(value) if type(value) is Decimal else value
        if depth > MAX_DEPTH:
            raise InvalidInput(_TOO_DEEP)
        members: list[Any] = []
        for inner, value in self._events:
            if inner in ("end_map", "end_array"):
                break
            members.append(self._build(inner, value, depth + 1) if inner in _BUILT else value)
        if event == "start_array":
            return members
        return dict(zip(members[::2], members[1::2], strict=True))

    def _parse(self, pieces: Iterable[str]) -> Iterator[tuple[str, Any]]:
        events = ijson.sendable_list()
        parser = ijson.basic_parse_coro(events, multiple_values=True)
        line_ended = False
        for piece in _without_half_emoji(pieces):
            self._line += line_ended
            line_ended = piece.endswith("\n")
            self._record_characters += len(piece)
            if self._record_characters > MAX_RECORD_CHARACTERS:
                raise InvalidInput(TOO_LONG)
            try:
                parser.send(piece.encode())
            except ijson.JSONError:
                yield from events  # what came before the fault is good
                raise
            yield from events
            events.clear()
        parser.close()
        yield from events


def _without_half_emoji(pieces: Iterable[str]) -> Iterator[str]:
    """Exports hold escapes of lone surrogates, at which ijson raises or eats the next letter."""
    held = ""
    for piece in pieces:
        held += piece
        cut_in_escape = "\\" in held[-_PAIR_CHARACTERS:] and not held.endswith("\n")
        if not cut_in_escape or len(held) > MAX_RECORD_CHARACTERS:
            yield _mended(held)
            held = ""
    if held:
        yield _mended(held)


def _mended(text: str) -> str:
    return _SOUND_OR_HALF.sub(lambda match: match[0] if match[1] else r"\ufffd", text)


def _complaint(error: Exception) -> str:
    """The parser's first line, without its excerpt of the file."""
    message = error.args[0]
    text = message.decode(errors="replace") if isinstance(message, bytes) else str(message)
    complaint = text.partition("\n")[0].rpartition("error: ")[2].rstrip(".")
    return _PLAINER.get(complaint, complaint)
