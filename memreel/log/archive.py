"""A store as one JSON Lines file: an opening line, the events as logged, and a closing line."""

import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

from memreel.errors import DamagedLog, InvalidInput, StorageError, UpgradeNeeded
from memreel.events import codec
from memreel.events.envelope import Record

_MARK = b'{"memreel_archive":'
_OPENINGS = [_MARK + b"%d}" % number for number in range(1, codec.FORMAT + 1)]
_CLOSING = b'{"events":%d}'


def is_archive(location: str | Path) -> bool:
    return "://" not in str(location) and Path(location).suffix.lower() == ".jsonl"


def read(path: Path) -> Iterator[Record]:
    """The closing line counts the events, so a file that was cut short never passes for whole."""
    try:
        with path.open("rb") as file:
            raw = iter(partial(file.readline, 2 * codec.MAX_EVENT_BYTES), b"")
            lines = filter(None, map(bytes.strip, raw))
            _require_opening(path, next(lines, b""))
            for count, line in enumerate(lines):
                if line == _CLOSING % count and not next(lines, None):
                    return
                try:
                    yield codec.record_of(line)
                except DamagedLog:
                    raise DamagedLog(f"{path} is damaged after {count:,} events") from None
    except OSError as error:
        raise StorageError(f"cannot read {path}: {error.strerror}") from error
    raise DamagedLog(f"{path} was cut short: its closing line is missing")


def write(path: Path, records: Iterable[Record]) -> None:
    """An earlier archive at this path stays whole until the new one is."""
    partial_path = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial_path.open("wb") as file:
                file.write(_OPENINGS[-1] + b"\n")
                count = sum(bool(file.write(record.body + b"\n")) for record in records)
                file.write(_CLOSING % count + b"\n")
                file.flush()
                _sync(file.fileno())
            partial_path.replace(path)
        finally:
            partial_path.unlink(missing_ok=True)
    except OSError as error:
        raise StorageError(f"cannot write {path}: {error.strerror}") from error


def _sync(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":  # where that leaves the data in the drive's cache
        import fcntl

        with suppress(OSError):  # not every file system has it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def _require_opening(path: Path, line: bytes) -> None:
    if not line.startswith(_MARK):
        raise InvalidInput(f"{path} is not a memreel archive; a file of turns is for `import`")
    if line not in _OPENINGS:
        raise UpgradeNeeded(f"{path} was written by a later release; upgrade memreel")
