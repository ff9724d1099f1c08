"""A SQLite file that threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock

from memreel.errors import DamagedLog, StorageError, UpgradeNeeded
from memreel.events.codec import FORMAT
from memreel.forking import close_before_fork

LOCK_TIMEOUT_S = 60
_PRAGMAS = ("journal_mode=wal", "synchronous=full", "secure_delete=on")


class Database:
    """One connection writes and one reads, so a read never waits for an fsync.

    Each is made on first use, and again after a fork.
    """

    def __init__(self, path: Path, schema: Sequence[str]) -> None:
        """`schema` has what each format adds to the one before."""
        self.path = path
        self._writing = threading.RLock()
        self._reading = threading.Lock()
        # Before 3.51.3, SQLite can lose a commit that races another connection's checkpoint.
        # Checkpoints happen inside commits, so one lock around every write closes the race.
        self._file_lock = FileLock(f"{path}.lock", timeout=LOCK_TIMEOUT_S, thread_local=False)
        self._connections: dict[str, sqlite3.Connection] = {}
        self._closed = False
        close_before_fork(self)
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            with self._exclusive():
                self._create(schema)

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._reading, self._explained():
            return self._connection("reader").execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Durable when the outermost block ends, or not done at all."""
        with self._explained(), self._exclusive():
            if self._writer.in_transaction:
                yield self._writer
                return
            self._writer.execute("begin immediate")
            with self._writer:
                yield self._writer

    def purge(self) -> None:
        """Empty the write-ahead log: `secure_delete` zeroes pages, but old ones linger there."""
        with self._explained(), self._exclusive():
            busy, _, _ = self._writer.execute("pragma wal_checkpoint(truncate)").fetchone()
        if busy:
            raise StorageError(f"another program is reading {self.path}; close it and try again")

    def close(self) -> None:
        with self._writing, self._reading, self._explained():
            self._closed = True
            self._disconnect()

    @contextmanager
    def closed_for_fork(self) -> Iterator[None]:
        with self._writing, self._reading:
            self._disconnect()
            yield

    @property
    def _writer(self) -> sqlite3.Connection:
        return self._connection("writer")

    def _connection(self, purpose: str) -> sqlite3.Connection:
        if self._closed:
            raise StorageError(f"cannot use {self.path}: the store is closed")
        if purpose not in self._connections:
            connection = sqlite3.connect(
                self.path, timeout=LOCK_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
            if not self.path.stat().st_size:  # only an empty file can be told to give pages back
                connection.execute("pragma auto_vacuum=full")
            for pragma in _PRAGMAS:
                connection.execute(f"pragma {pragma}")
            self._connections[purpose] = connection
        return self._connections[purpose]

    def _disconnect(self) -> None:
        if not self._connections:
            return
        with ExitStack() as held:
            # Closing the last connection checkpoints, so it takes the lock as well. If that
            # cannot be had, as when the folder is gone, the connections must still not stay open.
            with suppress(OSError):
                held.enter_context(self._exclusive())
            while self._connections:
                self._connections.popitem()[1].close()

    def _create(self, schema: Sequence[str]) -> None:
        (found,) = self._writer.execute("pragma user_version").fetchone()
        if found > FORMAT:
            raise UpgradeNeeded(f"{self.path} was written by a later release; upgrade memreel")
        if found < FORMAT:  # in one transaction, so a kill leaves one format or the other
            missing = "".join(schema[found:])
            self._writer.executescript(f"begin; {missing} pragma user_version={FORMAT}; commit;")

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._writing, self._file_lock.acquire(poll_interval=0.001):
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.OperationalError, sqlite3.ProgrammingError, OSError) as error:
            cause = getattr(error, "strerror", None) or error
            raise StorageError(f"cannot use {self.path}: {cause}") from error
        except sqlite3.IntegrityError as error:
            raise DamagedLog(f"an event is already in {self.path}: a stream has forked") from error
        except sqlite3.DatabaseError as error:
            raise DamagedLog(
                f"{self.path} is damaged ({error}); restore it from a backup"
            ) from error
