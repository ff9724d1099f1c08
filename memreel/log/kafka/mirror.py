"""A local journal of the events topic, which any number of processes on a machine may share.

Rows and position change in one transaction, and what lies before the position is ignored. So it
does no harm when two processes fetch the same records, or when one dies half way.
"""

import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from memreel.diagnostics import logger
from memreel.errors import DamagedLog, StorageError, UpgradeNeeded
from memreel.events import codec
from memreel.events.envelope import Record
from memreel.log import blocks, journal
from memreel.log.database import Database

FILE = "mirror.sqlite3"

_SCHEMA = """
create table topic (id text not null);
insert into topic values ('');
create table positions (partition integer primary key, position integer not null);
create table forks (user_id text primary key, seq integer not null) without rowid;
"""
_BY_USER = ("events", "blocks", "heads", "forks")
_UNSEEN_HASH = "forked"
"""A head that no fold has reached, so that a stream in RAM is read again and meets its fork."""


class Mirror(journal.Journal):
    def __init__(self, folder: Path) -> None:
        path, schema = folder / FILE, journal.schema(_SCHEMA)
        try:
            database = Database(path, schema, is_a_cache=True)
        except DamagedLog:
            logger.warning("fetching a damaged mirror again", path=str(path))
            for suffix in ("", "-wal", "-shm"):
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            database = Database(path, schema, is_a_cache=True)
        super().__init__(database)

    def read(self, user_id: str, after: int = 0) -> Iterator[Record]:
        forks = self.database.query("select seq from forks where user_id = ?", [user_id])
        if not forks:
            yield from super().read(user_id, after)
            return
        [(fork,)] = forks
        yield from (record for record in super().read(user_id, after) if record.seq < fork)
        raise codec.damaged(Record(user_id, fork, "", b""), "has two versions: the stream forked")

    def position(self, topic_id: str, partition: int) -> int:
        """The next offset to fetch. The mirror of an earlier topic of the same name is emptied."""
        [(mirrored, position)] = self.database.query(
            "select id, (select position from positions where partition = ?) from topic",
            [partition],
        )
        if mirrored == topic_id:
            return int(position or 0)
        self._adopt(topic_id)
        return self.position(topic_id, partition)

    def extend(
        self, topic_id: str, partition: int, records: Sequence[tuple[int, Record]], end: int
    ) -> None:
        """Take in all the events, each with its offset, from at most the position up to `end`."""
        with self.database.transaction() as connection:
            _require_mirrored(connection, topic_id)
            (position,) = connection.execute(
                "select coalesce(max(position), 0) from positions where partition = ?", [partition]
            ).fetchone()
            if position < end:
                self._merge(connection, [record for at, record in records if at >= position])
                connection.execute("replace into positions values (?, ?)", (partition, end))

    def admit(self, topic_id: str, records: list[Record]) -> None:
        """Take in some users' events ahead of the position. They may safely come again."""
        with self.database.transaction() as connection:
            _require_mirrored(connection, topic_id)
            self._merge(connection, records)

    def drop(self, partition: int, user_ids: Collection[str]) -> None:
        """No erasure would reach them here any more, so every file must lose them."""
        users = [(user_id,) for user_id in user_ids]
        with self.database.transaction() as connection:
            connection.executemany(
                "replace into unscrubbed select user_id, seq from heads where user_id = ?", users
            )
            for table in _BY_USER:
                connection.executemany(f"delete from {table} where user_id = ?", users)
            connection.execute("delete from positions where partition = ?", [partition])

    def _adopt(self, topic_id: str) -> None:
        with self.database.transaction() as connection:
            if _mirrors(connection, topic_id):
                return
            # Deleting a topic erases everyone in it, and the tables must lose them as well.
            connection.execute("replace into unscrubbed select user_id, seq from heads")
            for table in (*_BY_USER, "positions"):
                connection.execute(f"delete from {table}")
            connection.execute("update topic set id = ?", [topic_id])

    def _merge(self, connection: sqlite3.Connection, records: list[Record]) -> None:
        """An erased event comes twice, or after compaction only as a blank, and out of order."""
        seqs = defaultdict(list)
        for record in records:
            seqs[record.user_id].append(record.seq)
        stored = {
            r[:2]: r for user in seqs for r in blocks.find(connection.execute, user, seqs[user])
        }
        new: dict[tuple[str, int], Record] = {}
        blanks, forks = defaultdict(list), []
        for record in records:
            place = record.user_id, record.seq
            known = new.get(place) or stored.get(place)
            if not known or (place in new and record == codec.blanked(known)):
                new[place] = record
            elif record == codec.blanked(known):
                blanks[record.user_id].append(record.seq)
            elif known not in (record, codec.blanked(record)):
                forks.append(place)
        for user_id, erased in blanks.items():
            blocks.blank(connection, user_id, erased)
        self.append(list(new.values()))
        for user_id, seq in forks:
            logger.error("stream forked", user_id=user_id, seq=seq)
            connection.execute(
                "insert into forks values (?, ?)"
                " on conflict (user_id) do update set seq = min(seq, excluded.seq)",
                (user_id, seq),
            )
            connection.execute(
                "update heads set hash = ? where user_id = ?", (_UNSEEN_HASH, user_id)
            )

    def _blank(self, erasure: Record) -> None:
        # An unreadable erasure must halt its own user, when it is folded, and not the partition.
        with suppress(DamagedLog, UpgradeNeeded):
            super()._blank(erasure)


def _require_mirrored(connection: sqlite3.Connection, topic_id: str) -> None:
    if not _mirrors(connection, topic_id):
        raise StorageError("the events topic was made again while it was read; try again")


def _mirrors(connection: sqlite3.Connection, topic_id: str) -> bool:
    return bool(connection.execute("select id = ? from topic", [topic_id]).fetchone()[0])
