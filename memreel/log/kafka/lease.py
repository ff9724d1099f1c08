"""The right to write one partition, which its `transactional.id` gives to one producer at a time.

Taking it: fence the last holder, which also settles its open transaction; mirror the events to
their end; read how far the inbox is consumed.

A commit: send the events and blanks, what is forwarded and what is held; see each acknowledged;
add the inbox's offset; commit; mirror the events. Whatever fails on the way ends the lease, and
the next one learns from the brokers what became of the commit.
"""

import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from functools import partial
from itertools import islice
from typing import NamedTuple

from kafka import OffsetAndMetadata, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import (
    InvalidProducerEpochError,
    InvalidTxnStateError,
    KafkaError,
    ProducerFencedError,
)
from kafka.producer.future import FutureRecordMetadata

from memreel.diagnostics import logger
from memreel.errors import StorageError
from memreel.events import codec
from memreel.events.envelope import Record
from memreel.events.operation import Erased
from memreel.log.kafka.cluster import discard
from memreel.log.kafka.follower import Follower
from memreel.log.kafka.publisher import send
from memreel.log.kafka.topics import PARTITIONS_HEADER, Topics
from memreel.log.protocol import Commit, Delivery, LeaseLost

TRANSACTION_TIMEOUT_MS = 300_000
"""Erasing a user overwrites all their events in one transaction."""
FIRST_ROLL_S = 60

_FENCED = (InvalidProducerEpochError, InvalidTxnStateError, ProducerFencedError)


class _Queued(NamedTuple):
    delivery: Delivery
    source: TopicPartition
    next_offset: int


class KafkaLease:
    in_order = True

    def __init__(self, follower: Follower, topics: Topics, partition: int) -> None:
        topics.require_writable()
        self.topics, self.partition, self.ended = topics, partition, False
        self.system_stream = topics.system_stream(partition)
        self.inbox, self._events_topic = topics.inbox(partition), topics.events(partition).topic
        self._follower, self._cluster, self._mirror = follower, follower.cluster, follower.mirror
        self._writing = threading.RLock()
        self._queue: deque[_Queued] = deque()
        self._consumed: dict[TopicPartition, int] = {}
        self._trimmed: dict[TopicPartition, int] = {}
        self._roll_at = time.monotonic() + min(FIRST_ROLL_S, topics.segment_s / 2)
        with self._cluster.explained():
            self._producer = self._cluster.producer(
                transactional_id=f"{topics.prefix}.writer-{partition}",
                transaction_timeout_ms=TRANSACTION_TIMEOUT_MS,
                linger_ms=1,
            )
        self._use = follower.use.of[partition]
        with self._use.guard:
            self._use.leases.add(self)
        try:
            self._take_over()
        except BaseException:
            self.end()
            raise

    @property
    def position(self) -> int:
        """The inbox's next offset to be consumed."""
        return self._consumed[self.inbox]

    def owns(self, user_id: str) -> bool:
        return self.topics.home(user_id) == self.partition

    def receive(self, records: list[ConsumerRecord]) -> None:
        self._queue += (
            _Queued(_delivery(f"{self.partition}:{raw.offset}", raw), self.inbox, raw.offset + 1)
            for raw in records
        )

    def deliveries(self, most: int) -> list[Delivery]:
        return [queued.delivery for queued in islice(self._queue, most)]

    def commit(self, commit: Commit) -> None:
        with self._writing:
            taken = list(islice(self._queue, len(commit.consumed)))
            offsets = {queued.source: queued.next_offset for queued in taken}
            blanks = list(self._blanks(commit.records))
            self._transact(commit, blanks, offsets)
            for _ in taken:
                self._queue.popleft()
            if blanks:
                self.trim()

    def load(self, records: list[Record]) -> None:
        """Another store's events. An erasure among them also reaches those copied earlier."""
        self._transact(Commit(records), list(self._blanks(records)), {})

    def skip_to(self, position: int) -> None:
        """Consume offsets that hold only markers and aborted records, or they would show as lag."""
        self._transact(Commit(), [], {self.inbox: position})

    def trim(self) -> None:
        """Delete the consumed inbox: a second copy of every turn, which erasure must reach."""
        if (consumed := dict(self._consumed)) == self._trimmed:
            return
        try:
            self._cluster.ask(lambda: self._cluster.admin.delete_records(consumed))
        except StorageError as error:
            logger.warning("consumed inbox not deleted", reason=str(error))
        else:
            self._trimmed = consumed

    def roll(self) -> None:
        """A broker closes a segment only on a write, and never cleans an open one.

        So that erased text also leaves a quiet partition, write a record there, and abort it.
        """
        if time.monotonic() < self._roll_at:
            return
        self._roll_at = time.monotonic() + self.topics.segment_s / 2
        with self._transaction():
            for topic, partition in (self.topics.events(self.partition), *self._consumed):
                filler = self._producer.send(topic, b"{}", b"memreel:roll", partition=partition)
                filler.get(self._cluster.timeout_s)
            self._cluster.bounded(self._producer.abort_transaction)

    def end(self) -> None:
        with self._writing:
            self.ended = True
            discard(self._producer)
            self._use.note()
            self._use.leases.discard(self)

    def _take_over(self) -> None:
        with self._cluster.explained():
            self._producer.init_transactions()
        self._follower.catch_up(self.topics, [self.partition])
        self._events_end = self._next_event = self._mirror.position(self.topics.id, self.partition)
        held = self.topics.held(self.partition)
        unconsumed = self._follower.unconsumed(self.topics, [self.inbox, held])
        self._consumed[self.inbox] = start = unconsumed[self.inbox].start
        if 0 < (committed := self._follower.committed(self.topics)[self.inbox]) < start:
            logger.error("turns expired unread", partition=self.partition, count=start - committed)
        # The streams of these users may have been mended since.
        for raw in self._follower.reader.read(held, unconsumed[held].start, unconsumed[held].stop):
            self._queue.append(_Queued(_delivery(raw.key.decode(), raw), held, raw.offset + 1))
        if self._queue:
            self._queue.append(self._queue.pop()._replace(next_offset=unconsumed[held].stop))

    def _blanks(self, records: list[Record]) -> Iterator[Record]:
        for record in records:
            if record.type == Erased.__name__:
                erased = codec.decode(record).data
                assert isinstance(erased, Erased)
                named = self._mirror.get(record.user_id, erased.seqs)
                yield from (codec.blanked(one) for one in named if not codec.is_blank(one))

    def _transact(
        self, commit: Commit, blanks: list[Record], offsets: dict[TopicPartition, int]
    ) -> None:
        events, cluster, producer = commit.records + blanks, self._cluster, self._producer
        with self._transaction():
            futures = [
                *(self._send_event(event, is_first=not n) for n, event in enumerate(events)),
                *map(self._send_held, commit.held),
                *(send(producer, self.topics, entry) for entry in commit.forwarded),
            ]
            if not futures and not offsets:
                cluster.bounded(producer.abort_transaction)
                return
            # `commit_transaction` can return normally although a record failed.
            written = [future.get(cluster.timeout_s).offset for future in futures][: len(events)]
            if not self.topics.are_current(cluster):
                raise StorageError("a topic was made again, or its partition count changed")
            self._events_end = written[-1] + 1 if written else self._events_end
            cluster.bounded(partial(self._finish, offsets))
            self._consumed |= offsets
            if written:
                self._mirror_own(list(zip(written, events, strict=True)))

    def _finish(self, offsets: dict[TopicPartition, int]) -> None:
        if offsets:
            promise = f"{self.topics.id}:{self._events_end}"
            # With no generation: the transactional id does the fencing, even in mid-rebalance.
            self._producer.send_offsets_to_transaction(
                {source: OffsetAndMetadata(at, promise, -1) for source, at in offsets.items()},
                self.topics.group,
            )
        self._producer.commit_transaction()

    def _mirror_own(self, events: list[tuple[int, Record]]) -> None:
        """Own events need no fetching, unless their offsets show that others got between."""
        if self._next_event + len(events) == self._events_end:
            self._mirror.extend(self.topics.id, self.partition, events, self._events_end)
        else:
            self._follower.fetch(self.topics, self.partition, self._events_end)
        self._next_event = self._events_end + 1  # after the commit marker

    def _send_event(self, record: Record, *, is_first: bool) -> FutureRecordMetadata:
        # A blank has its event's key, and a fork has not: compaction drops one and keeps the other.
        key = f"{record.user_id}/{record.seq}/{codec.hash_of(record)[:16]}".encode()
        headers = [(PARTITIONS_HEADER, b"%d" % self.topics.partitions)] if is_first else []
        return self._producer.send(self._events_topic, record.body, key, headers, self.partition)

    def _send_held(self, delivery: Delivery) -> FutureRecordMetadata:
        topic, partition = self.topics.held(self.partition)
        received_ms = round(1000 * delivery.received_at.timestamp())
        key = delivery.position.encode()
        return self._producer.send(topic, delivery.body, key, None, partition, received_ms)

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._writing, self._cluster.explained():
            if self.ended:
                raise LeaseLost(f"this worker no longer writes partition {self.partition}")
            try:
                self._producer.begin_transaction()
                yield
            except BaseException as error:
                self.end()
                if isinstance(error, KafkaError) and _may_be_fencing(error):
                    raise LeaseLost(f"partition {self.partition} was taken: {error}") from error
                raise


def _may_be_fencing(error: KafkaError) -> bool:
    """kafka-python reports it in several ways, one of them a bare `KafkaError`."""
    return type(error) is KafkaError or isinstance(error, _FENCED)


def _delivery(position: str, raw: ConsumerRecord) -> Delivery:
    """A topic that was made by hand may carry producers' own timestamps, which can be anything."""
    now = time.time()
    at = raw.timestamp / 1000 if 0 < raw.timestamp <= 1000 * now else now
    return Delivery(position, raw.value, datetime.fromtimestamp(at, UTC))
