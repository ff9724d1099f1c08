"""Records from other producers, sound and unsound."""

import json
import re
import subprocess

import pytest

from memreel import Memory
from memreel.errors import WorkerTimeout
from memreel.events.turn import MAX_CONTENT_BYTES
from tests.fakes import fake_models
from tests.kafka.support import ROOT, recorded
from tests.logs import eventually

pytestmark = pytest.mark.kafka


def turn(user_id, turn_id, content="I grow tomatoes."):
    return {"user_id": user_id, "id": turn_id, "content": content}


def test_kcat_and_our_client_feed_one_unbroken_stream(site):
    memory, users = site.memory(), [f"user-{n}" for n in range(8)]
    site.kcat(turn(user, f"kcat-{n}") for n in range(3) for user in users)
    for user in users:
        memory.add({"id": "ours", "content": "I grow leeks."}, user_id=user)
    places = {(record.key, record.partition) for record in site.raw(site.turns)}
    assert len(places) > len(users), "the two partitioners should disagree about someone"

    site.worker()
    memory.flush()
    for user in users:
        ids = recorded(memory, user)
        ids.remove("ours")
        assert ids == ["kcat-0", "kcat-1", "kcat-2"]
    assert memory.verify().problems == []
    homes = {(json.loads(raw.value).get("user_id"), raw.partition) for raw in site.raw(site.events)}
    assert len(homes) == len(users)
    eventually(lambda: memory.lag() == 0)


def test_a_record_without_an_id_is_named_after_its_place_in_the_users_partition(site):
    memory = site.worker()
    for partition in range(3):
        site.send(site.turns, b'{"user_id": "ana", "content": "Hello."}', partition=partition)
    memory.flush()
    ids = recorded(memory, "ana")
    assert len(set(ids)) == 3
    assert all(re.fullmatch(r"1:\d+", turn_id) for turn_id in ids)


def test_bad_records_are_rejected_in_plain_sight_and_stall_nothing(site):
    memory = site.memory(partitions=1)
    bad = [
        b"not json",
        b"\xff\xfe\x00",
        b"[1]",
        b'{"content": "whose?"}',
        json.dumps(turn("ana", "long", "x" * (MAX_CONTENT_BYTES + 1))).encode(),
        None,
    ]
    site.send(site.turns, *bad, json.dumps(turn("ana", "good")).encode())
    assert memory.status().lag == len(bad) + 1

    site.worker()
    memory.flush()
    assert recorded(memory, "ana") == ["good"]
    health = memory.status()
    assert (health.lag, health.rejected_inputs, health.users) == (0, len(bad), 1)
    assert "the record is empty" in str(health.problems)
    events = [json.loads(raw.value) for raw in site.raw(site.events)]
    reasons = [event["data"]["reason"] for event in events if event.get("type") == "InputRejected"]
    causes = ["not JSON", "not JSON", "not a JSON object", "user_id", "over the limit", "empty"]
    assert all(cause in reason for cause, reason in zip(causes, reasons, strict=True))


def test_every_compression_of_a_producer_is_read(site):
    memory, kinds = site.worker(partitions=1), ["gzip", "snappy", "lz4", "zstd"]
    for kind in kinds:
        body = json.dumps(turn("ana", kind, "I grow tomatoes. " * 50)).encode()
        site.send(site.turns, body, compression_type=kind)
    memory.flush()
    assert recorded(memory, "ana") == kinds


def test_the_longest_turn_goes_through(site):
    memory, content = site.worker(), "x" * (MAX_CONTENT_BYTES - 2)
    memory.add([{"id": str(n), "content": content} for n in range(3)], user_id="ana")
    reader = site.memory()
    eventually(lambda: recorded(reader, "ana") == ["0", "1", "2"])


def test_without_a_worker_a_turn_is_searchable_and_a_flush_names_what_is_missing(site):
    with Memory(site.url, models=fake_models(), worker={"pickup_timeout_s": 0.1}) as memory:
        ids = memory.add("My sister keeps bees.", user_id="ana")
        assert [list(hit.turn_ids) for hit in memory.search("bees", user_id="ana")] == [ids]
        with pytest.raises(WorkerTimeout, match="start `memreel worker`"):
            memory.flush()


def test_the_example_producer_and_the_documented_kcat_line_are_recorded(site):
    memory = site.worker()
    site.kcat([])
    [line] = re.findall(
        r"```sh\n(echo [^`]*kcat [^`]*)```", (ROOT / "docs/kafka.md").read_text(), re.S
    )
    line = line.replace("localhost:9092", site.servers).replace("memreel.turns", site.turns)
    subprocess.run(line, shell=True, check=True, timeout=60)
    example = site.process("examples/kafka_producer.py", site.servers, site.turns)
    assert example.wait(90) == 0
    memory.flush()
    assert "Lisbon" in memory.search("Lisbon", user_id="ana")[0].text
    assert "peanuts" in memory.search("allergic to peanuts", user_id="ben")[0].text
    assert memory.status().rejected_inputs == 0
