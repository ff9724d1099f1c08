"""The files that spare a cold user a fold. They are a cache: losing one changes no answer.

A file is named `KIND-SEQ-TIE-CHECKSUM`. The tie is a hash of event `SEQ` and of the fold's code.
One is used only if its tie and its checksum hold, and nothing has been erased since `SEQ`.
"""

import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import file_digest, sha256
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from xxhash import xxh3_64, xxh3_64_hexdigest

from memreel.diagnostics import logger
from memreel.errors import StorageError
from memreel.events import codec
from memreel.log.protocol import Log
from memreel.projections import snapshot
from memreel.projections.layered import Arrays
from memreel.projections.stream import Stream
from memreel.runtime import array_files

STATE = "state"
STATES_KEPT = 4
"""For each user: the newest, and earlier ones for `as_of`. Of each graph there is one."""

_NAME = re.compile(r"(\w+)-(\d{1,18})-(\w+)-(\w+)")


class _File(NamedTuple):
    seq: int
    tie: str
    checksum: str
    path: Path


class Snapshots:
    def __init__(self, log: Log) -> None:
        self._journal, self.folder = log.journal, log.projections / "snapshots"
        # Writing and erasing take turns, or a file could appear just after its words were erased.
        self._lock = FileLock(log.projections.with_name("snapshots.lock"))

    def restore(self, stream: Stream, at_most: int) -> None:
        """Move an empty stream to the latest usable snapshot up to a seq, if there is one."""
        for path in self.checked(stream.user_id, STATE, at_most):
            with suppress(OSError):  # another process has just replaced it
                snapshot.restore(stream, array_files.read(path))
                return

    def save(self, user_id: str, seq: int, head: str, arrays: Arrays) -> None:
        self.write(user_id, STATE, seq, head, lambda path: array_files.write(path, arrays))

    def seqs(self, user_id: str) -> list[int]:
        return [file.seq for file in self._files(user_id, STATE)]

    def discard(self, user_ids: Iterable[str] | None = None) -> None:
        """Those of some users, or of all."""
        with self._lock:
            for folder in [self.folder] if user_ids is None else map(self._folder_of, user_ids):
                with suppress(FileNotFoundError):
                    shutil.rmtree(folder)

    def checked(self, user_id: str, kind: str, at_most: int) -> Iterator[Path]:
        """Latest first."""
        for file in reversed(self._files(user_id, kind)):
            if file.seq <= at_most and file.tie == self._tie(user_id, file.seq):
                with suppress(OSError):
                    if _checksum(file.path) == file.checksum:
                        yield file.path
                    else:
                        logger.warning("dropping a damaged snapshot", path=str(file.path))
                        file.path.unlink()

    def write(
        self, user_id: str, kind: str, seq: int, head: str, write: Callable[[Path], object]
    ) -> None:
        """`head` is the hash of event `seq`. Nothing is fsynced: the checksum tells a torn file."""
        partial = self._folder_of(user_id) / "partial"
        try:
            with self._lock:
                if (tie := self._tie(user_id, seq)) != _tie_of(head):
                    return
                partial.parent.mkdir(parents=True, exist_ok=True)
                try:
                    write(partial)
                    partial.replace(partial.with_name(f"{kind}-{seq}-{tie}-{_checksum(partial)}"))
                finally:
                    partial.unlink(missing_ok=True)
                self._thin_out(user_id, kind)
        except (OSError, StorageError) as error:
            logger.info("snapshot not saved", reason=type(error).__name__)

    def _thin_out(self, user_id: str, kind: str) -> None:
        files = self._files(user_id, kind)
        kept = [file for file in files if file.tie == self._tie(user_id, file.seq)]
        while len(kept) > (STATES_KEPT if kind == STATE else 1):
            gaps = [later - earlier for earlier, later in pairwise([0, *(f.seq for f in kept)])]
            del kept[gaps.index(min(gaps[:-1]))]  # the one that saves the least folding
        for file in {*files} - {*kept}:
            file.path.unlink(missing_ok=True)

    def _tie(self, user_id: str, seq: int) -> str | None:
        with suppress(StorageError):
            for record in self._journal.get(user_id, [seq]):
                if not self._journal.last_erasure(user_id, after=seq):
                    return _tie_of(codec.hash_of(record))
        return None

    def _files(self, user_id: str, kind: str) -> list[_File]:
        with suppress(OSError):
            named = ((_NAME.fullmatch(p.name), p) for p in self._folder_of(user_id).iterdir())
            return sorted(_File(int(n[2]), n[3], n[4], p) for n, p in named if n and n[1] == kind)
        return []

    def _folder_of(self, user_id: str) -> Path:
        return self.folder / sha256(user_id.encode()).hexdigest()[:32]


@dataclass(frozen=True)
class SavedGraph:
    """Where the graph of one kind of row is kept, for a stream that stood at `seq`."""

    snapshots: Snapshots
    user_id: str
    seq: int
    head: str
    kind: str

    def checked(self) -> Path | None:
        return next(self.snapshots.checked(self.user_id, self.kind, self.seq), None)

    def save(self, write: Callable[[Path], object]) -> None:
        self.snapshots.write(self.user_id, self.kind, self.seq, self.head, write)


def _tie_of(head: str) -> str:
    return xxh3_64_hexdigest(f"{snapshot.fold_version()} {head}".encode())


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, xxh3_64).hexdigest()
