"""Records from a CSV file, as spreadsheets and people write them."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

from memreel.importers.fields import field_of, plain, unused
from memreel.importers.items import Options, Problem, Record, Skipped
from memreel.importers.lines import (
    MAX_RECORD_CHARACTERS,
    UNDECODABLE,
    Line,
    decoded,
    whole_lines,
)
from memreel.importers.speakers import in_doubt, is_read, telling_column

_SEPARATORS = ",;\t|"
_MAX_HEADER_CHARACTERS = 20_000
_SPACE_AFTER_QUOTE = re.compile(r'(?<=") +$')


@dataclass(frozen=True)
class Header:
    line_number: int
    separator: str
    names: list[str]
    below: Sequence[str]
    """The first lines under it."""

    @property
    def fields(self) -> set[str]:
        return {field for name in self.names if (field := field_of(name))}


def find_header(head: Sequence[str]) -> Header | None:
    """The first line that names two known columns, or else one that names the text's.

    A title may name one, and so may a row of data, which its numbers give away.
    """
    candidates = (
        Header(number, separator, [name.strip() for name in names], head[number:])
        for number, line in enumerate(head, 1)
        if len(line) <= _MAX_HEADER_CHARACTERS
        for separator in _SEPARATORS
        for names in csv.reader([line], delimiter=separator, skipinitialspace=True)
    )
    worded = [h for h in candidates if not any(name[:1].isdigit() for name in h.names)]
    likely = [h for h in worded if len(h.fields) > 1 or "content" in h.fields]
    header = max(likely, key=lambda h: min(len(h.fields), 2), default=None)
    return header if header and "content" in header.fields else None


def table_records(
    pieces: Iterable[str], header: Header, options: Options
) -> Iterator[Record | Skipped | Problem]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    if fault := _fault(header, options):
        yield Problem(f"line {header.line_number}", fault)
        return
    skipped = [n for n in unused(header.names) if n and not is_read(n, options)]
    yield from (Skipped(f"column {name!r}") for name in skipped)
    lines = whole_lines(pieces)
    for line in lines:
        if isinstance(line, Problem):
            yield line
        elif line.number > header.line_number:
            yield from _rows(line, lines, header)
        elif line.number < header.line_number and line.text.strip(f"{_SEPARATORS} \n"):
            yield Skipped("lines above the header")


def _fault(header: Header, options: Options) -> str | None:
    known = [plain(name) for name in header.names if field_of(name)]
    if twice := next((name for name in known if known.count(name) > 1), None):
        return f"has two columns named {twice}; rename one"
    if chosen := options.speaker_column:
        return None if chosen in header.names else f"has no column {chosen!r} for --speaker-column"
    rows = csv.reader(header.below, delimiter=header.separator, skipinitialspace=True)
    column = telling_column(header.names, [row for row in rows if any(row)])
    return f"the column {in_doubt(column)}" if column and not options.role else None


def _rows(
    first: Line, rest: Iterable[Line | Problem], header: Header
) -> Iterator[Record | Skipped | Problem]:
    """The row that starts at a line. If a stray quote swallows others, each is read on its own."""
    taken: list[Line | Problem] = []

    def texts() -> Iterator[str]:
        size = 0
        for line in chain([first], rest):
            taken.append(line)
            if isinstance(line, Problem) or size > MAX_RECORD_CHARACTERS:
                return
            size += len(line.text)
            yield _SPACE_AFTER_QUOTE.sub("", line.text)

    rows = csv.reader(texts(), delimiter=header.separator, skipinitialspace=True, strict=True)
    try:
        cells = [cell.strip() for cell in next(rows)]
    except csv.Error:
        yield Problem(first.where, 'has a stray quote; inside a quoted cell, write " as ""')
        for line in taken[1:]:
            yield from [line] if isinstance(line, Problem) else _rows(line, (), header)
    else:
        if any(cells):
            yield _record(first.where, cells, header.names)


def _record(where: str, cells: list[str], names: list[str]) -> Record | Skipped | Problem:
    if not all(map(decoded, cells)):
        return Problem(where, UNDECODABLE)
    if [cell.lstrip("\ufeff") for cell in cells] == names:
        return Skipped("repeated headers")
    if len(cells) < len(names) and cells[0].startswith("#"):
        return Skipped("comments")
    width = max(number for number, name in enumerate(names, 1) if name)
    if any(cells[width:]):
        return Problem(where, "has more cells than the header; quote text that holds the separator")
    row: dict[str, Any] = dict(zip(names, cells, strict=False))
    if len(cells) == 1 < width or "content" not in map(field_of, row):
        return Problem(where, f"has {len(cells)} of the header's {width} cells")
    for name, cell in row.items():
        if field_of(name) == "metadata":
            with suppress(ValueError, RecursionError):  # refused by name with the rest of the turn
                row[name] = json.loads(cell)
    return Record(where, row)
