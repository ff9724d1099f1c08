"""A SQLite file that threads and processes share."""

import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from memreel.errors import DamagedLog, StorageError, UpgradeNeeded
from memreel.events.codec import FORMAT
from memreel.forking import close_before_fork
from memreel.log.locking import WriteLock

LOCK_TIMEOUT_S = 60
_PRAGMAS = (
    "journal_mode=wal",
    "fullfsync=on",  # on macOS a plain fsync leaves the data in the drive's cache
    "secure_delete=on",
)
_UNWRITABLE = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}


class Database:
    """One connection writes and one reads, so a read never waits for an fsync.

    Each is made on first use, and again after a fork. A file that cannot be written can be read.
    """

    def __init__(self, path: Path, schema: Sequence[str], *, is_a_cache: bool = False) -> None:
        """`schema` has what each format adds to the one before.

        A power cut may cost a cache its last transactions, and never its soundness.
        """
        self._pragmas = (*_PRAGMAS, f"synchronous={'normal' if is_a_cache else 'full'}")
        self.path, self._schema = path, schema
        self._writing = threading.RLock()
        self._reading = threading.Lock()
        # Before 3.51.3, SQLite can lose a commit that races another connection's checkpoint.
        # Checkpoints happen inside commits, so one lock around every write closes the race.
        self._file_lock = WriteLock(f"{path}.lock", LOCK_TIMEOUT_S)
        self._connections: dict[str, sqlite3.Connection] = {}
        self._closed = self._is_current = False
        close_before_fork(self)
        with self._explained():
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                with self._exclusive():
                    self._upgrade()
            except (OSError, sqlite3.OperationalError) as error:
                if not (_is_unwritable(error) and path.exists() and path.stat().st_size):
                    raise
                self._query_without_writing("select 1", ())

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._reading, self._explained():
            self._require_open()
            try:
                if self._is_current:
                    return self._connection("reader").execute(sql, parameters).fetchall()
            except sqlite3.OperationalError as error:
                if not _is_unwritable(error):
                    raise
            return self._query_without_writing(sql, parameters)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Durable when the outermost block ends, or not done at all."""
        with self._explained(), self._exclusive():
            self._upgrade()
            if (writer := self._connection("writer")).in_transaction:
                yield writer
                return
            writer.execute("begin immediate")
            with writer:
                yield writer

    def purge(self) -> None:
        """Empty the write-ahead log: `secure_delete` zeroes pages, but old ones linger there."""
        with self._explained(), self._exclusive():
            writer = self._connection("writer")
            if writer.execute("pragma auto_vacuum").fetchone() == (0,):  # made in format 1
                with suppress(sqlite3.OperationalError):  # with no room for it, it does not shrink
                    writer.executescript("pragma auto_vacuum=full; vacuum")
            [(busy, _, _)] = writer.execute("pragma wal_checkpoint(truncate)")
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

    def _connection(self, purpose: str) -> sqlite3.Connection:
        self._require_open()
        if purpose not in self._connections:
            connection = sqlite3.connect(
                self.path, timeout=LOCK_TIMEOUT_S, isolation_level=None, check_same_thread=False
            )
            with ExitStack() as unless_it_works:
                unless_it_works.callback(connection.close)
                if not self.path.stat().st_size:  # only an empty file can be told to shrink later
                    connection.execute("pragma auto_vacuum=full")
                for pragma in self._pragmas:
                    connection.execute(f"pragma {pragma}")
                unless_it_works.pop_all()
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

    def _upgrade(self) -> None:
        """In one transaction, so that a kill leaves one format or the other."""
        if not self._is_current:
            writer = self._connection("writer")
            if missing := self._missing(writer):
                with writer:
                    writer.executescript(f"begin; {missing} pragma user_version={FORMAT};")
            self._is_current = True

    def _missing(self, connection: sqlite3.Connection) -> str:
        [(found,)] = connection.execute("pragma user_version")
        if found > FORMAT:
            raise UpgradeNeeded(f"{self.path} was written by a later release; upgrade memreel")
        return "".join(self._schema[found:])

    def _query_without_writing(self, sql: str, parameters: Sequence[Any]) -> list[Any]:
        """Even a reader makes `-wal` and `-shm` files. Where it cannot, it reads without locks.

        That is safe while nobody can write, so the connection is not kept past one query.
        """
        has_wal, has_index = (Path(f"{self.path}-{end}").exists() for end in ("wal", "shm"))
        # A writer elsewhere keeps both files. After a crash the index may be gone, or cut short.
        ways = ["mode=ro"] * (has_wal and has_index) + ["mode=ro&vfs=unix-none"] * has_wal
        *others, last = ways or ["immutable=1"]
        for way in others:
            with suppress(sqlite3.OperationalError):
                return self._query_once(way, sql, parameters)
        return self._query_once(last, sql, parameters)

    def _query_once(self, way: str, sql: str, parameters: Sequence[Any]) -> list[Any]:
        with closing(sqlite3.connect(f"{self.path.as_uri()}?{way}", uri=True)) as connection:
            if "unix-none" in way:  # with the index of the write-ahead log in RAM
                connection.executescript("pragma locking_mode=exclusive")
            if missing := self._missing(connection):
                temporary = missing.replace("create table", "create temp table")
                connection.executescript(f"pragma temp_store=memory; {temporary}")
            return connection.execute(sql, parameters).fetchall()

    def _require_open(self) -> None:
        if self._closed:
            raise StorageError(f"cannot use {self.path}: the store is closed")

    @contextmanager
    def _exclusive(self) -> Iterator[None]:
        with self._writing, self._file_lock.held():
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


def _is_unwritable(error: OSError | sqlite3.OperationalError) -> bool:
    if isinstance(error, OSError):
        return not isinstance(error, TimeoutError)
    return error.sqlite_errorcode & 0xFF in _UNWRITABLE
