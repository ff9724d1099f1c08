"""The DuckDB tables, written in batches. A user's position commits with their rows."""

from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from typing import Any

import orjson
from duckdb import DuckDBPyConnection

from memreel.projections.batch import Batch

SCHEMA = files(__package__).joinpath("schema.sql").read_text(encoding="utf-8")
NAMES = ("users", "events", "turns", "segments", "memories", "conflicts", "recalls")

Digests = dict[str, dict[str, int]]
"""By user and table, a sum over the hashes of the rows."""

_LISTED = """user_id in (select unnest(from_json(?, '["text"]')))"""
_ROWS = "(select unnest(item) from (select unnest(from_json(?, ?)) as item))"
_KEY = '[{"user_id": "text", "seq": "bigint"}]'


class Tables:
    """Rows go in as one JSON text for each table, which is twice as fast as the appender."""

    def __init__(self, connection: DuckDBPyConnection) -> None:
        self.connection = connection
        self._shapes: dict[str, dict[str, str]] = defaultdict(dict)
        for table, column, kind in connection.execute(
            "select table_name, column_name, data_type from duckdb_columns() where not internal"
            " and database_name = current_database() order by column_index"
        ).fetchall():
            self._shapes[table][column] = kind
        # Metadata is staged as JSON text already.
        self._shapes["turns"]["metadata"] = self._shapes["memories"]["metadata"] = "text"

    def positions(self, user_ids: list[str]) -> dict[str, tuple[int, str]]:
        """The seq and hash of the last event that is held for each of these users."""
        rows = self.connection.execute(
            f"select user_id, seq, hash from users where {_LISTED}", [_listed(user_ids)]
        ).fetchall()
        return {user_id: (seq, head) for user_id, seq, head in rows}

    def commit(self, batch: Batch) -> None:
        run = self.connection.execute
        run("begin")
        run(f"delete from users where {_LISTED}", [_listed(batch.users)])
        for table in NAMES if batch.dropped else ():
            run(f"delete from {table} where {_LISTED}", [_listed(batch.dropped)])
        for table, keys in batch.stale.items():
            rows = _listed([{"user_id": user_id, "seq": seq} for user_id, seq in keys])
            run(
                f"delete from {table} where (user_id, seq) in (select (user_id, seq) from {_ROWS})",
                [rows, _KEY],
            )
        for table, staged in batch.rows.items():
            shape = _listed([self._shapes[table]])
            for chunk in _chunks(staged):
                run(f"insert into {table} from {_ROWS}", [f"[{chunk.decode()}]", shape])
        run("commit")

    def digests(self, user_id: str | None = None) -> Digests:
        digests: Digests = defaultdict(dict)
        for table in NAMES:
            for user, digest in self.connection.execute(
                f"select user_id, sum(hash(t::text)) from {table} t"
                " where user_id = coalesce(?, user_id) group by user_id",
                [user_id],
            ).fetchall():
                digests[user][table] = digest
        return dict(digests)

    def digests_of(self, batch: Batch) -> Digests:
        """For scratch tables, which this leaves empty."""
        self.commit(batch)
        digests = self.digests()
        self.connection.execute("".join(f"drop table {table};" for table in NAMES) + SCHEMA)
        return digests


def _listed(values: list[Any]) -> str:
    return orjson.dumps(values).decode()


def _chunks(rows: list[bytes], size: int = 10_000) -> Iterable[bytes]:
    return (b",".join(rows[start : start + size]) for start in range(0, len(rows), size))
