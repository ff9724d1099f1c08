"""What the tables are to be given in one transaction."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import orjson

from memreel.events import codec
from memreel.events.envelope import Record
from memreel.projections.columns import rows_since, user_row
from memreel.projections.stream import Read, Stream

BATCH_BYTES = 8 * 2**20


class Batch:
    def __init__(self) -> None:
        self.rows: dict[str, list[bytes]] = defaultdict(list)
        """By table, as JSON."""
        self.stale: dict[str, list[tuple[str, int]]] = defaultdict(list)
        """By table, the user and seq of each row that one of `rows` replaces."""
        self.users: list[str] = []
        self.dropped: list[str] = []
        """The users all of whose rows go, before any of `rows` comes in."""
        self._bytes = 0

    @property
    def full(self) -> bool:
        return self._bytes > BATCH_BYTES

    def stage(self, stream: Stream, after: int, noted: Sequence[bytes] = ()) -> None:
        """Add what the events after a seq changed. The rows of the first may have been `noted`."""
        user_id = stream.user_id
        self.users.append(user_id)
        self._add("users", orjson.dumps({"user_id": user_id} | user_row(stream)))
        for table, row in rows_since(stream.state, after):
            row["user_id"] = user_id
            self._add(table, orjson.dumps(row))
            if row["seq"] <= after:
                self.stale[table].append((user_id, row["seq"]))
        events = list(noted[after : stream.ledger.seq])
        events += map(_event_row, stream.records(after + len(events)))
        self.rows["events"] += events
        self._bytes += sum(map(len, events))

    def _add(self, table: str, row: bytes) -> None:
        self.rows[table].append(row)
        self._bytes += len(row)


class EventRows(list[bytes]):
    """One user's rows of `events`, noted as a fold reads them, so that the log is read once."""

    def __init__(self, read: Read) -> None:
        self._read = read

    def read(self, user_id: str, after: int) -> Iterator[Record]:
        for record in self._read(user_id, after):
            if record.seq == len(self) + 1:
                self.append(_event_row(record))
            yield record


def _event_row(record: Record) -> bytes:
    return codec.header_of(record) if record.type in codec.CONTENT_TYPES else record.body
