"""Following the brokers: how far each partition is written and consumed, and fetching the rest."""

import threading
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from kafka import TopicPartition
from kafka.consumer.fetcher import ConsumerRecord
from kafka.errors import OffsetOutOfRangeError
from platformdirs import user_cache_path

from memreel.diagnostics import logger
from memreel.errors import DamagedLog, StorageError
from memreel.events import codec
from memreel.events.envelope import Record
from memreel.log.kafka.cluster import Cluster
from memreel.log.kafka.mirror import Mirror
from memreel.log.kafka.precedence import Precedence
from memreel.log.kafka.reader import Reader
from memreel.log.kafka.topics import Topics, beginning_lost, open_topics
from memreel.log.kafka.use import Use

BATCH_BYTES = 8 * 1024 * 1024
MAX_SEQ = 2**63 - 1
FAR = 5_000
"""Offsets. Mirroring fewer takes a fraction of a second."""


class Follower:
    def __init__(self, cluster: Cluster, reader: Reader, prefix: str) -> None:
        self.cluster, self.reader = cluster, reader
        self._topics = open_topics(cluster, reader, prefix)
        self.folder = _cache_folder(cluster, prefix)
        self.use, self.precedence = Use(self.folder), Precedence()
        self.address = ""
        """Where other servers reach this process, if they should."""
        self.mirror = Mirror(self.folder)
        self.mirror.position(self._topics.id, 0)
        self._promised: dict[tuple[str, int], int] = {}
        self._fetching: dict[int, threading.Lock] = defaultdict(threading.Lock)

    def topics(self, *, check: bool = False) -> Topics:
        """With `check`, the brokers are asked whether these are still the same topics."""
        if check and not self._topics.are_current(self.cluster):
            logger.warning("a topic has changed", prefix=self._topics.prefix)
            self.reader.disconnect()
            self._topics = open_topics(self.cluster, self.reader, self._topics.prefix)
        return self._topics

    def committed(self, topics: Topics) -> dict[TopicPartition, int]:
        """The workers' offsets. Those that have none yet, or whose own expired, are at 0.

        A transaction's offsets can show a moment before its events do. So each offset says where
        its events end, and `catch_up` waits for that: what is consumed is always in the journal.
        """
        group, admin = topics.group, self.cluster.admin
        offsets = self.cluster.ask(lambda: admin.list_group_offsets(group))[group]
        for partition, committed in offsets.items():
            topic_id, _, end = (committed.metadata or "").partition(":")
            if topic_id == topics.id:
                key = topic_id, partition.partition
                self._promised[key] = max(int(end), self._promised.get(key, 0))
        return defaultdict(int, {partition: at.offset for partition, at in offsets.items()})

    def unconsumed(
        self, topics: Topics, partitions: list[TopicPartition]
    ) -> dict[TopicPartition, range]:
        """In this order: a record forwarded meanwhile then shows in one partition or both."""
        starts, committed = self.cluster.starts(partitions), self.committed(topics)
        return {
            partition: range(max(starts[partition], committed[partition]), end)
            for partition, end in self.cluster.ends(partitions).items()
        }

    def catch_up(self, topics: Topics, partitions: Iterable[int]) -> None:
        for partition, end in self.ends(topics, partitions).items():
            self.use.of[partition].note()
            self.fetch(topics, partition, self.promised(topics, partition, end))

    def ends(self, topics: Topics, partitions: Iterable[int]) -> dict[int, int]:
        """How far the brokers show the events to be committed."""
        positions = {topics.events(n): self.mirror.position(topics.id, n) for n in partitions}
        ends = self.reader.stable_ends(positions)
        for partition, position in positions.items():
            if position > ends[partition]:  # a writer's mirror is ahead of its commit marker
                self._require_kept(partition, position)
        return {partition.partition: end for partition, end in ends.items()}

    def promised(self, topics: Topics, partition: int, end: int) -> int:
        """That end, or a later one if inputs that are known to be consumed led there."""
        return max(end, self._promised.get((topics.id, partition), 0))

    def fetch(self, topics: Topics, partition: int, end: int) -> None:
        if self.mirror.position(topics.id, partition) >= end:
            return
        with self._fetching[partition]:
            batch: list[tuple[int, Record]] = []
            size, start = 0, self.mirror.position(topics.id, partition)
            events = self.events(topics, partition, start, end)
            for offset, record in self.precedence.yielding(events) if end - start > FAR else events:
                batch.append((offset, record))
                if (size := size + len(record.body)) > BATCH_BYTES:
                    self.mirror.extend(topics.id, partition, batch, offset + 1)
                    batch, size = [], 0
            self.mirror.extend(topics.id, partition, batch, end)

    def is_far_behind(self, topics: Topics, partition: int, end: int) -> bool:
        return end - self.mirror.position(topics.id, partition) > FAR

    def events(
        self, topics: Topics, partition: int, start: int, end: int, only: Collection[str] = ()
    ) -> Iterator[tuple[int, Record]]:
        """With their offsets: everyone's, or `only` some users'."""
        source, keys = topics.events(partition), {user_id.encode() for user_id in only}
        try:
            for raw in self.reader.read(source, start, end):
                record = _filed(raw, topics) if not only or _may_be_of(keys, raw) else None
                if record and (not only or record.user_id in only):
                    yield raw.offset, record
        except StorageError as error:
            if isinstance(error.__cause__, OffsetOutOfRangeError):
                raise beginning_lost(source) from error
            raise

    def drop(self, partition: int, user_ids: Collection[str]) -> None:
        with self._fetching[partition]:
            self.mirror.drop(partition, user_ids)

    def close(self) -> None:
        try:
            self.mirror.database.close()
        finally:
            self.use.close()

    def _require_kept(self, partition: TopicPartition, position: int) -> None:
        if self.cluster.ends([partition])[partition] < position:
            raise DamagedLog(
                f"partition {partition.partition} of {partition.topic} has lost events that this "
                f"machine has seen; to go on without them, move {self.folder} away"
            )


def _may_be_of(user_ids: set[bytes], raw: ConsumerRecord) -> bool:
    """A key is `user/seq/hash`. A record with any other is a stray, and may still fork a stream."""
    parts = (raw.key or b"").rsplit(b"/", 2)
    return parts[0] in user_ids or len(parts) != 3


def _filed(raw: ConsumerRecord, topics: Topics) -> Record | None:
    """What is no event, or not at home here, is passed over. If a stream needed it, a gap shows."""
    try:
        record = codec.record_of(raw.value or b"")
    except DamagedLog:
        record = None
    if record and record.seq <= MAX_SEQ and topics.home(record.user_id) == raw.partition:
        return record
    logger.warning("stray record", topic=raw.topic, position=f"{raw.partition}:{raw.offset}")
    return None


def _cache_folder(cluster: Cluster, prefix: str) -> Path:
    cluster_id = cluster.ask(cluster.admin.describe_cluster)["cluster_id"]
    root = cluster.settings.cache or user_cache_path("memreel") / "mirrors"
    folder = root.expanduser().absolute() / f"{prefix}@{cluster_id.encode().hex()[:16]}"
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise StorageError(f"cannot make {folder}: {error.strerror}; set kafka.cache") from error
    return folder
