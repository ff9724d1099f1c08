"""The DuckDB file: the whole store as tables, for SQL and for questions across users.

DuckDB lets one process have a file open. So it is opened for one batch at a time, under a lock
of our own, and whichever process needs it current brings it up to the journal.
"""

import shutil
import threading
from collections.abc import Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import duckdb
from filelock import FileLock

from memreel.diagnostics import logger
from memreel.errors import DamagedLog, StorageError, UpgradeNeeded
from memreel.events import codec
from memreel.forking import close_before_fork
from memreel.log.protocol import Log
from memreel.projections.batch import Batch, EventRows
from memreel.projections.stream import Stream
from memreel.projections.tables import NAMES, SCHEMA, Digests, Tables
from memreel.runtime.streams import Streams

T = TypeVar("T")
Damage = dict[str, StorageError]
"""The users whose rows could not be brought up to date, and why."""

FILE = "memreel.duckdb"
_STAMP = f"schema_{codec.FORMAT}_{sha256(SCHEMA.encode()).hexdigest()[:16]}"
_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False, "memory_limit": "256MB"}
_EMPTY_TABLES = SCHEMA.replace("create table", "create or replace table")


class _Unwritable(StorageError):
    """The folder is read-only, or the disk is full."""


class Catalog:
    def __init__(self, log: Log, streams: Streams) -> None:
        self._journal, self._streams = log.journal, streams
        self.path = log.projections / FILE
        # Beside the folder and not in it, so that deleting the folder cannot split the lock.
        self._lock = FileLock(log.projections.with_suffix(".lock"))
        self._using = threading.RLock()
        close_before_fork(self, first=True)

    def closed_for_fork(self) -> AbstractContextManager[object]:
        return self._using

    def update(self, user_ids: Collection[str]) -> None:
        if user_ids:
            self._use(lambda tables: self._update(tables, list(user_ids)))

    def current(self, use: Callable[[duckdb.DuckDBPyConnection], T]) -> tuple[T, Damage]:
        """Call `use` once the tables have reached the journal."""

        def caught_up(tables: Tables) -> tuple[T, Damage]:
            damage = self._catch_up(tables)
            return use(tables.connection), damage

        return self._read(caught_up)

    def digests(self, user_id: str | None) -> tuple[Digests, dict[str, int]]:
        """What the tables hold once they are current, and the seq at which each user's stand."""

        def read(tables: Tables) -> tuple[Digests, dict[str, int]]:
            self._catch_up(tables, [user_id] if user_id else None)
            seqs = tables.connection.execute("select user_id, seq from users").fetchall()
            return tables.digests(user_id), dict(seqs)

        return self._read(read)

    def copy_into(self, other: duckdb.DuckDBPyConnection, user_ids: list[str] | None) -> None:
        """Fill another database with the current tables, or with some users' rows of them."""

        def copy() -> Damage:
            damage = self._open_and(lambda tables: self._catch_up(tables, user_ids))
            other.execute(f"attach {_quoted(self.path)} as source (read_only)")
            try:
                other.execute(_EMPTY_TABLES)
                for table in NAMES:
                    rows = f"source.{table} where coalesce(list_contains(?::text[], user_id), true)"
                    other.execute(f"insert into {table} from {rows}", [user_ids])
            finally:
                other.execute("detach source")
            return damage

        try:
            damage = self._healing(copy)
        except _Unwritable:
            damage = self._catch_up(Tables(other.execute(_EMPTY_TABLES)), user_ids)
        for error in damage.values():
            raise error

    def unfinished(self) -> list[str]:
        """The users who may have work left: those whom the tables do not show to be at rest."""

        def find(tables: Tables) -> list[str]:
            busy = "select user_id from users where pending_turns or open_requests or unslept"
            return self._behind(tables) + [
                row[0] for row in tables.connection.execute(busy).fetchall()
            ]

        try:
            return (
                list(dict.fromkeys(self._use(find)))
                if self.path.exists()
                else list(self._journal.heads())
            )
        except StorageError:
            return list(self._journal.heads())

    def rebuild(self) -> None:
        """Fold every user anew. A damaged stream is reported, after all others are done."""
        with self._locked():
            self._streams.snapshots.discard()
            self._streams.clear()
            self._discard()
            damage = self._use(lambda tables: self._update(tables, list(self._journal.heads())))
        for error in damage.values():
            raise error

    def scrub(self) -> None:
        """Finish the erasures that the journal has begun: no file keeps the bytes after this."""
        if not self._journal.unscrubbed():
            return
        with self._locked():
            erasures = self._journal.unscrubbed()
            if self.path.exists():
                self._use(lambda tables: self._copy_without(tables, list(erasures)))
                self._discard(keep=_copy_of(self.path).name)
                _copy_of(self.path).replace(self.path)
            else:
                self._discard()
            self._streams.snapshots.discard(erasures)
            self._journal.scrubbed(erasures)

    def _copy_without(self, tables: Tables, user_ids: list[str]) -> None:
        """Deleted bytes outlive CHECKPOINT and VACUUM, but not a copy into a new file."""
        batch = Batch()
        batch.dropped += user_ids
        tables.commit(batch)
        copy = _copy_of(self.path)
        for leftover in copy.parent.glob(f"{copy.name}*"):
            leftover.unlink()
        tables.connection.execute(f"attach {_quoted(copy)} as copy")
        tables.connection.execute(f"copy from database {self.path.stem} to copy; detach copy")

    def _catch_up(self, tables: Tables, user_ids: list[str] | None = None) -> Damage:
        return self._update(tables, self._behind(tables) if user_ids is None else user_ids)

    def _behind(self, tables: Tables) -> list[str]:
        stored = {
            row[0]: row[1]
            for row in tables.connection.execute("select user_id, hash from users").fetchall()
        }
        heads = self._journal.heads()
        return [u for u in stored | heads if u not in heads or stored.get(u) != heads[u].hash]

    def _update(self, tables: Tables, user_ids: list[str]) -> Damage:
        """DuckDB writes one batch while the next is folded: it does so without the GIL."""
        damage: Damage = {}
        positions, batch, writing = tables.positions(user_ids), Batch(), None
        with ThreadPoolExecutor(1, "memreel-tables") as writer:
            for user_id in user_ids:
                noted = EventRows(self._streams.read)
                try:
                    with self._streams.visit(user_id, noted.read) as stream:
                        self._stage(batch, stream, positions.get(user_id), noted)
                except (DamagedLog, UpgradeNeeded) as error:
                    damage[user_id] = error
                if batch.full:
                    if writing:
                        writing.result()
                    writing, batch = writer.submit(tables.commit, batch), Batch()
        if writing:
            writing.result()
        tables.commit(batch)
        return damage

    def _stage(
        self, batch: Batch, stream: Stream, position: tuple[int, str] | None, noted: EventRows
    ) -> None:
        after, head = position or (0, codec.GENESIS)
        if head == stream.ledger.hash:
            return
        # A rewind or an erasure replaces the rows, and so does a log that is not the same one.
        logged = [codec.hash_of(record) for record in self._journal.get(stream.user_id, [after])]
        if position and (stream.ledger.epoch > after or logged != [head]):
            batch.dropped.append(stream.user_id)
            after = 0
        if stream.ledger.seq:
            batch.stage(stream, after, noted)

    def _read(self, use: Callable[[Tables], T]) -> T:
        """Where the file cannot be written, the tables are made in RAM for this once."""
        try:
            return self._use(use)
        except _Unwritable:
            with duckdb.connect(":memory:", config={"temp_directory": ""}) as connection:
                return use(Tables(connection.execute(SCHEMA)))

    def _use(self, use: Callable[[Tables], T]) -> T:
        return self._healing(lambda: self._open_and(use))

    def _healing(self, work: Callable[[], T]) -> T:
        """A file that is damaged, or has another release's schema, is made again."""
        with self._locked():
            try:
                return work()
            except duckdb.Error as error:
                if "Could not set lock" in str(error):
                    raise StorageError(f"another program has {self.path} open; close it") from error
                logger.warning("rebuilding damaged or outdated tables", reason=type(error).__name__)
                self._discard()
                return work()

    def _open_and(self, use: Callable[[Tables], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        new = not self.path.exists()
        with duckdb.connect(self.path, config=_CONFIG) as connection:
            if new:
                connection.execute(f"begin; {SCHEMA} create macro {_STAMP}() as true; commit")
            connection.execute(f"select {_STAMP}()")
            return use(Tables(connection))

    def _discard(self, keep: str = "") -> None:
        for path in self.path.parent.glob("*.duckdb*"):
            if path.is_dir():
                shutil.rmtree(path)
            elif path.name != keep:
                path.unlink()

    @contextmanager
    def _locked(self) -> Iterator[None]:
        try:
            with self._using, self._lock:
                yield
        except (OSError, duckdb.Error) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise _Unwritable(f"cannot write the tables in {self.path.parent}: {cause}") from error


def _quoted(path: Path) -> str:
    """A path as an SQL string: `attach` takes no parameter."""
    return "'" + str(path).replace("'", "''") + "'"


def _copy_of(path: Path) -> Path:
    return path.with_stem("scrubbed")
