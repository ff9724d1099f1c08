"""Events in SQLite, filed by user and seq: the embedded log's own, or a mirror of Kafka's."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from memreel.events import codec
from memreel.events.envelope import Record
from memreel.events.operation import Erased
from memreel.log import blocks
from memreel.log.database import Database

_FORMAT_1 = """
create table events (
    user_id text not null, seq integer not null, type text not null, body text not null,
    unique (user_id, seq)
);
create table heads (
    user_id text primary key, seq integer not null, hash text not null, erased integer not null
) without rowid;
create table unscrubbed (user_id text primary key, seq integer not null) without rowid;
"""
OLD_BLOCKS_PER_APPEND = 8
"""A format 1 log is all rows. It is packed as its users go on, and never in one long wait."""


def schema(own_tables: str) -> list[str]:
    return [_FORMAT_1 + own_tables, blocks.SCHEMA]


class Head(NamedTuple):
    """The end of a stream."""

    seq: int = 0
    hash: str = codec.GENESIS
    erased: int = 0
    """The seq at which the whole user was erased, if they have said nothing since."""


class Journal:
    def __init__(self, database: Database) -> None:
        self.database = database

    def read(self, user_id: str, after: int = 0) -> Iterator[Record]:
        return blocks.read(self.database.query, user_id, after)

    def get(self, user_id: str, seqs: Iterable[int]) -> list[Record]:
        return list(blocks.find(self.database.query, user_id, seqs))

    def last_erasure(self, user_id: str, after: int = 0) -> int:
        """The seq of the last `Erased` after a seq, or 0."""
        return blocks.last_erasure(self.database.query, user_id, after)

    def head(self, user_id: str) -> Head:
        rows = self.database.query(
            "select seq, hash, erased from heads where user_id = ?", [user_id]
        )
        return Head(*rows[0]) if rows else Head()

    def heads(self) -> dict[str, Head]:
        rows = self.database.query("select user_id, seq, hash, erased from heads order by user_id")
        return {user_id: Head(*head) for user_id, *head in rows}

    def append(self, records: Sequence[Record]) -> None:
        """Add records, and blank what an `Erased` among them names, in one transaction.

        A seq that is already there raises `DamagedLog`.
        """
        with self.database.transaction() as connection:
            connection.executemany("insert into events values (?, ?, ?, cast(? as text))", records)
            connection.executemany(
                "insert into heads values (?, ?, ?, 0) on conflict (user_id) do update"
                " set seq = excluded.seq, hash = excluded.hash where excluded.seq > seq",
                [(r.user_id, r.seq, codec.hash_of(r)) for r in _last_of_each(records)],
            )
            speaking = {record.user_id for record in records if record.type == "TurnRecorded"}
            for record in records:
                if record.type == Erased.__name__:
                    self._blank(record)
            connection.executemany(
                "update heads set erased = 0 where user_id = ?1 and erased and erased <"
                " (select seq from events where user_id = ?1 and type = 'TurnRecorded'"
                "  order by seq desc limit 1)",
                [(user_id,) for user_id in speaking],
            )
            for user_id, count in Counter(record.user_id for record in records).items():
                most_blocks = count // blocks.BLOCK_EVENTS + OLD_BLOCKS_PER_APPEND
                blocks.pack(connection, user_id, most_blocks)

    def unscrubbed(self) -> dict[str, int]:
        """Users whose erased text may linger in files, each with the seq of the erasure."""
        return dict(self.database.query("select user_id, seq from unscrubbed"))

    def scrubbed(self, erasures: dict[str, int]) -> None:
        """Purge the journal's own files, and only then note that these erasures are finished."""
        self.database.purge()
        with self.database.transaction() as connection:
            connection.executemany(
                "delete from unscrubbed where user_id = ? and seq = ?", erasures.items()
            )

    def _blank(self, erasure: Record) -> None:
        erased, user_id = codec.decode(erasure).data, erasure.user_id
        if not isinstance(erased, Erased):
            raise codec.damaged(erasure, "is an erasure that has itself been blanked")
        with self.database.transaction() as connection:
            blocks.blank(connection, user_id, erased.seqs)
            connection.execute("replace into unscrubbed values (?, ?)", (user_id, erasure.seq))
            if erased.whole_user:
                connection.execute(
                    "update heads set erased = ? where user_id = ?", (erasure.seq, user_id)
                )


def _last_of_each(records: Sequence[Record]) -> Iterable[Record]:
    return {r.user_id: r for r in sorted(records, key=lambda record: record.seq)}.values()
