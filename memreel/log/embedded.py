"""The embedded log: inbox and events in one SQLite file, and a lock file to pick the writer."""

import threading
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic_core import to_json

from memreel.diagnostics import logger
from memreel.errors import StorageError
from memreel.events.envelope import Record
from memreel.events.turn import SYSTEM_PREFIX
from memreel.log import journal
from memreel.log.database import Database
from memreel.log.polling import pauses
from memreel.log.protocol import Backlog, Commit, Delivery, Entry, Lease, LeaseLost

LOG_FILE = "log.sqlite3"
BATCH = 500
MOST_OFFERED = 10_000
"""Recalls that wait in RAM while the folder cannot be written. Later ones are not logged."""

# AUTOINCREMENT, or a position would be used again once the inbox had emptied.
_INBOX = """
create table inbox (
    position integer primary key autoincrement, user_id text not null, id text not null,
    body blob not null, received_at real not null, held integer not null default 0
);
"""


class EmbeddedLog:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.projections = folder / "projections"
        self.database = Database(folder / LOG_FILE, journal.schema(_INBOX))
        self.journal = journal.Journal(self.database)
        self.awaited = threading.Event()
        """Someone in this process is waiting on the inbox, so a poll should not dawdle."""
        self._offered: list[Entry] = []

    def refresh(self, user_id: str | None = None) -> None:
        """The journal is the log."""

    def follow(self, user_id: str) -> None:
        pass

    def await_followers(self, user_ids: Collection[str]) -> None:
        pass

    def publish(self, entries: Sequence[Entry]) -> None:
        now = time.time()
        with self.database.transaction() as connection:
            offered = self._offered[:]
            connection.executemany(
                "insert into inbox (user_id, id, body, received_at) values (?, ?, ?, ?)",
                [(*entry, now) for entry in (*offered, *entries)],
            )
            del self._offered[: len(offered)]

    def offer(self, entry: Entry) -> None:
        if len(self._offered) < MOST_OFFERED:
            self._offered.append(entry)

    def send_offered(self) -> None:
        if self._offered:
            self.publish([])

    def waiting(
        self, user_id: str | None = None, ids: Collection[str] | None = None
    ) -> list[Entry]:
        rows = self.database.query(
            "select user_id, id, body from inbox where (?1 is null or user_id = ?1)"
            " and (?2 is null or id in (select value from json_each(?2))) order by position",
            (user_id, None if ids is None else to_json(list(ids)).decode()),
        )
        return [Entry(*row) for row in rows]

    def drain(self, timeout_s: float, user_id: str | None = None) -> bool:
        self.publish([])  # also waits out a commit of offered entries that is under way
        [(last,)] = self.database.query("select max(position) from inbox")
        front, deadline = None, 0.0
        for _ in pauses():
            [(first,)] = self.database.query(
                "select min(position) from inbox where not held and user_id = coalesce(?, user_id)",
                [user_id],
            )
            if first is None or last is None or first > last:
                break
            if first != front:
                front, deadline = first, time.monotonic() + timeout_s
            elif time.monotonic() > deadline:
                return False
            self.awaited.set()
        return True

    def backlog(self) -> Backlog:
        [(total, held)] = self.database.query("select count(*), coalesce(sum(held), 0) from inbox")
        return Backlog(waiting=total - held + len(self._offered), held=held)

    def load(self, records: Iterable[Record]) -> None:
        remaining = iter(records)
        while batch := list(islice(remaining, 10 * BATCH)):
            self.journal.append(batch)

    def writer(self) -> "EmbeddedWriter":
        return EmbeddedWriter(self)

    def close(self) -> None:
        try:
            self.send_offered()
        except StorageError as error:
            logger.warning("recall not logged", reason=str(error))
        finally:
            self.database.close()


class EmbeddedWriter:
    """Holds the one lease while it holds `writer.lock`, which the system frees if it dies."""

    def __init__(self, log: EmbeddedLog) -> None:
        self._log = log
        self._lock = FileLock(log.folder / "writer.lock", thread_local=False)
        self._lease: EmbeddedLease | None = None
        self._behind = True

    def poll(self, timeout_s: float, later: Collection[str] = ()) -> dict[Lease, list[Delivery]]:
        # Once caught up, wait before looking: turns then come in batches, and `add` does not
        # compete with intake for every fsync.
        if not self._behind:
            self._log.awaited.wait(timeout_s)
            self._log.awaited.clear()
        self._behind = False
        self._log.send_offered()
        if not (lease := self._take_lease()):
            return {}
        rows = self._log.database.query(
            "select position, body, received_at from inbox where not held"
            " and user_id not in (select value from json_each(?)) order by 1 limit ?",
            [to_json(list(later)).decode(), BATCH],
        )
        self._behind = len(rows) == BATCH
        deliveries = [
            Delivery(f"0:{n}", body, datetime.fromtimestamp(at, UTC)) for n, body, at in rows
        ]
        return {lease: deliveries}

    def close(self) -> None:
        if self._lease:
            self._lease.end()
        self._lock.release(force=True)

    def _take_lease(self) -> "EmbeddedLease | None":
        if self._lease and not self._lease.ended:
            return self._lease
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            return None
        except OSError as error:
            raise StorageError(f"cannot lock {self._log.folder}: {error.strerror}") from error
        if self._log.backlog().held:  # the log may have been restored since
            with self._log.database.transaction() as connection:
                connection.execute("update inbox set held = 0")
        self._lease = EmbeddedLease(self._log)
        return self._lease


class EmbeddedLease:
    system_stream = f"{SYSTEM_PREFIX}inbox"
    in_order = False

    def __init__(self, log: EmbeddedLog) -> None:
        self._log = log
        self._committing = threading.Lock()
        self.ended = False

    def owns(self, user_id: str) -> bool:
        return True

    def commit(self, commit: Commit) -> None:
        with self._committing:
            if self.ended:
                raise LeaseLost("this process is no longer the writer")
            try:
                self._write(commit)
            except StorageError:
                self.ended = True
                raise

    def _write(self, commit: Commit) -> None:
        with self._log.database.transaction() as db:
            self._log.journal.append(commit.records)
            db.executemany("update inbox set held = 1 where position = ?", _rows(commit.held))
            db.executemany(
                "delete from inbox where position = ? and not held", _rows(commit.consumed)
            )

    def end(self) -> None:
        with self._committing:
            self.ended = True


def _rows(deliveries: list[Delivery]) -> list[tuple[int]]:
    return [(int(delivery.position.removeprefix("0:")),) for delivery in deliveries]
