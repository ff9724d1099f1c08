"""Taking deliveries in: decide, then commit the events and the consumption as one."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import NamedTuple

from memreel.diagnostics import logger
from memreel.errors import DamagedLog, InvalidInput, UpgradeNeeded
from memreel.events.base import utc_now
from memreel.events.commands import Command, Erase, EraseSelected, Rewind, read_input
from memreel.events.envelope import Draft, Record
from memreel.events.intake import InputRejected
from memreel.events.turn import Turn
from memreel.log.protocol import Commit, Delivery, Entry, Lease
from memreel.processors import intake
from memreel.processors.redaction import Redactor
from memreel.projections.stream import Stream
from memreel.runtime.streams import Streams
from memreel.settings import Settings


class _Input(NamedTuple):
    delivery: Delivery
    user_id: str
    items: list[Turn | Command] | InvalidInput

    @property
    def alone(self) -> bool:
        """A rewind or an erasure reads the log, so all before it must be committed first."""
        return isinstance(self.items, list) and isinstance(
            self.items[0], Rewind | Erase | EraseSelected
        )


def entry_of(item: Turn | Command) -> Entry:
    return Entry(item.user_id, item.id or "", item.model_dump_json(exclude_none=True).encode())


def take_in(
    lease: Lease,
    deliveries: list[Delivery],
    streams: Streams,
    settings: Settings,
    slow_among: Callable[[Iterable[str]], set[str]] = lambda _: set(),
) -> Iterator[Stream]:
    """Consume deliveries, yielding each stream that moved once its commit is durable.

    Those of users who are slow to load are left for a later poll.
    """
    inputs = [_parse(lease, delivery, settings) for delivery in deliveries]
    slow = slow_among(filter(lease.owns, {parsed.user_id for parsed in inputs}))
    batch: list[_Input] = []
    for parsed in inputs:
        if parsed.user_id in slow:
            if lease.in_order:
                break
        elif parsed.alone:
            yield from _commit(lease, batch, streams, settings)
            yield from _commit(lease, [parsed], streams, settings)
            batch = []
        else:
            batch.append(parsed)
    yield from _commit(lease, batch, streams, settings)


def _parse(lease: Lease, delivery: Delivery, settings: Settings) -> _Input:
    """An outside producer's record has passed no door, so it is redacted here."""
    redactor = Redactor(settings.privacy)
    try:
        items = [*map(redactor.clean, read_input(delivery.body, received_at=delivery.received_at))]
    except InvalidInput as refusal:
        return _Input(delivery, lease.system_stream, refusal)
    if redactor.found:
        kinds = ", ".join(redactor.found)
        logger.warning("secrets redacted at intake", position=delivery.position, kinds=kinds)
    return _Input(delivery, items[0].user_id, items)


def _commit(
    lease: Lease, batch: list[_Input], streams: Streams, settings: Settings
) -> list[Stream]:
    """Each input is folded as it is decided, because the next may depend on it.

    Readers cannot see that before the commit: the users stay held until then, and if it fails,
    `Streams.hold` finds the stream ahead of the journal and folds it again.
    """
    if not batch:
        return []
    commit = Commit(consumed=[parsed.delivery for parsed in batch])
    held: dict[str, Stream | None] = {}
    with ExitStack() as locks:
        for parsed in batch:
            if isinstance(parsed.items, list) and not lease.owns(parsed.user_id):
                commit.forwarded += map(entry_of, parsed.items)
                continue
            if parsed.user_id not in held:
                held[parsed.user_id] = _hold(parsed.user_id, streams, locks)
            if stream := held[parsed.user_id]:
                commit.records += _decide(stream, parsed, settings)
            else:
                commit.held.append(parsed.delivery)
        lease.commit(commit)
    return [stream for stream in held.values() if stream]


def _hold(user_id: str, streams: Streams, locks: ExitStack) -> Stream | None:
    try:
        return locks.enter_context(streams.hold(user_id))
    except (DamagedLog, UpgradeNeeded) as error:
        logger.error("user halted", user_id=user_id, reason=str(error))
        return None


def _decide(stream: Stream, parsed: _Input, settings: Settings) -> Iterator[Record]:
    now = utc_now()
    for item in parsed.items if isinstance(parsed.items, list) else [parsed.items]:
        try:
            if isinstance(item, InvalidInput):
                raise item
            if isinstance(item, Turn) and not item.id:
                item = intake.named(stream, item, parsed.delivery.position)
            records = stream.seal(intake.decide(stream, item, settings, now), now)
        except InvalidInput as refusal:
            command = None if isinstance(item, Turn | InvalidInput) else item.id
            rejected = InputRejected(
                position=parsed.delivery.position, reason=str(refusal), command=command
            )
            logger.warning("input rejected", position=rejected.position, reason=rejected.reason)
            records = stream.seal([Draft(rejected, now)], now)
        if not parsed.alone:
            stream.advance(records)
        yield from records
