"""The lock around every write to a database, between processes."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from filelock import FileLock

if sys.platform != "win32":
    import fcntl


class WriteLock:
    """For one thread at a time, which may take it again.

    `filelock` costs half as much as an fsync, so it is left the waiting, the making of the file,
    and Windows. A lock that is free is taken directly, by the same `flock` on the same file.
    """

    def __init__(self, path: str, timeout_s: float) -> None:
        self._path, self._is_held = path, False
        self._patient = FileLock(path, timeout=timeout_s, thread_local=False)

    @contextmanager
    def held(self) -> Iterator[None]:
        if self._is_held:
            yield
            return
        if (descriptor := _taken_at_once(self._path)) is None:
            self._patient.acquire(poll_interval=0.001)
        self._is_held = True
        try:
            yield
        finally:
            self._is_held = False
            if descriptor is None:
                self._patient.release()
            else:
                _release(descriptor)


def _taken_at_once(path: str) -> int | None:
    if sys.platform == "win32":
        return None
    try:
        descriptor = os.open(path, os.O_RDWR | os.O_NOFOLLOW)
    except OSError:
        return None
    with suppress(OSError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        if os.fstat(descriptor).st_nlink:  # or it was deleted since, and locks nobody out
            return descriptor
    os.close(descriptor)
    return None


def _release(descriptor: int) -> None:
    """Closing is not enough while a child that is being started has a copy."""
    try:
        if sys.platform != "win32":
            fcntl.flock(descriptor, fcntl.LOCK_UN)
    finally:
        os.close(descriptor)
