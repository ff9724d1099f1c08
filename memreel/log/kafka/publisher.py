"""Sending to the inbox, and remembering what was sent until a worker has consumed it."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from kafka import KafkaProducer, TopicPartition
from kafka.errors import KafkaError
from kafka.producer.future import FutureRecordMetadata

from memreel.diagnostics import logger
from memreel.errors import StorageError
from memreel.log.kafka.cluster import discard
from memreel.log.kafka.follower import Follower
from memreel.log.kafka.topics import Topics
from memreel.log.protocol import Entry

PRUNE_EVERY = 1_000
OFFERS_WAIT_S = 0.5
"""Sent one by one, each recall would cost a request here and a transaction at the worker."""
_UNACKNOWLEDGED = ", so what was sent may not be stored (send it again with the same ids)"


class _Sent(NamedTuple):
    entry: Entry
    topics: Topics
    partition: TopicPartition
    offset: int


def send(producer: KafkaProducer, topics: Topics, entry: Entry) -> FutureRecordMetadata:
    topic, partition = topics.inbox(topics.home(entry.user_id))
    return producer.send(topic, entry.body, entry.user_id.encode(), partition=partition)


class Publisher:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._cluster = follower, follower.cluster
        self._guard = threading.Lock()
        self._producer: tuple[Topics, KafkaProducer] | None = None
        self._sent: list[_Sent] = []
        self._prune_at = PRUNE_EVERY
        self._offered: list[Entry] = []
        self._offering = threading.Lock()
        self._timer: threading.Timer | None = None

    def publish(self, entries: Sequence[Entry]) -> None:
        with self._producing() as (topics, producer):
            self._send_offered(topics, producer)
            futures = [send(producer, topics, entry) for entry in entries]
            acknowledged = [future.get(self._cluster.timeout_s) for future in futures]
        with self._guard:
            self._sent += (
                _Sent(entry, topics, at.topic_partition, at.offset)
                for entry, at in zip(entries, acknowledged, strict=True)
            )
        if len(self._sent) > self._prune_at:
            with suppress(StorageError):  # the entries are durable, whatever happens now
                self._prune()

    def offer(self, entry: Entry) -> None:
        with self._guard:
            self._offered.append(entry)
            if len(self._offered) == 1:
                self._timer = threading.Timer(OFFERS_WAIT_S, self._try_offered)
                self._timer.start()

    def send_offered(self) -> None:
        if self._producer or self._offered:
            with self._producing() as (topics, producer):
                self._send_offered(topics, producer)
                producer.flush(self._cluster.timeout_s)

    def waiting(self, user_id: str | None, ids: Collection[str] | None) -> list[Entry]:
        wanted = None if ids is None else set(ids)

        def matching() -> list[Entry]:
            return [
                entry
                for entry, *_ in self._sent
                if user_id in (None, entry.user_id) and (wanted is None or entry.id in wanted)
            ]

        if not matching():
            return []
        self._prune()
        return matching()

    def close(self) -> None:
        if timer := self._timer:
            timer.cancel()
            timer.join()
        self._try_offered()
        if self._producer:
            discard(self._producer[1])

    def _try_offered(self) -> None:
        try:
            self.send_offered()
        except StorageError as error:
            self._take_offered()
            logger.warning("recall not logged", reason=str(error))

    def _send_offered(self, topics: Topics, producer: KafkaProducer) -> None:
        with self._offering:  # whoever finds none left knows that they are ahead in the producer
            for entry in self._take_offered():
                send(producer, topics, entry)

    def _take_offered(self) -> list[Entry]:
        with self._guard:
            offered, self._offered = self._offered, []
            if self._timer:
                self._timer.cancel()
        return offered

    def _prune(self) -> None:
        topics = self._follower.topics()
        committed = self._follower.committed(topics)
        with self._guard:
            self._sent = [
                sent
                for sent in self._sent
                if sent.topics == topics and sent.offset >= committed[sent.partition]
            ]
            self._prune_at = 2 * len(self._sent) + PRUNE_EVERY

    @contextmanager
    def _producing(self) -> Iterator[tuple[Topics, KafkaProducer]]:
        """A producer that failed is dropped, or it would deliver later what was reported lost."""
        topics = self._follower.topics()
        topics.require_writable()
        with self._cluster.explained(_UNACKNOWLEDGED):
            if (stale := self._producer) and stale[0] != topics:
                self._drop(stale)
            current = self._producer or self._connect(topics)
            try:
                yield current
            except KafkaError:
                self._drop(current)
                raise

    def _connect(self, topics: Topics) -> tuple[Topics, KafkaProducer]:
        made = topics, self._cluster.producer()  # outside the lock, or time-outs would queue up
        with self._guard:
            current = self._producer = self._producer or made
        if current is not made:
            discard(made[1])
        return current

    def _drop(self, failed: tuple[Topics, KafkaProducer]) -> None:
        with self._guard:
            if self._producer is failed:
                self._producer = None
        discard(failed[1])
