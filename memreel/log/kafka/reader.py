"""Reading a known range of a partition, from any thread."""

import time
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import KafkaTimeoutError

from memreel.log.kafka.cluster import Cluster

QUICK_MS = 250


class Reader:
    """A consumer is not thread-safe, so each read borrows one."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._idle: deque[KafkaConsumer] = deque()
        self._is_closed = False

    def read(self, partition: TopicPartition, start: int, end: int) -> Iterator[ConsumerRecord]:
        """The committed records from `start` up to `end`. Only standing still times it out."""
        if start >= end:
            return
        with self._borrowed() as consumer:
            yield from self._records(consumer, partition, start, end)

    def stable_ends(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        """Where the first open transaction begins, or else the end.

        A consumer asks in one request, where the admin client first looks every leader up. But
        a consumer does not notice that a leader has moved, and would ask the old one to the end.
        """
        if not (asked := list(partitions)):
            return {}
        with self._borrowed() as consumer:
            # The KeyError is kafka-python's, while only some of them have a leader.
            with suppress(KafkaTimeoutError, KeyError):
                return dict(consumer.end_offsets(asked, QUICK_MS))
            consumer._cluster.request_update()
        return self._cluster.stable_ends(asked)

    def close(self) -> None:
        """A lease that is still being opened may read on, and then leaves no consumer behind."""
        self._is_closed = True
        self.disconnect()

    def disconnect(self) -> None:
        """Also forgets what was fetched ahead. A later read connects again."""
        idle, self._idle = self._idle, deque()
        for consumer in idle:
            consumer.close()

    @contextmanager
    def _borrowed(self) -> Iterator[KafkaConsumer]:
        with self._cluster.explained():
            consumer = self._borrow()
            try:
                yield consumer
            except Exception:
                consumer.close()
                raise
            except GeneratorExit:
                self._give_back(consumer)
                raise
            self._give_back(consumer)

    def _give_back(self, consumer: KafkaConsumer) -> None:
        self._idle.append(consumer)
        if self._is_closed:
            self.disconnect()

    def _borrow(self) -> KafkaConsumer:
        try:
            return self._idle.pop()
        except IndexError:
            # The records are known to be there, and a fetch that waited would delay the next read.
            return self._cluster.consumer(
                auto_offset_reset="none",
                fetch_max_wait_ms=2,
                max_poll_records=5_000,
                enable_incremental_fetch_sessions=False,
            )

    def _records(
        self, consumer: KafkaConsumer, partition: TopicPartition, position: int, end: int
    ) -> Iterator[ConsumerRecord]:
        consumer.assign([partition])
        consumer.seek(partition, position)
        deadline = time.monotonic() + self._cluster.timeout_s
        while position < end:
            # Commit markers take offsets but are not returned, so a poll may find nothing to say.
            records = consumer.poll(timeout_ms=2).get(partition, ())
            yield from (record for record in records if record.offset < end)
            reached = consumer.position(partition, self._cluster.timeout_ms) or position
            if reached > position:
                position, deadline = reached, time.monotonic() + self._cluster.timeout_s
            elif time.monotonic() > deadline:
                raise KafkaTimeoutError
