"""How events lie in SQLite, beneath the codec: what goes in comes out, byte for byte.

A user's latest events are rows of plain JSON, and each run of `BLOCK_EVENTS` becomes one zstd
block. Neighbouring events repeat each other's ids and times, so alone they would hardly shrink.
Digests and hashes do not shrink at all, so a block leaves out those that follow from the rest.
"""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import zstandard

from memreel.events import codec
from memreel.events.envelope import Record
from memreel.events.operation import Erased

Query = Callable[[str, Sequence[Any]], Iterable[Any]]

SCHEMA = """
create table blocks (
    user_id text not null, first integer not null, last integer not null,
    last_erasure integer not null, body blob not null, unique (user_id, last)
);
"""
BLOCK_EVENTS = 64
PAGE = 256
"""Rows and blocks that are read at a time."""

_AFTER = """
select seq, seq, type, cast(body as blob) from events where user_id = ?1 and seq > ?2 union all
select first, last, null, cast(body as blob) from blocks where user_id = ?1 and last > ?2
order by 2 limit ?3
"""


def read(query: Query, user_id: str, after: int) -> Iterator[Record]:
    """In pages, so that a slow reader never holds a snapshot open against an erasure."""
    while True:
        page = list(query(_AFTER, (user_id, after, PAGE)))
        yield from (r for row in page for r in _records(user_id, *row) if r.seq > after)
        if len(page) < PAGE:
            return
        after = page[-1][1]


def find(query: Query, user_id: str, seqs: Iterable[int]) -> Iterator[Record]:
    """Those of these events that are there."""
    near: dict[int, Record] = {}
    for seq in seqs:
        if seq not in near:
            rows = (row for row in query(_AFTER, (user_id, seq - 1, 1)) if row[0] <= seq)
            near = {record.seq: record for row in rows for record in _records(user_id, *row)}
        if seq in near:
            yield near[seq]


def last_erasure(query: Query, user_id: str, after: int) -> int:
    [(seq,)] = query(
        "select max(seq) from (select seq from events where user_id = ?1 and seq > ?2"
        " and type = 'Erased' union all select last_erasure from blocks where user_id = ?1"
        " and last > ?2 and last_erasure > ?2)",
        (user_id, after),
    )
    return int(seq or 0)


def pack(connection: sqlite3.Connection, user_id: str, most_blocks: int) -> None:
    """Blocks follow each other without a gap, so a row that one of them covers is a fork."""
    [(last, first_row)] = connection.execute(
        "select (select coalesce(max(last), 0) from blocks where user_id = ?1),"
        " (select min(seq) from events where user_id = ?1)",
        [user_id],
    )
    if first_row <= last:
        raise codec.damaged(Record(user_id, first_row, "", b""), "is already in the log")
    rows = "from events where user_id = ? and seq between ? and ?"
    for first in range(last + 1, last + most_blocks * BLOCK_EVENTS, BLOCK_EVENTS):
        run = user_id, first, first + BLOCK_EVENTS - 1
        if connection.execute(f"select count(*) {rows}", run).fetchone() != (BLOCK_EVENTS,):
            return
        found = connection.execute(f"select seq, type, cast(body as blob) {rows} order by 1", run)
        records = [Record(user_id, *row) for row in found]
        if any(b"\n" in record.body or b"\t" in record.body for record in records):
            return  # it is damaged, and stays where it can be looked at
        erasure = max((r.seq for r in records if r.type == Erased.__name__), default=0)
        connection.execute(
            "insert into blocks values (?, ?, ?, ?, ?)", (*run, erasure, _compressed(records))
        )
        connection.execute(f"delete {rows}", run)


def blank(connection: sqlite3.Connection, user_id: str, seqs: Iterable[int]) -> None:
    doomed, done = set(seqs), 0
    for seq in sorted(doomed):
        if seq <= done or not (row := connection.execute(_AFTER, (user_id, seq - 1, 1)).fetchone()):
            continue
        _, done, kind, _ = row
        records = [codec.blanked(r) if r.seq in doomed else r for r in _records(user_id, *row)]
        if kind is None:
            update = "update blocks set body = ? where user_id = ? and last = ?"
            connection.execute(update, (_compressed(records), user_id, done))
        else:
            update = "update events set body = cast(? as text) where user_id = ? and seq = ?"
            connection.execute(update, (records[0].body, user_id, done))


def _compressed(records: list[Record]) -> bytes:
    # A compressor must not be shared between threads, and is cheap to make.
    compressor = zstandard.ZstdCompressor(level=6, write_checksum=True)
    return compressor.compress(b"\n".join(codec.thinned([record.body for record in records])))


def _records(user_id: str, first: int, last: int, kind: str | None, body: bytes) -> list[Record]:
    if kind is not None:
        return [Record(user_id, first, kind, body)]
    try:
        lines = zstandard.ZstdDecompressor().decompressobj().decompress(body).split(b"\n")
        return list(codec.filled(user_id, range(first, last + 1), lines))
    except (zstandard.ZstdError, ValueError):
        fault = f"is in a block that cannot be read, with those up to {last}"
        raise codec.damaged(Record(user_id, first, "", b""), fault) from None
