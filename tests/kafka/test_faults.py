"""Workers that die, freeze and dawdle, and a broker that goes away."""

import json
import signal
import subprocess
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import pytest

from memreel import Turn
from memreel.errors import StorageError
from memreel.log.kafka.lease import KafkaLease
from memreel.log.protocol import Commit, LeaseLost
from tests.fakes import FakeEmbedder, fake_models
from tests.kafka.support import recorded
from tests.logs import Chain, bodies, entry, eventually, lease_of

pytestmark = pytest.mark.kafka

USERS = [f"user-{n}" for n in range(24)]


class Talker:
    """Keeps every user talking, without ids, so that only the transactions stop a duplicate."""

    def __init__(self, memory):
        self.memory, self.stop = memory, threading.Event()
        self.acknowledged = defaultdict(list)
        self.rounds = 0

    def run(self):
        for n in count():
            if self.stop.wait(0.4):
                return
            said = f"I planted {n} tulips in bed {n}."
            with suppress(StorageError):
                self.memory.add_turns([Turn(user_id=user, content=said) for user in USERS])
                for user in USERS:
                    self.acknowledged[user].append(said)
                self.rounds += 1

    def is_heard(self):
        """Wait until more has been said, and consumed."""
        before = self.rounds
        eventually(lambda: self.rounds > before + 1)
        said = self.acknowledged[USERS[0]][-1]
        eventually(lambda: all(said in contents(self.memory, user) for user in USERS[::-1]))


def contents(memory, user_id):
    return [event.data.content for event in memory.events(user_id, types=["TurnRecorded"])]


def sharing(site, workers):
    """Wait until this many workers each have partitions."""

    def shared():
        group = f"{site.prefix}.workers"
        with suppress(Exception):  # the broker may be coming back
            described = site.admin.describe_groups([group])[group]
            shares = [m["member_assignment"]["assigned_partitions"] for m in described["members"]]
            return described["group_state"] == "Stable" and len(shares) == workers and all(shares)
        return False

    eventually(shared)


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_kills_a_freeze_and_a_broker_restart_lose_and_repeat_nothing(site, broker, tmp_path):
    def worker(machine):
        arguments = ("-m", "tests.kafka.worker_process", site.url, tmp_path / machine)
        return site.process(*arguments, stdout=subprocess.PIPE)

    talker = Talker(site.memory(partitions=4, timeout_s=5))
    first, second = worker("first"), worker("second")
    with ThreadPoolExecutor(1) as pool:
        try:
            sharing(site, 2)
            talking = pool.submit(talker.run)
            talker.is_heard()

            first.kill()
            first = worker("first")
            talker.is_heard()
            sharing(site, 2)

            second.send_signal(signal.SIGSTOP)
            sharing(site, 1)
            talker.is_heard()  # so the first has fenced it on every partition
            second.send_signal(signal.SIGCONT)
            sharing(site, 2)
            talker.is_heard()

            broker.kill()
            broker.start()
            sharing(site, 2)
            second.kill()
            second = worker("second")
            talker.is_heard()
            sharing(site, 2)
        finally:
            talker.stop.set()
    talking.result()

    reader = site.memory()
    reader.flush()
    for user in USERS:
        heard, acknowledged = contents(reader, user), talker.acknowledged[user]
        assert len(set(heard)) == len(heard)
        assert [said for said in heard if said in acknowledged] == acknowledged
    health = reader.status()
    assert (health.rejected_inputs, health.pending_turns, health.damaged) == (0, 0, [])
    assert reader.verify().problems == []
    fingerprints = {user: reader.fingerprint(user) for user in USERS}
    for survivor in (first, second):
        survivor.terminate()
    for survivor in (first, second):
        assert json.loads(survivor.communicate(timeout=120)[0]) == fingerprints
        assert survivor.returncode == 0


def test_a_fenced_lease_writes_nothing_and_its_deliveries_come_again(site):
    log, rival = site.log(partitions=1), site.log()
    log.publish([sent := entry("ana", "1")])
    writer = site.writer(log)
    zombie, deliveries = lease_of(writer, "ana", 1)
    rival.load([theirs := Chain("ana").turn("the rival's")])

    with pytest.raises(LeaseLost):
        zombie.commit(Commit([Chain("ana").turn("the zombie's")], consumed=deliveries))

    lease, deliveries = lease_of(writer, "ana", 1)
    assert lease is not zombie
    assert bodies(deliveries) == [sent.body]
    assert list(log.journal.read("ana")) == [theirs]


class Crash(Exception):
    pass


@pytest.mark.parametrize(("at", "committed"), [("_finish", False), ("_mirror_own", True)])
def test_the_next_lease_learns_what_became_of_an_interrupted_commit(
    site, monkeypatch, at, committed
):
    def crash(*_):
        raise Crash

    log = site.log(partitions=1)
    log.publish([entry("ana", "1")])
    writer, record = site.writer(log), Chain("ana").turn()
    lease, deliveries = lease_of(writer, "ana", 1)
    monkeypatch.setattr(KafkaLease, at, crash)
    with pytest.raises(Crash):
        lease.commit(Commit([record], consumed=deliveries))
    monkeypatch.undo()
    log.publish([entry("ana", "2")])

    _, deliveries = lease_of(writer, "ana", 1)
    assert list(log.journal.read("ana")) == [record] * committed
    assert deliveries[0].position == f"0:{int(committed)}"


@pytest.mark.slow
def test_a_step_that_outlasts_the_poll_interval_repeats_nothing_and_delays_nobody(site):
    entered, release = threading.Event(), threading.Event()

    class Dawdling(FakeEmbedder):
        def embed(self, texts):
            if any("glacier" in text for text in texts):
                entered.set()
                release.wait(240)
            return super().embed(texts)

    client = site.memory(partitions=1)
    site.worker(fake_models(embedder=Dawdling()), poll_interval_s=2, session_timeout_s=2)
    [slow] = client.add("I walked on a glacier in Norway.", user_id="ana")
    with ThreadPoolExecutor(1) as pool:
        try:
            flushing = pool.submit(client.flush, "ana")
            assert entered.wait(90)
            time.sleep(3)
            client.add("I keep bees in Lisbon.", user_id="ben")
            client.flush("ben")
            assert len(client.memories("ben")) == 1
            assert not flushing.done()
        finally:
            release.set()
        flushing.result()
    kinds = Counter(event.type for event in client.events("ana"))
    assert (recorded(client, "ana"), kinds["MemoryFormed"], kinds["StepFailed"]) == ([slow], 1, 0)


@pytest.mark.slow
def test_a_broker_that_stops_answering_fails_each_call_in_time_and_is_used_again_after(
    site, broker
):
    site.log()
    memory = site.memory(timeout_s=3)
    memory.add("Before.", user_id="ana")
    calls = {
        "add": lambda: memory.add("During.", user_id="ana"),
        "search": lambda: memory.search("anything", user_id="ana"),
        "status": memory.status,
    }
    with ThreadPoolExecutor(len(calls)) as pool:
        broker.process.send_signal(signal.SIGSTOP)
        try:
            futures = {name: pool.submit(call) for name, call in calls.items()}
            errors = {name: future.exception(60) for name, future in futures.items()}
        finally:
            broker.process.send_signal(signal.SIGCONT)
    for error in errors.values():
        assert isinstance(error, StorageError)
        assert f"no answer from Kafka at {broker.address} within 3 s" in str(error)
    assert "may not be stored" in str(errors["add"])
    [after] = memory.add("After.", user_id="ana")
    site.worker().flush("ana")
    assert after in recorded(memory, "ana")
