"""The Kafka log: an inbox topic, an events topic, and a local mirror to read them through."""

import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import ExitStack
from itertools import islice

from kafka import TopicPartition

from memreel.errors import DamagedLog
from memreel.events.envelope import Record
from memreel.log import share
from memreel.log.kafka.cluster import Cluster, parse_url
from memreel.log.kafka.follower import Follower
from memreel.log.kafka.guests import Guests
from memreel.log.kafka.horizon import Horizon
from memreel.log.kafka.lease import KafkaLease
from memreel.log.kafka.publisher import Publisher
from memreel.log.kafka.reader import Reader
from memreel.log.kafka.sharing import Sharing
from memreel.log.kafka.topics import Topics
from memreel.log.kafka.writer import KafkaWriter
from memreel.log.polling import pauses
from memreel.log.protocol import Backlog, Entry
from memreel.settings.kafka import Kafka

LOAD_BATCH = 5_000


class KafkaLog:
    def __init__(self, url: str, settings: Kafka) -> None:
        servers, prefix = parse_url(url)
        with ExitStack() as opened:
            self._cluster = Cluster(servers, settings)
            opened.callback(self._cluster.close)
            self._reader = Reader(self._cluster)
            opened.callback(self._reader.close)
            self._follower = Follower(self._cluster, self._reader, prefix)
            opened.callback(self._follower.close)
            self._horizon = Horizon(self._follower)
            opened.callback(self._horizon.close)
            self._publisher = Publisher(self._follower)
            opened.callback(self._publisher.close)
            self._opened = opened.pop_all()
        self._guests = Guests(self._follower)
        self.journal = self._follower.mirror
        self.projections = self._follower.folder / "projections"

    def refresh(self, user_id: str | None = None) -> None:
        part = share.current.get()
        if user_id is None:
            topics = self._follower.topics(check=True)
            self._follower.catch_up(topics, part.partitions if part else topics.every)
        elif not (part and user_id in part.borrowed):
            home = (topics := self._follower.topics(check=True)).home(user_id)
            self._reach(topics, user_id, self._follower.ends(topics, [home])[home])

    def follow(self, user_id: str) -> None:
        part = share.current.get()
        if not self._cluster.settings.follow:
            self.refresh(user_id)
        elif not (part and user_id in part.borrowed):
            topics = self._horizon.topics()
            self._reach(topics, user_id, self._horizon.end(topics, topics.home(user_id)))

    def await_followers(self, user_ids: Collection[str]) -> None:
        self._horizon.outwait(set(map(self._follower.topics().home, user_ids)))

    def publish(self, entries: Sequence[Entry]) -> None:
        self._publisher.publish(entries)

    def offer(self, entry: Entry) -> None:
        self._publisher.offer(entry)

    def waiting(
        self, user_id: str | None = None, ids: Collection[str] | None = None
    ) -> list[Entry]:
        return self._publisher.waiting(user_id, ids)

    def drain(self, timeout_s: float, user_id: str | None = None) -> bool:
        """Of every partition: an outside producer may have put the user's turns on any."""
        self._publisher.send_offered()
        topics = self._follower.topics(check=True)
        for _ in range(2):  # the second pass is for what was forwarded during the first
            ranges = self._follower.unconsumed(topics, [topics.inbox(n) for n in topics.every])
            if any(ranges.values()) and not self._await_consumed(ranges, timeout_s):
                return False
        return True

    def backlog(self) -> Backlog:
        """`waiting` counts offsets, so it briefly includes the markers of forwarded records."""
        topics = self._follower.topics(check=True)
        inbox, held = ([side(n) for n in topics.every] for side in (topics.inbox, topics.held))
        ranges = self._follower.unconsumed(topics, inbox + held)
        stable = self._reader.stable_ends(held)
        return Backlog(
            waiting=sum(len(ranges[partition]) for partition in inbox),
            held=sum(1 for p in held for _ in self._reader.read(p, ranges[p].start, stable[p])),
        )

    def load(self, records: Iterable[Record]) -> None:
        topics, remaining = self._follower.topics(check=True), iter(records)
        leases: dict[int, KafkaLease] = {}
        try:
            while batch := list(islice(remaining, LOAD_BATCH)):
                shares = defaultdict(list)
                for record in batch:
                    shares[topics.home(record.user_id)].append(record)
                for partition, part in shares.items():
                    if partition not in leases:
                        leases[partition] = KafkaLease(self._follower, topics, partition)
                    self._require_new(part)
                    leases[partition].load(part)
        finally:
            for lease in leases.values():
                lease.end()
        self._horizon.outwait(set(leases))

    def writer(self) -> KafkaWriter:
        return KafkaWriter(self._follower)

    def shared(self, address: str, on_shed: Callable[[], None]) -> Sharing:
        """Be one of several servers. If this process is a worker, they reach it at `address`."""
        self._follower.address = address
        sharing = Sharing(self._follower, self._guests, on_shed)
        self._opened.callback(sharing.close)
        return sharing

    def close(self) -> None:
        self._opened.close()

    def _reach(self, topics: Topics, user_id: str, end: int) -> None:
        """A user need not wait for a partition that a new lease is still mirroring."""
        follower, home = self._follower, topics.home(user_id)
        end, use = follower.promised(topics, home, end), follower.use.of[home]
        if share.covers(user_id) and not (use.leases and follower.is_far_behind(topics, home, end)):
            use.note()
            follower.fetch(topics, home, end)
        else:
            use.note(user_id)
            self._guests.fetch(topics, user_id, end)

    def _await_consumed(self, ranges: dict[TopicPartition, range], timeout_s: float) -> bool:
        before, deadline = None, 0.0
        for _ in pauses():
            committed = self._follower.committed(self._follower.topics())
            left = sum(len(range(max(r.start, committed[p]), r.stop)) for p, r in ranges.items())
            if not left:
                break
            if left != before:
                before, deadline = left, time.monotonic() + timeout_s
            elif time.monotonic() > deadline:
                return False
        return True

    def _require_new(self, records: list[Record]) -> None:
        firsts = {record.user_id: record.seq for record in reversed(records)}
        for user_id, seq in firsts.items():
            if seq <= self.journal.head(user_id).seq:
                raise DamagedLog(f"event {seq} of user {user_id!r} is already in the store")
