"""Reading a user's events."""

from collections.abc import Collection, Iterator

from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.base import Payload
from memreel.events.checks import Point
from memreel.events.envelope import Event, Record
from memreel.log.polling import pauses
from memreel.projections.shorthand import in_full, is_abridged
from memreel.runtime.node import Node, listing

Logged = tuple[Record, Event[Payload]]
MOST_UNFOLDED = 5_000


def events(
    node: Node,
    user_id: str,
    start: Point,
    stop: Point | None,
    types: Collection[str] | None,
    *,
    follow: bool,
) -> Iterator[Event[Payload]]:
    """Not a generator itself, so that a bad argument raises at the call."""
    wanted = _types_named(types)
    after, last = node.span(user_id, start, stop)
    read = _read(node, user_id, after, None if follow and stop is None else last)
    return _in_full(node, read, wanted)


def _in_full(node: Node, read: Iterator[Logged], wanted: set[str]) -> Iterator[Event[Payload]]:
    """The stream is folded only if an event needs it, and only as far as that event."""
    stream, unfolded = None, list[Record]()
    for record, event in read:
        needs_state = event.type in wanted and is_abridged(event.data)
        if stream and (needs_state or len(unfolded) > MOST_UNFOLDED):
            stream.advance(unfolded)
            unfolded = []
        if needs_state:
            stream = stream or node.streams.fresh(event.user_id, event.seq - 1)
            yield in_full(stream.state, event)
        elif event.type in wanted:
            yield event
        if stream:
            unfolded.append(record)


def _read(node: Node, user_id: str, seq: int, last: int | None) -> Iterator[Logged]:
    journal = node.log.journal
    previous = next(map(codec.hash_of, journal.get(user_id, [seq])), codec.GENESIS)
    for _ in pauses(0.25):
        for record in node.streams.read(user_id, seq):
            if last is not None and seq >= last:
                return
            event = codec.follow(record, seq=seq, previous=previous)
            seq, previous = event.seq, event.hash
            yield record, event
        if last is not None:
            if seq < last:
                raise codec.missing(user_id, seq + 1)
            return
        node.log.refresh(user_id)


def _types_named(types: Collection[str] | None) -> set[str]:
    known = {name.lower(): name for name in codec.PAYLOADS}
    names = [types] if isinstance(types, str) else types or known
    if unknown := [name for name in names if name.lower() not in known]:
        choices = listing("types", sorted(codec.PAYLOADS), most=len(known))
        raise InvalidInput(f"there is no event type {unknown[0]!r}; {choices}")
    return {known[name.lower()] for name in names}
