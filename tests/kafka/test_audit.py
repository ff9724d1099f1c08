"""The audit verbs, erasure and copying, on a Kafka store."""

import pytest

import memreel
from memreel import Memory
from tests.fakes import fake_models
from tests.kafka.support import holding, recorded
from tests.logs import eventually
from tests.store.support import opened, tell

pytestmark = pytest.mark.kafka


def texts(memory, **options):
    return sorted(remembered.text for remembered in memory.memories("ana", **options))


def test_the_audit_verbs_work_from_a_client_that_is_no_worker(site, tmp_path):
    site.worker()
    memory = site.memory()
    [turn] = memory.add("I keep bees in Lisbon.", user_id="ana")
    memory.flush()
    before, then = memory.seq_at("ana"), memory.fingerprint("ana")
    [hit] = memory.search("bees", user_id="ana")
    memory.correct(hit.id, "I keep wasps in Lisbon.", user_id="ana")
    memory.sleep()

    auditor = site.memory()
    assert texts(auditor) == ["I keep wasps in Lisbon."]
    assert texts(auditor, as_of=before) == [hit.text]
    assert auditor.fingerprint("ana", as_of=before) == then != auditor.fingerprint("ana")
    assert turn in auditor.why(hit.id, user_id="ana").model_dump_json()
    assert "bees" in auditor.recalls("ana")[0].model_dump_json()
    assert "wasps" in auditor.diff("ana", before).model_dump_json()
    assert len(list(auditor.replay("ana"))) == auditor.seq_at("ana")
    assert auditor.sql("select user_id from turns") == [{"user_id": "ana"}]
    auditor.reprocess(tmp_path / "again", models=fake_models())
    with Memory(tmp_path / "again") as again:
        assert recorded(again, "ana") == [turn]

    auditor.rewind("ana", to=before)
    auditor.rebuild()
    assert memory.fingerprint("ana") == auditor.fingerprint("ana") == then
    assert auditor.verify().problems == []


def test_an_erased_turn_leaves_readers_at_once_and_the_broker_after_compaction(
    site, broker, tmp_path
):
    marker = f"zanzibar{site.prefix[-8:]}"
    site.worker(cache=tmp_path / "worker", erasure_lag_s=4)
    client, reader = (site.memory(cache=tmp_path / name) for name in ("client", "reader"))
    secret = b'{"user_id": "ana", "id": "secret", "content": "My code is %s."}' % marker.encode()
    for partition in range(3):  # two of them are misplaced, and leave copies where they landed
        site.send(site.turns, secret, partition=partition)
    kept = client.add("I keep bees in Lisbon.", user_id="ana")
    client.flush()
    before = client.seq_at("ana")
    assert marker in client.search(marker, user_id="ana")[0].text
    assert marker in str(reader.sql("select * from turns"))
    assert any(marker.encode() in raw.value for raw in site.raw(site.events))

    client.erase("ana", turn_id="secret")

    assert holding(tmp_path / "client", marker) == []
    for memory in (reader, site.memory(cache=tmp_path / "new")):
        assert marker not in str(memory.search("code", user_id="ana", deep=True, reinforce=False))
        assert marker not in str(texts(memory, as_of=before))
        assert recorded(memory, "ana") == kept
    assert holding(tmp_path / "reader", marker) == []
    eventually(lambda: not holding(tmp_path, marker))
    for topic in (site.turns, site.events):  # with no further write to close a segment
        eventually(lambda t=topic: all(marker.encode() not in raw.value for raw in site.raw(t)))
    eventually(lambda: not holding(broker.folder / "data", marker))

    compacted = site.memory()
    assert compacted.verify().problems == []
    assert compacted.fingerprint("ana") == client.fingerprint("ana")
    assert texts(compacted) == ["I keep bees in Lisbon."]
    site.send(site.turns, secret)
    client.flush()
    assert recorded(client, "ana") == kept


def test_folder_to_kafka_to_folder_keeps_every_fingerprint(site, memory, folder, tmp_path):
    users = [f"user-{n}" for n in range(6)]
    for user in users:
        said = [{"id": "bees", "content": "I keep bees."}, f"I live at number {user}."]
        memory.add(said, user_id=user)
    memory.sleep()
    memory.erase(users[0], turn_id="bees")
    memory.rewind(users[1], to=2)
    memory.flush()
    fingerprints = {user: memory.fingerprint(user) for user in users}

    assert memreel.copy(folder, site.url).users == len(users)
    assert memreel.copy(folder, site.url).events == 0
    memreel.copy(site.url, tmp_path / "back", site.settings())
    with Memory(tmp_path / "back") as back:
        for copied in (site.memory(), back):
            assert {user: copied.fingerprint(user) for user in users} == fingerprints
            assert copied.verify().heads == memory.verify().heads

    worker = site.worker()
    [later] = worker.add("I grow leeks.", user_id=users[0])
    worker.flush()
    assert recorded(worker, users[0])[-1] == later


def test_copying_again_carries_an_erasure_to_kafka(site, folder):
    with opened(folder) as memory:
        tell(memory)
        memreel.copy(folder, site.url, site.settings())
        memory.erase("ana", "sister")
    memreel.copy(folder, site.url, site.settings())
    compacted = {record.key: record.value for record in site.raw(site.events)}
    assert [key for key, value in compacted.items() if b"Marta" in value] == []
    assert site.memory().verify().ok
