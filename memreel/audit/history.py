"""Reading a user's events."""

from collections.abc import Collection, Iterator

from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.base import Payload
from memreel.events.checks import Point
from memreel.events.envelope import Event
from memreel.log.polling import pauses
from memreel.runtime.node import Node, listing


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
    return (event for event in read if event.type in wanted)


def _read(node: Node, user_id: str, seq: int, last: int | None) -> Iterator[Event[Payload]]:
    journal = node.log.journal
    previous = next(map(codec.hash_of, journal.get(user_id, [seq])), codec.GENESIS)
    for _ in pauses(0.25):
        for record in journal.read(user_id, seq):
            if last is not None and seq >= last:
                return
            event = codec.follow(record, seq=seq, previous=previous)
            seq, previous = event.seq, event.hash
            yield event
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
