"""From a file or an archive to its records, by what the first lines look like."""

import io
import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from os import PathLike
from pathlib import Path, PurePosixPath
from typing import IO

from memreel.importers.items import Item, Options, Problem, Record, Skipped
from memreel.importers.json_records import document_records, line_records
from memreel.importers.lines import PIECE_CHARACTERS, UNDECODABLE, decoded
from memreel.importers.tables import find_header, table_records
from memreel.importers.turns import turns_in

MAX_UNPACKED_BYTES = 8_000_000_000
MAX_PACKING_RATIO = 500
_RATIO_FROM_BYTES = 64_000_000
_HEAD_LINES = 50

EXPORT_NAMES = "conversations*.json"
_TEXT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ".tsv")
_OPENS_JSON = re.compile(r'\{|\[\s*([{\["\]]|$)')
_UNKNOWN = "is not JSON, JSON Lines, or CSV with a column named content, text or message"


def read_turns(
    file: str | PathLike[str] | io.BufferedReader, options: Options | None = None
) -> Iterator[Item]:
    """Each turn in a file, and each thing that is left out. A bad file is a `Problem` too."""
    options = options or Options()
    try:
        with file if isinstance(file, io.BufferedReader) else Path(file).open("rb") as binary:
            zipped = binary.peek(4)[:4] in (b"PK\x03\x04", b"PK\x05\x06")
            yield from (_archive if zipped else _text)(binary, options)
    except OSError as error:
        yield Problem("", f"cannot be read: {error.strerror or error}")


def _archive(binary: IO[bytes], options: Options) -> Iterator[Item]:
    try:
        archive = zipfile.ZipFile(binary)
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        yield Problem("", "is a damaged or cut-off zip archive, or one in a pipe")
        return
    files = [m for m in archive.infolist() if not m.is_dir() and not _name(m).name.startswith(".")]
    members = [m for m in files if _name(m).match(EXPORT_NAMES)] or [
        m for m in files if _name(m).suffix in _TEXT_SUFFIXES
    ]
    if refusal := _refusal(members):
        yield Problem("", refusal)
        return
    if others := len(files) - len(members):
        yield Skipped("other files in the archive", others)
    for member in sorted(members, key=_name):
        for item in _member(archive, member, options):
            if not isinstance(item, Skipped):
                item = replace(item, where=f"{member.filename}, {item.where}".removesuffix(", "))
            yield item


def _name(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.lower())


def _refusal(members: list[zipfile.ZipInfo]) -> str | None:
    """The declared sizes can be trusted: `zipfile` reads no further than they say."""
    unpacked = sum(member.file_size for member in members)
    packed = sum(member.compress_size for member in members)
    if not members:
        return "is an archive with no JSON or CSV file in it; save a spreadsheet as CSV"
    if unpacked > MAX_UNPACKED_BYTES:
        return f"unpacks to {unpacked:,} bytes, over the limit of {MAX_UNPACKED_BYTES:,}"
    if unpacked > max(_RATIO_FROM_BYTES, packed * MAX_PACKING_RATIO):
        return (
            f"unpacks to {unpacked:,} bytes, over the limit of {MAX_PACKING_RATIO} times its size"
        )
    if any(member.flag_bits & 1 for member in members):
        return "is an archive with a password; unpack it first"
    return None


def _member(archive: zipfile.ZipFile, member: zipfile.ZipInfo, options: Options) -> Iterator[Item]:
    try:
        with archive.open(member) as binary:
            yield from _text(binary, options)
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        yield Problem("", f"cannot be unpacked: {error}")


def _text(binary: IO[bytes], options: Options) -> Iterator[Item]:
    empty = True
    with io.TextIOWrapper(binary, options.encoding, errors="surrogateescape") as text:
        pieces = iter(partial(text.readline, PIECE_CHARACTERS), "")
        try:
            for item in turns_in(_records(pieces), options):
                empty = empty and isinstance(item, Skipped)
                yield item
        except UnicodeError:
            yield Problem("", f"is not {options.encoding} text")
            return
    if empty:
        yield Problem("", "holds no turns")


def _records(pieces: Iterator[str]) -> Iterator[Record | Skipped | Problem]:
    head = _head(pieces)
    whole = chain(head, pieces)
    filled = [line for line in head if line.strip()]
    if not filled:
        return line_records(whole)
    if _OPENS_JSON.match(filled[0].lstrip()):
        return line_records(whole) if _one_per_line(filled) else document_records(whole)
    if header := find_header(head):
        return table_records(whole, header)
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
