"""Who is using which part of a mirror, so that nothing is dropped from under anyone."""

import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from math import inf
from pathlib import Path

from filelock import FileLock, Timeout

from memreel.errors import StorageError


class PartitionUse:
    """By this process. Its `guard` is held while the partition is being dropped."""

    def __init__(self) -> None:
        self.guard = threading.Lock()
        self.leases: set[object] = set()
        self.whole_at = -inf
        self.guests_at: dict[str, float] = {}

    def note(self, guest: str | None = None) -> None:
        """Before reading all of the partition, or one user of it."""
        with self.guard:
            if guest is None:
                self.whole_at = time.monotonic()
            else:
                self.guests_at[guest] = time.monotonic()


class Use:
    """Each opener of a mirror holds the lock of a file, which the system frees if it dies."""

    def __init__(self, folder: Path) -> None:
        self.of: dict[int, PartitionUse] = defaultdict(PartitionUse)
        self._door = FileLock(folder / "openers.lock")
        self._path = folder / "openers" / f"{secrets.token_hex(8)}.lock"
        self._presence = FileLock(self._path, thread_local=False)
        try:
            with self._door:
                self._presence.acquire()
        except OSError as error:
            raise StorageError(f"cannot use {folder}: {error.strerror}; set kafka.cache") from error

    @contextmanager
    def exclusive(self) -> Iterator[bool]:
        """Whether no other has the mirror open. None can open it until the block ends."""
        with self._door:
            yield all(_is_left(path) for path in self._path.parent.iterdir() if path != self._path)

    def close(self) -> None:
        with suppress(OSError):
            self._presence.release()
            self._path.unlink()


def _is_left(path: Path) -> bool:
    try:
        FileLock(path).acquire(blocking=False).lock.release()
    except Timeout:
        return False
    path.unlink(missing_ok=True)
    return True
