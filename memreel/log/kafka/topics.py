"""A store's three topics: made with the right settings, and refused if theirs would do harm."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from kafka import TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import (
    InvalidConfigurationError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)
from kafka.partitioner import murmur2

from memreel.diagnostics import logger
from memreel.errors import DamagedLog, StorageError
from memreel.events.codec import MAX_EVENT_BYTES
from memreel.events.turn import SYSTEM_PREFIX
from memreel.log.kafka.cluster import MAX_RECORD_BYTES, Cluster
from memreel.log.kafka.reader import Reader

PARTITIONS_HEADER = "partitions"
"""Each transaction's first event says how many there were, so that no change goes unseen."""
MIN_MESSAGE_BYTES = MAX_EVENT_BYTES + 4096
TIERED_STORAGE = ("remote.storage.enable", "redpanda.remote.write")
"""Apache Kafka's switch and Redpanda's."""
_TUNING = ("segment.ms", "min.compaction.lag.ms", "max.compaction.lag.ms", "min.insync.replicas")
"""Managed brokers, such as MSK Serverless, keep these to themselves."""
_OF_A_SETTING = (InvalidConfigurationError.errno, PolicyViolationError.errno)
_UNTUNED = (
    "the brokers refused some topic settings and use their own, so erased text can outlive "
    "kafka.erasure_lag_s, and they decide how many replicas must hold a turn"
)


class _Shape(NamedTuple):
    id: str
    """A topic that is deleted and made again has another."""
    partitions: int


@dataclass(frozen=True)
class Topics:
    prefix: str
    partitions: int
    segment_s: float
    shapes: tuple[_Shape, _Shape]
    """Of the inbox and the events."""

    @property
    def id(self) -> str:
        return self.shapes[1].id

    @property
    def group(self) -> str:
        return f"{self.prefix}.workers"

    @property
    def every(self) -> range:
        return range(self.partitions)

    def inbox(self, partition: int) -> TopicPartition:
        return TopicPartition(f"{self.prefix}.turns", partition)

    def events(self, partition: int) -> TopicPartition:
        return TopicPartition(f"{self.prefix}.events", partition)

    def held(self, partition: int) -> TopicPartition:
        return TopicPartition(f"{self.prefix}.held", partition)

    def home(self, user_id: str) -> int:
        """Where Java's default partitioner would put a record with this key."""
        return _hashed(user_id) % self.partitions

    def system_stream(self, partition: int) -> str:
        """A name whose home is the partition, so that it is filed and copied like any user's."""
        names = (f"{SYSTEM_PREFIX}inbox-{n}" for n in count())
        return next(name for name in names if self.home(name) == partition)

    def are_current(self, cluster: Cluster) -> bool:
        """False if a topic has been made again or has grown. Raises if one is gone."""
        names = [self.inbox(0).topic, self.events(0).topic]
        found = _describe(cluster, names)
        for name in names:
            if name not in found:
                raise StorageError(f"the topic {name} is gone; open the store again to make it")
        return self.shapes == tuple(_shape(found[name]) for name in names)

    def require_writable(self) -> None:
        if self.shapes[1].partitions != self.partitions:
            raise StorageError("a store that is being salvaged can only be read")


def open_topics(cluster: Cluster, reader: Reader, prefix: str) -> Topics:
    names = inbox, events, _ = [f"{prefix}.{suffix}" for suffix in ("turns", "events", "held")]
    found = _describe(cluster, names)
    if len(found) < len(names):
        _create(cluster, names, found)
        found = _describe(cluster, names)
    resources = [ConfigResource("TOPIC", name) for name in names]
    described = cluster.ask(lambda: cluster.admin.describe_configs(resources, config_filter="all"))
    configs = {
        name: {key: config["value"] for key, config in topic.items() if config["value"]}
        for name, topic in described["topic"].items()
    }
    _check_inbox(inbox, configs[inbox])
    _check_events(events, configs[events])
    for name, config in configs.items():
        warn_of_late_erasure(name, config, cluster.settings.erasure_lag_s)
    shapes = {name: _shape(topic) for name, topic in found.items()}
    partitions = _recorded_count(cluster, reader, events, shapes[events].partitions)
    if not cluster.settings.salvage:
        _check_counts(events, partitions, shapes)
    segment_ms = configs[events].get("segment.ms", _half_ms(cluster.settings.erasure_lag_s))
    return Topics(prefix, partitions, int(segment_ms) / 1000, (shapes[inbox], shapes[events]))


def warn_of_late_erasure(name: str, config: dict[str, str], lag_s: float) -> None:
    """Not a refusal: no history is at risk, and the topic may be another team's to alter."""
    harm, most = "erased text can outlive kafka.erasure_lag_s", _half_ms(lag_s)
    delays = ["segment.ms"]  # neither deleting records nor compaction touches the open segment
    if "compact" in config["cleanup.policy"]:
        delays += ["min.compaction.lag.ms", "max.compaction.lag.ms"]
    if unsaid := [key for key in delays if key not in config and not key.startswith("min.")]:
        remedy = f"the brokers do not report {' or '.join(unsaid)}; ask their provider"
        logger.warning(harm, topic=name, remedy=remedy)
    if late := [f"{key}={most}" for key in delays if int(config.get(key) or 0) > most]:
        logger.warning(harm, topic=name, remedy=_alter(name, ",".join(late)))
    if any(config.get(key) == "true" for key in TIERED_STORAGE):
        logger.warning(harm, topic=name, remedy="use topics without tiered storage")


def beginning_lost(partition: TopicPartition) -> DamagedLog:
    return DamagedLog(
        f"the beginning of partition {partition.partition} of {partition.topic} has been deleted; "
        "restore a backup into a new prefix with `memreel copy`"
    )


def _half_ms(lag_s: float) -> int:
    """Half the lag for a segment to close, and the rest for a writer and the cleaner to notice."""
    return int(500 * lag_s)


def _shape(topic: dict[str, Any]) -> _Shape:
    return _Shape(topic["topic_id"], len(topic["partitions"]))


@lru_cache(maxsize=4096)
def _hashed(user_id: str) -> int:
    return int(murmur2(user_id.encode(errors="replace"))) & 0x7FFFFFFF


def _describe(cluster: Cluster, names: list[str]) -> dict[str, Any]:
    def existing() -> Iterator[tuple[str, Any]]:
        for topic in cluster.admin.describe_topics(names):
            if not topic["error_code"]:
                yield topic["name"], topic
            elif topic["error_code"] != UnknownTopicOrPartitionError.errno:
                raise for_code(topic["error_code"])(topic["name"])

    return cluster.ask(lambda: dict(existing()))


def _create(cluster: Cluster, names: list[str], found: dict[str, Any]) -> None:
    settings, (inbox, events, held) = cluster.settings, names
    # A producer may have been first, and had the brokers make the inbox with their own count.
    model = found.get(events) or found.get(inbox)
    brokers = len(cluster.ask(cluster.admin.describe_cluster)["brokers"])
    replicas = settings.replication_factor or min(3, brokers)
    half_lag_ms = str(_half_ms(settings.erasure_lag_s))
    common = {
        "retention.ms": "-1",
        "retention.bytes": "-1",
        "segment.ms": half_lag_ms,
        "min.insync.replicas": "2" if replicas >= 3 else "1",
        "max.message.bytes": str(1024 * 1024 + 12),
    }
    configs = {
        inbox: {"cleanup.policy": "delete", "message.timestamp.type": "LogAppendTime"},
        events: {
            "cleanup.policy": "compact",
            "min.compaction.lag.ms": "0",
            "max.compaction.lag.ms": half_lag_ms,
        },
        held: {
            "cleanup.policy": "delete",
            "message.timestamp.type": "CreateTime",
            "max.message.bytes": str(MAX_RECORD_BYTES),
        },
    }
    wanted = {
        name: {
            "num_partitions": len(model["partitions"]) if model else settings.partitions,
            "replication_factor": replicas,
            "configs": common | configs[name],
        }
        for name in names
        if name not in found
    }
    refused = _refusals(cluster, wanted)
    if refused and all(topic["error_code"] in _OF_A_SETTING for topic in refused):
        wanted = {topic["name"]: _without_tuning(wanted[topic["name"]]) for topic in refused}
        if not (refused := _refusals(cluster, wanted)):
            logger.warning(_UNTUNED, refused=",".join(_TUNING))
    for topic in refused:
        raise StorageError(f"cannot create the topic {topic['name']}: {topic['error_message']}")
    cluster.ask(lambda: cluster.admin.wait_for_topics(names, cluster.timeout_ms))


def _refusals(cluster: Cluster, wanted: dict[str, Any]) -> list[dict[str, Any]]:
    made = cluster.ask(lambda: cluster.admin.create_topics(wanted, raise_errors=False))
    return [t for t in made["topics"] if t["error_code"] not in (0, TopicAlreadyExistsError.errno)]


def _without_tuning(topic: dict[str, Any]) -> dict[str, Any]:
    return topic | {"configs": {k: v for k, v in topic["configs"].items() if k not in _TUNING}}


def _expires(config: dict[str, str]) -> bool:
    limits = (config.get("retention.ms", "-1"), config.get("retention.bytes", "-1"))
    return "delete" in config["cleanup.policy"] and any(int(limit) >= 0 for limit in limits)


def _check_inbox(name: str, config: dict[str, str]) -> None:
    if "compact" in config["cleanup.policy"]:
        raise _harmful(name, "would keep only each user's last turn", "cleanup.policy=delete")
    if _expires(config):
        logger.warning("turns expire if no worker runs", topic=name, remedy="set retention.ms=-1")


def _check_events(name: str, config: dict[str, str]) -> None:
    if _expires(config):
        raise _harmful(name, "has a retention that would delete history", "cleanup.policy=compact")
    if "compact" not in config["cleanup.policy"]:
        raise _harmful(name, "would keep erased text for ever", "cleanup.policy=compact")
    if int(config.get("max.message.bytes", MIN_MESSAGE_BYTES)) < MIN_MESSAGE_BYTES:
        raise _harmful(name, "would refuse long turns", f"max.message.bytes={MIN_MESSAGE_BYTES}")


def _recorded_count(cluster: Cluster, reader: Reader, events: str, present: int) -> int:
    """The partition count that the history was written with. It must be there from its start."""
    partitions = [TopicPartition(events, n) for n in range(present)]
    for partition, start in cluster.starts(partitions).items():
        if start:
            raise beginning_lost(partition)
    for partition, end in reader.stable_ends(partitions).items():
        for record in reader.read(partition, 0, end):
            if recorded := dict(record.headers).get(PARTITIONS_HEADER):
                return int(recorded)
    return present


def _check_counts(events: str, recorded: int, shapes: dict[str, _Shape]) -> None:
    if (present := shapes[events].partitions) != recorded:
        raise StorageError(
            f"{events} had {recorded} partitions and now has {present}, which would split users' "
            "streams; move it to a new prefix with `MEMREEL_KAFKA__SALVAGE=true memreel copy`"
        )
    for name, shape in shapes.items():
        if shape.partitions != recorded:
            raise StorageError(
                f"{name} has {shape.partitions} partitions and {events} has {recorded}; save any "
                f"unconsumed records of {name} and delete it, and memreel will make it again"
            )


def _harmful(name: str, harm: str, remedy: str) -> StorageError:
    return StorageError(f"the topic {name} {harm}; run: {_alter(name, remedy)}")


def _alter(name: str, configs: str) -> str:
    return (
        "kafka-configs.sh --bootstrap-server HOST:PORT --alter "
        f"--entity-type topics --entity-name {name} --add-config {configs}"
    )
