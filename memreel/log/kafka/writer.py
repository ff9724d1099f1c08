"""A member of the workers' consumer group, which turns its share of the partitions into leases.

The group only says who should write. That nobody else does is the work of each lease's fencing.
"""

import time
from collections.abc import Collection, Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial

from kafka import ConsumerRebalanceListener, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.errors import KafkaError
from kafka.structs import MemberState

from memreel.diagnostics import logger
from memreel.log.kafka.cluster import ADVERTISING, in_background
from memreel.log.kafka.follower import Follower
from memreel.log.kafka.lease import KafkaLease
from memreel.log.protocol import Delivery, Lease, LeaseLost

BATCH = 1_000
CHORES_EVERY_S = 2.0
REST_AFTER_FAILING_S = 3.0
JOIN_POLL_S = 1.0


class _Revocations(ConsumerRebalanceListener):  # type: ignore[misc]
    """Only takes notes: it runs on the network thread, where nothing may block."""

    def __init__(self) -> None:
        self.partitions: list[TopicPartition] = []

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.partitions += revoked

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        pass


class KafkaWriter:
    def __init__(self, follower: Follower) -> None:
        self._follower, self._cluster = follower, follower.cluster
        self._leases: dict[TopicPartition, KafkaLease] = {}
        self._opening: dict[TopicPartition, Future[KafkaLease]] = {}
        self._resting_until: dict[TopicPartition, float] = {}
        self._revoked = _Revocations()
        self._chores_at = 0.0
        self._join()

    def poll(self, timeout_s: float, later: Collection[str] = ()) -> dict[Lease, list[Delivery]]:
        with self._cluster.explained():
            if time.monotonic() > self._chores_at:
                self._chores()
            self._fetch(timeout_s)
        return {lease: lease.deliveries(BATCH) for lease in self._leases.values()}

    def close(self) -> None:
        for lease in self._leases.values():
            lease.trim()
        self._leave()

    def _join(self) -> None:
        self._topics, settings = self._follower.topics(), self._cluster.settings
        self._address = address = self._follower.address
        with self._cluster.explained():
            self._consumer = self._cluster.consumer(
                client_id=ADVERTISING + address if address else "memreel",
                group_id=self._topics.group,
                # Cooperative, so that a worker that joins or leaves disturbs only what must move.
                partition_assignment_strategy=[CooperativeStickyAssignor],
                auto_offset_reset="earliest",
                session_timeout_ms=int(1000 * settings.session_timeout_s),
                heartbeat_interval_ms=min(1000, int(200 * settings.session_timeout_s)),
                max_poll_interval_ms=int(1000 * settings.poll_interval_s),
                max_poll_records=BATCH,
                fetch_max_wait_ms=100,
            )
            self._consumer.subscribe([self._topics.inbox(0).topic], listener=self._revoked)

    def _leave(self) -> None:
        for partition in [*self._leases, *self._opening]:
            self._give_up(partition)
        with suppress(KafkaError):  # the group also drops a member that falls silent
            self._cluster.bounded(partial(self._consumer.close, autocommit=False))
        self._consumer._client.close()  # which a `close` that raised has not reached

    def _fetch(self, timeout_s: float) -> None:
        self._match_assignment()
        consumer = self._consumer
        ready = {p for p, lease in self._leases.items() if not lease.deliveries(1)}
        consumer.pause(*consumer.assignment() - ready)
        consumer.resume(*ready)
        if len(ready) < len(self._leases):
            timeout_s = 0
        if consumer.group_metadata().state != MemberState.STABLE:
            timeout_s = JOIN_POLL_S  # kafka-python starts over if a join ends between two polls
        fetched = consumer.poll(int(1000 * timeout_s))
        self._drop_lost()
        for partition in ready & fetched.keys() & self._leases.keys():
            self._leases[partition].receive(fetched[partition])
        # Only now, with every fetched record handed over, may anything fail.
        for partition in (ready - fetched.keys()) & self._leases.keys():
            lease = self._leases[partition]
            if (position := consumer.position(partition, 0) or 0) > lease.position:
                with suppress(LeaseLost):
                    lease.skip_to(position)

    def _match_assignment(self) -> None:
        """A lease opens in the background: it may have a whole partition to fetch first."""
        self._drop_lost()
        for partition in self._consumer.assignment() - self._leases.keys():
            if not (opening := self._opening.get(partition)):
                if time.monotonic() > self._resting_until.get(partition, 0):
                    take = partial(KafkaLease, self._follower, self._topics, partition.partition)
                    self._opening[partition] = in_background(take)
            elif opening.done():
                del self._opening[partition]
                if opening.exception():
                    self._resting_until[partition] = time.monotonic() + REST_AFTER_FAILING_S
                self._leases[partition] = lease = opening.result()
                self._consumer.seek(partition, lease.position)
                logger.info("writing", partition=partition.partition, position=lease.position)

    def _drop_lost(self) -> None:
        assigned = self._consumer.assignment()
        while self._revoked.partitions:
            self._give_up(self._revoked.partitions.pop())
        for partition in (self._leases.keys() | self._opening.keys()) - assigned:
            self._give_up(partition)
        self._leases = {p: lease for p, lease in self._leases.items() if not lease.ended}

    def _give_up(self, partition: TopicPartition) -> None:
        if lease := self._leases.pop(partition, None):
            lease.end()
        if opening := self._opening.pop(partition, None):
            opening.add_done_callback(lambda it: None if it.exception() else it.result().end())

    def _chores(self) -> None:
        if (self._follower.topics(check=True), self._follower.address) != (
            self._topics,
            self._address,
        ):
            self._leave()
            self._join()
        for lease in self._leases.values():
            lease.trim()
            with suppress(LeaseLost):
                lease.roll()
        self._chores_at = time.monotonic() + CHORES_EVERY_S
