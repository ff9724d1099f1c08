"""The files of chat in a zip archive, or in the archives inside it."""

import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO

from memreel.importers.items import Item, Problem, Skipped

MAX_UNPACKED_BYTES = 8_000_000_000
MAX_PACKING_RATIO = 500
MAX_NESTING = 2
_RATIO_FROM_BYTES = 64_000_000

EXPORT_NAMES = "conversations*.json"
_WANTED = (
    (EXPORT_NAMES, "conversations*.zip"),
    ("*.json", "*.jsonl", "*.ndjson", "*.csv", "*.tsv"),
    ("*.zip",),
)
"""The first of these groups that an archive holds is read."""


class Unpacking:
    """One file's archives, which share the limits."""

    def __init__(self, read_text: Callable[[IO[bytes]], Iterator[Item]]) -> None:
        self._read_text = read_text
        self._packed = self._unpacked = 0

    def items(self, binary: IO[bytes], depth: int = 1) -> Iterator[Item]:
        try:
            archive = zipfile.ZipFile(binary)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            yield Problem("", "is a damaged or cut-off zip archive, or one in a pipe")
            return
        files = [m for m in archive.infolist() if not (m.is_dir() or _name(m).name.startswith("."))]
        groups = ([m for m in files if any(map(_name(m).match, names))] for names in _WANTED)
        members = next(filter(None, groups), [])
        if refusal := self._refusal(members):
            yield Problem("", refusal)
            return
        if others := len(files) - len(members):
            yield Skipped("other files in the archive", others)
        for member in sorted(members, key=_name):
            for item in self._member(archive, member, depth):
                if not isinstance(item, Skipped):
                    where = f"{member.filename}, {item.where}".removesuffix(", ")
                    item = replace(item, where=where)
                yield item

    def _refusal(self, members: list[zipfile.ZipInfo]) -> str | None:
        """The declared sizes can be trusted: `zipfile` reads no further than they say."""
        self._packed = self._packed or sum(member.compress_size for member in members)
        self._unpacked += sum(member.file_size for member in members)
        too_much = f"unpacks to {self._unpacked:,} bytes, over the limit of"
        if not members:
            return "is an archive with no JSON or CSV file in it; save a spreadsheet as CSV"
        if self._unpacked > MAX_UNPACKED_BYTES:
            return f"{too_much} {MAX_UNPACKED_BYTES:,}"
        if self._unpacked > max(_RATIO_FROM_BYTES, self._packed * MAX_PACKING_RATIO):
            return f"{too_much} {MAX_PACKING_RATIO} times its size"
        if any(member.flag_bits & 1 for member in members):
            return "is an archive with a password; unpack it first"
        return None

    def _member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, depth: int
    ) -> Iterator[Item]:
        try:
            with archive.open(member) as binary:
                if _name(member).suffix != ".zip":
                    yield from self._read_text(binary)
                elif depth == MAX_NESTING:
                    yield Problem("", f"lies inside {MAX_NESTING} archives; unpack the outer one")
                else:
                    # Seeking back in a packed file would unpack it again from its start.
                    with tempfile.TemporaryFile() as inner:
                        shutil.copyfileobj(binary, inner)
                        yield from self.items(inner, depth + 1)
        except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
            yield Problem("", f"cannot be unpacked: {error}")


def _name(member: zipfile.ZipInfo) -> PurePosixPath:
    return PurePosixPath(member.filename.lower())
