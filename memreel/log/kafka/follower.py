"""Following the brokers: how far each partition is written and consumed, and fetching the rest."""

import threading
from collections import defaultdict
from collections.abc import Iterable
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
from memreel.log.kafka.reader import Reader
from memreel.log.kafka.topics import Topics, beginning_lost, open_topics

BATCH_BYTES = 8 * 1024 * 1024
MAX_SEQ = 2**63 - 1


class Follower:
    def __init__(self, cluster: Cluster, reader: Reader, prefix: str) -> None:
        self.cluster, self.reader = cluster, reader
        self._topics = open_topics(cluster, reader, prefix)
        self.folder = _cache_folder(cluster, prefix)
        self.mirror = Mirror(self.folder)
        self.mirror.position(self._topics.id, 0)
        self._promised: dict[tuple[str, int], int] = {}
        self._fetching: dict[int, threading.Lock] = defaultdict(threading.Lock)

    def topics(self, *, check: bool = False) -> Topics:
        """With `check`, the brokers are asked whether these are still the same topics."""
        if check and not self._topics.are_current(self.cluster):
            logger.warning("a topic has changed", prefix=self._topics.prefix)
            self.reader.close()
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
        if self.mirror.position(topics.id, partition) < end:
            with self._fetching[partition]:
                self._fetch(topics, topics.events(partition), end)

    def _fetch(self, topics: Topics, partition: TopicPartition, end: int) -> None:
        number = partition.partition
        batch: list[tuple[int, Record]] = []
        size = 0
        try:
            for raw in self.reader.read(partition, self.mirror.position(topics.id, number), end):
                if record := _filed(raw, topics):
                    batch.append((raw.offset, record))
                    size += len(record.body)
                if size > BATCH_BYTES:
                    self.mirror.extend(topics.id, number, batch, raw.offset + 1)
                    batch, size = [], 0
        except StorageError as error:
            if isinstance(error.__cause__, OffsetOutOfRangeError):
                raise beginning_lost(partition) from error
            raise
        self.mirror.extend(topics.id, number, batch, end)

    def _require_kept(self, partition: TopicPartition, position: int) -> None:
        if self.cluster.ends([partition])[partition] < position:
            raise DamagedLog(
                f"partition {partition.partition} of {partition.topic} has lost events that this "
                f"machine has seen; to go on without them, move {self.folder} away"
            )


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
