"""From a file or an archive to its records, by what the first lines look like."""

import io
import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import IO

from memreel.importers.archives import EXPORT_NAMES, Unpacking
from memreel.importers.items import Item, Options, Problem, Record, Skipped
from memreel.importers.json_records import document_records, line_records
from memreel.importers.lines import PIECE_CHARACTERS, UNDECODABLE, decoded
from memreel.importers.tables import find_header, table_records
from memreel.importers.turns import turns_in

__all__ = ["EXPORT_NAMES", "read_turns"]

_HEAD_LINES = 50
_OPENS_JSON = re.compile(r'\{|\[\s*([{\["\]]|$)')
_UNKNOWN = "is not JSON, JSON Lines, or CSV with a column named content, text or message"


def read_turns(
    file: str | PathLike[str] | io.BufferedReader, options: Options | None = None
) -> Iterator[Item]:
    """Each turn in a file, and each thing that is left out. A bad file is a `Problem` too."""
    options = options or Options()
    try:
        with file if isinstance(file, io.BufferedReader) else Path(file).open("rb") as binary:
            start, read_text = binary.peek(4)[:4], partial(_text, options=options)
            if start.startswith(b"\x1f\x8b"):
                yield Problem("", "is packed with gzip; unpack it first")
            elif start in (b"PK\x03\x04", b"PK\x05\x06"):
                yield from Unpacking(read_text).items(binary)
            else:
                yield from read_text(binary)
    except OSError as error:
        yield Problem("", f"cannot be read: {error.strerror or error}")


def _text(binary: IO[bytes], options: Options) -> Iterator[Item]:
    empty = True
    with io.TextIOWrapper(binary, options.encoding, errors="surrogateescape") as text:
        pieces = iter(partial(text.readline, PIECE_CHARACTERS), "")
        try:
            for item in turns_in(_records(pieces, options), options):
                empty = empty and isinstance(item, Skipped)
                yield item
        except UnicodeError:
            yield Problem("", f"is not {options.encoding} text")
            return
    if empty:
        yield Problem("", "holds no turns")


def _records(pieces: Iterator[str], options: Options) -> Iterator[Record | Skipped | Problem]:
    head = _head(pieces)
    whole = chain(head, pieces)
    filled = [line for line in head if line.strip()]
    if not filled:
        return line_records(whole)
    if _OPENS_JSON.match(filled[0].lstrip()):
        return line_records(whole) if _one_per_line(filled) else document_records(whole)
    if header := find_header(head):
        return table_records(whole, header, options)
    if any(line.startswith("{") and _is_json(line) for line in filled):
        return line_records(whole)
    if start := next((n for n, line in enumerate(head, 1) if _OPENS_JSON.match(line)), None):
        return iter([Problem("", f"has other text above its JSON, which starts at line {start}")])
    return iter([Problem("", _UNKNOWN if all(map(decoded, head)) else UNDECODABLE)])


def _head(pieces: Iterator[str]) -> list[str]:
    head: list[str] = []
    for piece in pieces:
        head.append(piece)
        if len(head) == _HEAD_LINES or len(piece) == PIECE_CHARACTERS:
            break
    return head


def _one_per_line(filled: list[str]) -> bool:
    """Whether this is JSON Lines, perhaps with a bad first line, and not one value over many."""
    first = filled[0].strip()
    if first.startswith("["):
        return len(filled) > 1 and _is_json(first)
    if len(filled) == 1 or _is_json(first):
        return True
    if first.endswith(("{", "[", ":")):
        return False
    return any(line.startswith("{") and _is_json(line) for line in filled[1:3]) or first[-1] == "}"


def _is_json(line: str) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return False
    return True
