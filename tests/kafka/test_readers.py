"""Mirrors: what they fetch, how they resume, and what they make of stray records."""

import subprocess
from contextlib import closing

import pytest

from memreel.errors import DamagedLog, StorageError
from memreel.events import codec
from memreel.log import open_log
from memreel.log.kafka.mirror import FILE
from memreel.log.kafka.reader import Reader
from tests.kafka.support import holding, recorded
from tests.logs import Chain, eventually

pytestmark = pytest.mark.kafka


def loaded(site, records, **kafka):
    """Written, and visible to any reader."""
    log = site.log(**kafka)
    log.load(records)
    witness = site.log()
    eventually(lambda: witness.refresh() or witness.journal.heads() == log.journal.heads())


def test_a_reader_fetches_only_the_partition_that_it_is_asked_about(site):
    users = [f"user-{n}" for n in range(12)]
    loaded(site, [Chain(user).turn() for user in users])
    homes = {raw.key.decode().split("/")[0]: raw.partition for raw in site.raw(site.events)}
    reader = site.log()
    reader.refresh(users[0])
    neighbours = {user for user in users if homes[user] == homes[users[0]]}
    assert reader.journal.heads().keys() == neighbours != set(users)


def test_a_reader_resumes_from_its_stored_position(site, tmp_path, monkeypatch):
    chain = Chain("ana")
    loaded(site, [chain.turn(), chain.turn()])
    with closing(open_log(site.url, site.settings(cache=tmp_path))) as reader:
        reader.refresh("ana")
    loaded(site, [chain.turn()])
    reader, fetched, read = site.log(cache=tmp_path), [], Reader.read

    def watched(*arguments):
        fetched.extend(records := list(read(*arguments)))
        return records

    monkeypatch.setattr(Reader, "read", watched)
    reader.refresh("ana")
    assert [raw.value for raw in fetched] == [chain.records[2].body]
    assert list(reader.journal.read("ana")) == chain.records


def test_a_damaged_mirror_is_fetched_again(site, tmp_path):
    loaded(site, [record := Chain("ana").turn()])
    open_log(site.url, site.settings(cache=tmp_path)).close()
    next(tmp_path.glob(f"*/{FILE}")).write_bytes(b"not a database" * 500)
    reader = site.log(cache=tmp_path)
    reader.refresh("ana")
    assert list(reader.journal.read("ana")) == [record]


FOLLOW = """
import sys
from memreel import Settings
from memreel.log import open_log

log = open_log(sys.argv[1], Settings.load(kafka={"cache": sys.argv[2]}))
print("ready", flush=True)
while log.journal.head("ana").seq < 300:
    log.refresh("ana")
print(sum(1 for _ in log.journal.read("ana")))
log.close()
"""


def test_processes_on_one_machine_share_a_mirror(site, tmp_path):
    log, chain = site.log(cache=tmp_path), Chain("ana")
    readers = [site.process("-c", FOLLOW, site.url, tmp_path, stdout=subprocess.PIPE) for _ in "ab"]
    assert [reader.stdout.readline() for reader in readers] == ["ready\n"] * 2
    for _ in range(6):
        log.load([chain.turn() for _ in range(50)])
    assert [reader.communicate(timeout=90)[0] for reader in readers] == ["300\n"] * 2
    assert list(log.journal.read("ana")) == chain.records


@pytest.mark.slow
def test_topics_that_are_deleted_and_made_again_start_everyone_afresh(site, tmp_path):
    worker, running = site.worker(), site.memory(cache=tmp_path / "running")
    running.add("The vault code is zanzibar.", user_id="ana")
    running.flush()
    with site.memory(cache=tmp_path / "closed") as closed:
        assert closed.sql("select count(*) as n from turns") == [{"n": 1}]

    site.delete_topics()
    with pytest.raises(StorageError, match="is gone"):
        running.users()
    newcomer = site.memory()
    ids = newcomer.add([f"I keep {n} bees." for n in range(20)], user_id="ana")
    newcomer.flush()

    for memory in (worker, running, site.memory(cache=tmp_path / "closed")):
        assert recorded(memory, "ana") == ids
        assert memory.fingerprint("ana") == newcomer.fingerprint("ana")
    assert holding(tmp_path, "zanzibar") == []
    later = running.add("I keep wasps too.", user_id="ana")
    running.flush()
    assert recorded(newcomer, "ana") == ids + later


@pytest.mark.slow
@pytest.mark.parametrize(
    ("intruder", "fault"), [(0, "event 1 of user 'ana' has two versions"), (39, "is missing")]
)
def test_a_fork_or_a_gap_halts_that_user_and_no_other(site, caplog, intruder, fault):
    memory = site.worker(partitions=1)
    memory.add("I keep bees.", user_id="ana")
    memory.flush()
    forged = Chain("ana")
    site.send(site.events, [forged.turn() for _ in range(40)][intruder].body)

    for reader in (memory, site.memory()):
        with pytest.raises(DamagedLog, match=fault):
            reader.search("bees", user_id="ana")
    memory.add("This must wait.", user_id="ana")
    ids = memory.add("I grow leeks.", user_id="ben")
    memory.flush("ben")
    assert recorded(memory, "ben") == ids
    eventually(lambda: memory.status().held == 1)
    assert memory.status().damaged == ["ana"]
    assert fault in memory.verify().problems[0]
    assert "user halted" in caplog.text


def test_a_record_that_is_no_event_is_passed_over(site):
    memory = site.worker(partitions=1)
    ids = memory.add("I keep bees.", user_id="ana")
    memory.flush()
    site.send(site.events, b"junk", None, b'{"user_id":"ana"}')
    ids += memory.add("I grow leeks.", user_id="ana")
    memory.flush()
    reader = site.memory()
    assert recorded(reader, "ana") == ids
    assert reader.verify().ok


def test_a_blank_that_no_erasure_names_fails_verification(site):
    loaded(site, [record := Chain("ana").turn()], partitions=1)
    early = site.memory()
    assert early.verify().ok
    site.send(site.events, codec.blanked(record).body)
    for reader in (early, site.memory()):
        assert "no erasure names it" in reader.verify().problems[0]
