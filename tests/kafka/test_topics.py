"""Making topics, and refusing those that would lose or split history."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from kafka import TopicPartition
from kafka.admin import ConfigResource

import memreel
from memreel.errors import DamagedLog, StorageError
from memreel.log.kafka.topics import warn_of_late_erasure
from tests.kafka.support import recorded
from tests.logs import Chain, eventually

pytestmark = pytest.mark.kafka


def config_of(site, topic):
    described = site.admin.describe_configs([ConfigResource("TOPIC", topic)], config_filter="all")
    return {key: config["value"] for key, config in described["topic"][topic].items()}


def partitions_of(site, topic):
    return len(site.admin.describe_topics([topic])[0]["partitions"])


def made_by_hand(site, topic, partitions=3, **configs):
    configs = {key.replace("_", "."): value for key, value in configs.items()}
    wanted = {"num_partitions": partitions, "replication_factor": 1, "configs": configs}
    site.admin.create_topics({topic: wanted})
    site.admin.wait_for_topics([topic], 60_000)


def test_clients_that_start_together_make_topics_that_keep_history_and_shed_erasures(site):
    settings = [site.settings(erasure_lag_s=3600) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(lambda chosen: memreel.Memory(site.url, chosen).close(), settings))
    events, turns = config_of(site, site.events), config_of(site, site.turns)
    assert events["cleanup.policy"] == "compact"
    assert int(events["segment.ms"]) + int(events["max.compaction.lag.ms"]) <= 3600 * 1000
    assert (turns["cleanup.policy"], turns["retention.ms"]) == ("delete", "-1")
    assert partitions_of(site, site.events) == partitions_of(site, site.turns) == 3


def test_an_inbox_that_a_producer_made_first_sets_the_partition_count(site, caplog):
    made_by_hand(site, site.turns, partitions=2)
    site.log()
    assert partitions_of(site, site.events) == 2
    assert "turns expire if no worker runs" in caplog.text


@pytest.mark.parametrize(
    ("suffix", "configs", "remedy"),
    [
        ("turns", {}, "segment.ms=43200000"),
        ("held", {}, "segment.ms=43200000"),
        (
            "events",
            {"cleanup_policy": "compact", "min_compaction_lag_ms": "604800000"},
            "segment.ms=43200000,min.compaction.lag.ms=43200000,max.compaction.lag.ms=43200000",
        ),
    ],
)
def test_a_topic_that_keeps_erased_text_too_long_is_named_and_the_remedy_works(
    site, caplog, suffix, configs, remedy
):
    made_by_hand(site, topic := f"{site.prefix}.{suffix}", **configs)
    site.log()
    [warning] = [line for line in caplog.messages if "erased text can outlive" in line]
    assert warning.endswith(f'--entity-name {topic} --add-config {remedy}"')

    changes = dict(change.split("=") for change in remedy.split(","))
    site.admin.alter_configs([ConfigResource("TOPIC", topic, changes)])
    eventually(lambda: changes.items() <= config_of(site, topic).items())
    caplog.clear()
    site.log()
    assert "erased text" not in caplog.text


@pytest.mark.parametrize("switch", ["remote.storage.enable", "redpanda.remote.write"])
def test_tiered_storage_is_named(site, caplog, switch):
    site.log()
    for value in ("false", "true"):  # this broker has no object store to switch on
        assert "tiered storage" not in caplog.text
        warn_of_late_erasure(site.turns, config_of(site, site.turns) | {switch: value}, 86_400)
    assert "tiered storage" in caplog.text


@pytest.mark.parametrize(
    ("suffix", "configs", "harm", "remedy"),
    [
        ("events", {}, "would delete history", "cleanup.policy=compact"),
        ("events", {"cleanup_policy": "compact,delete"}, "delete history", "policy=compact"),
        ("events", {"retention_ms": "-1"}, "keep erased text", "cleanup.policy=compact"),
        ("events", {"cleanup_policy": "compact", "max_message_bytes": "9999"}, "long", "bytes="),
        ("turns", {"cleanup_policy": "compact"}, "last turn", "cleanup.policy=delete"),
    ],
)
def test_a_harmful_setting_is_refused_with_the_remedy(site, suffix, configs, harm, remedy):
    made_by_hand(site, f"{site.prefix}.{suffix}", **configs)
    with pytest.raises(StorageError, match=f"{harm}.*kafka-configs.sh.*{remedy}"):
        site.log()


def test_more_replicas_than_brokers_are_refused_in_the_brokers_words(site):
    with pytest.raises(StorageError, match=r"cannot create the topic .*replication factor"):
        site.log(replication_factor=3)


def test_a_log_whose_beginning_is_gone_is_refused(site):
    made_by_hand(site, site.events, 1, cleanup_policy="compact,delete", retention_ms="-1")
    chain, behind = Chain("ana"), site.log()
    site.log().load([chain.turn(), chain.turn()])
    site.admin.delete_records({TopicPartition(site.events, 0): 1})
    with pytest.raises(DamagedLog, match=r"beginning of partition 0 .* restore a backup"):
        site.log()
    with pytest.raises(DamagedLog, match="beginning of partition 0"):
        eventually(lambda: behind.refresh("ana"))


def test_a_changed_partition_count_is_refused_and_the_remedy_works(site, tmp_path):
    with site.worker() as memory:
        ids = {user: memory.add("I keep bees.", user_id=user) for user in "abcdef"}
        memory.flush()
        fingerprints = {user: memory.fingerprint(user) for user in ids}
    running = site.log()
    topics = [site.turns, site.events, f"{site.prefix}.held"]
    site.admin.create_partitions(dict.fromkeys(topics, 5))
    eventually(lambda: all(partitions_of(site, topic) == 5 for topic in topics))

    for attempt in (site.log, running.refresh):
        with pytest.raises(StorageError, match=r"had 3 partitions and now has 5.*SALVAGE=true"):
            attempt()
    with pytest.raises(StorageError, match="can only be read"):
        site.memory(salvage=True).add("More.", user_id="a")
    memreel.copy(site.url, f"{site.url}-new", site.settings(salvage=True, partitions=5))
    with memreel.Memory(f"{site.url}-new") as moved:
        assert {user: recorded(moved, user) for user in ids} == ids
        assert {user: moved.fingerprint(user) for user in ids} == fingerprints


def test_an_inbox_with_another_count_is_refused(site):
    site.log()
    site.admin.create_partitions({site.turns: 4})
    eventually(lambda: partitions_of(site, site.turns) == 4)
    with pytest.raises(StorageError, match=r"turns has 4 partitions and .*events has 3"):
        site.log()
