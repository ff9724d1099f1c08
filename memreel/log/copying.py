"""Reading whole streams out of a log, and checking their chains before they go into another."""

from collections.abc import Iterable, Iterator

from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.envelope import Record
from memreel.events.turn import SYSTEM_PREFIX
from memreel.log.journal import Head, Journal


def logged(journal: Journal) -> Iterator[Record]:
    """Each stream to its very end, so that a blank never comes without its erasure.

    Rejections that named no user stay behind: they belong to a place in one inbox.
    """
    for user_id, head in journal.heads().items():
        if not user_id.startswith(SYSTEM_PREFIX):
            seq = 0
            for record in journal.read(user_id):
                seq = record.seq
                yield record
            if seq < head.seq:
                raise codec.missing(user_id, seq + 1)


def checked_heads(
    records: Iterable[Record], through: dict[str, Head] | None = None
) -> dict[str, Head]:
    """Where each chain ends. Every link is checked, and must pass `through` the heads given."""
    heads: dict[str, Head] = {}
    unmet = dict(through or {})
    for record in records:
        last = heads.get(record.user_id, Head())
        event = codec.follow(record, seq=last.seq, previous=last.hash)
        heads[record.user_id] = Head(event.seq, event.hash)
        if unmet.get(record.user_id, Head()).hash == event.hash:
            del unmet[record.user_id]
    if forked := unmet.keys() & heads.keys():
        raise InvalidInput(
            f"the destination has events of user {min(forked)!r} that the source lacks; "
            "copy to a new place"
        )
    return heads
