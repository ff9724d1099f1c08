"""What changed: between two points, or event by event."""

from collections.abc import Iterable, Iterator
from typing import Any, Literal

from memreel.audit.wording import describe
from memreel.events import codec
from memreel.events.base import Frozen, Payload
from memreel.events.checks import Point
from memreel.events.envelope import Event
from memreel.projections.columns import Columns, rows_since
from memreel.projections.shorthand import in_full
from memreel.projections.state import State
from memreel.runtime.node import Node

Rows = dict[tuple[str, str], Columns]
"""By table and id."""

_HEADLINES = ("text", "content", "query", "topic", "relation")


class Change(Frozen):
    """One row of one table came, went or changed."""

    table: str
    id: str
    kind: Literal["added", "removed", "changed"]
    text: str
    status: str | None = None
    """Of a memory: afterwards or, if it was removed, before."""
    fields: dict[str, tuple[Any, Any]] = {}
    """For a changed row, each column that differs, with its old and its new value."""


class Diff(Frozen):
    """How to get from the state at seq `before` to that at seq `after`."""

    before: int
    after: int
    changes: tuple[Change, ...]

    @property
    def memories(self) -> list[Change]:
        """Changes to memories, less those that only moved a forgetting curve."""
        return [change for change in self.changes if is_notable(change)]

    def __bool__(self) -> bool:
        return bool(self.changes)


class Replayed(Frozen):
    event: Event[Payload]
    summary: str
    changes: tuple[Change, ...]


NOTABLE_FIELDS = ("text", "status", "pinned", "valid_until", "superseded_by", "merged_into")


def is_notable(change: Change) -> bool:
    moved = change.kind != "changed" or not change.fields.keys().isdisjoint(NOTABLE_FIELDS)
    return change.table == "memories" and moved


def diff(node: Node, user_id: str, before: Point, after: Point | None) -> Diff:
    seqs = node.seq_at(user_id, before), node.seq_at(user_id, after)
    stream, rows = node.streams.fresh(user_id, min(seqs)), {}
    for seq in sorted(seqs):
        stream.catch_up(seq)
        rows[seq] = rows_of(stream.state)
    return Diff(before=seqs[0], after=seqs[1], changes=between(rows[seqs[0]], rows[seqs[1]]))


def replay(node: Node, user_id: str, start: Point, stop: Point | None) -> Iterator[Replayed]:
    """Not a generator itself, so that a bad argument raises at the call."""
    node.seq_at(user_id)
    return _replay(node, user_id, *node.span(user_id, start, stop))


def _replay(node: Node, user_id: str, after: int, last: int) -> Iterator[Replayed]:
    stream = node.streams.fresh(user_id, after)
    rows = rows_of(stream.state)
    for record in stream.records(after, last):
        state = stream.state
        event = in_full(state, codec.decode(record))
        stream.advance([record])
        if stream.state is state:
            touched = rows_of(state, since=record.seq - 1)
            changes = between({key: rows[key] for key in touched if key in rows}, touched)
            rows |= touched
        else:  # a rewind or an erasure made a new state
            changes = between(rows, rows := rows_of(stream.state))
        yield Replayed.model_construct(event=event, summary=describe(event), changes=changes)


def rows_of(state: State, since: int = 0) -> Rows:
    return {(t, str(row.get("id", row["seq"]))): row for t, row in rows_since(state, since)}


def between(old: Rows, new: Rows, ignoring: Iterable[str] = ()) -> tuple[Change, ...]:
    skipped = set(ignoring)
    changes = [_change(key, row, "removed") for key, row in _in_order(old) if key not in new]
    for key, row in _in_order(new):
        if key not in old:
            changes.append(_change(key, row, "added"))
        elif fields := {
            name: (was, row[name])
            for name, was in old[key].items()
            if was != row[name] and name not in skipped
        }:
            changes.append(_change(key, row, "changed", fields=fields))
    return tuple(changes)


def _in_order(rows: Rows) -> list[tuple[tuple[str, str], Columns]]:
    return sorted(rows.items(), key=lambda item: item[1]["seq"])


def _change(key: tuple[str, str], row: Columns, kind: Any, **more: Any) -> Change:
    text = next(row[name] for name in _HEADLINES if name in row)
    return Change(table=key[0], id=key[1], kind=kind, text=text, status=row.get("status"), **more)
