"""What `store/logs/protocol.py` promises, held against both logs."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from memreel.errors import DamagedLog
from memreel.events import codec
from memreel.events.turn import SYSTEM_PREFIX
from memreel.log import open_log
from memreel.log.protocol import Backlog, Commit, LeaseLost
from memreel.settings import Settings
from tests.logs import Chain, bodies, entry, eventually, lease_of


@pytest.fixture(params=["folder", pytest.param("kafka_url", marks=pytest.mark.kafka)])
def location(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def opened(location, tmp_path_factory):
    """Opens the log again as another machine would: on Kafka, with a mirror of its own."""
    with ExitStack() as logs:

        def another():
            settings = Settings.load(kafka={"cache": tmp_path_factory.mktemp("mirror")})
            return logs.enter_context(closing(open_log(location, settings)))

        yield another


@pytest.fixture
def log(opened):
    return opened()


@pytest.fixture
def writer(log):
    with closing(log.writer()) as writer:
        yield writer


def read(log, user_id):
    log.refresh(user_id)
    return list(log.journal.read(user_id))


def test_a_new_log_is_empty_and_drained(log):
    log.refresh()
    assert log.journal.heads() == {}
    assert log.waiting() == []
    assert log.backlog() == Backlog(waiting=0, held=0)
    assert log.drain(0)


def test_published_entries_wait_in_order_and_can_be_picked_out(log):
    entries = [entry("ana", "1"), entry("ben", "1"), entry("ana", "2")]
    log.publish(entries)
    assert log.waiting() == entries
    assert log.waiting("ana") == [entries[0], entries[2]]
    assert log.waiting("ana", ["2", "9"]) == [entries[2]]
    assert log.backlog() == Backlog(waiting=3, held=0)
    assert not log.drain(0.05)


def test_deliveries_come_in_order_with_their_own_positions_and_times(log, writer):
    entries = [entry("ana", str(n), "día 🙂") for n in range(5)]
    log.publish(entries)
    _, deliveries = lease_of(writer, "ana", 1)
    assert bodies(deliveries) == [sent.body for sent in entries][: len(deliveries)]
    assert len({delivery.position for delivery in deliveries}) == len(deliveries)
    assert abs(deliveries[0].received_at - datetime.now(UTC)) < timedelta(minutes=5)


def test_a_commit_consumes_and_appends_as_one(log, writer, opened):
    log.publish([entry("ana", "1")])
    lease, deliveries = lease_of(writer, "ana", 1)
    record = Chain("ana").turn()
    lease.commit(Commit([record], consumed=deliveries))
    assert list(log.journal.read("ana")) == [record]
    assert log.journal.head("ana")[:2] == (1, codec.hash_of(record))
    assert log.drain(30)
    assert log.waiting() == []
    assert log.backlog() == Backlog(waiting=0, held=0)
    other = opened()
    assert eventually(lambda: read(other, "ana")) == [record]


def test_an_entry_is_always_waiting_or_in_the_journal(writer, opened):
    client, chain = opened(), Chain("ana")

    def take_one_in():
        lease, deliveries = lease_of(writer, "ana", 1)
        lease.commit(Commit([chain.turn()], consumed=deliveries))

    with ThreadPoolExecutor(1) as pool:
        for count in range(1, 16):
            client.publish([entry("ana", str(count))])
            taking = pool.submit(take_one_in)
            while client.waiting("ana"):
                assert not (taking.done() and taking.exception())
            assert len(read(client, "ana")) == count
            taking.result()


def test_the_next_writer_is_given_only_what_was_not_consumed(log, opened):
    first, second = entry("ana", "1"), entry("ana", "2")
    log.publish([first, second])
    record = Chain("ana").turn()
    with closing(log.writer()) as writer:
        lease, deliveries = lease_of(writer, "ana", 1)
        lease.commit(Commit([record], consumed=deliveries[:1]))
    successor = opened()
    with closing(successor.writer()) as writer:
        _, deliveries = lease_of(writer, "ana", 1)
        assert bodies(deliveries) == [second.body]
        assert list(successor.journal.read("ana")) == [record]


def test_a_lease_ends_with_its_writer(log):
    with closing(log.writer()) as writer:
        lease, _ = lease_of(writer, "ana")
    with pytest.raises(LeaseLost):
        lease.commit(Commit([Chain("ana").turn()]))
    assert read(log, "ana") == []


def test_a_lease_owns_its_system_stream(writer):
    lease, _ = lease_of(writer, "ana")
    assert lease.system_stream.startswith(SYSTEM_PREFIX)
    assert lease.owns(lease.system_stream)


def test_threads_may_share_a_lease(log, writer):
    lease, _ = lease_of(writer, "ana")
    chains = [Chain(user) for user in map(str, range(100)) if lease.owns(user)][:4]

    def write(chain):
        for _ in range(5):
            lease.commit(Commit([chain.turn(), chain.turn()]))

    with ThreadPoolExecutor(len(chains)) as pool:
        list(pool.map(write, chains))
    assert [read(log, chain.user_id) for chain in chains] == [chain.records for chain in chains]


def test_an_erasure_blanks_what_it_names_for_every_reader(log, writer, opened):
    chain, early = Chain("ana"), opened()
    lease, _ = lease_of(writer, "ana")
    lease.commit(Commit([chain.turn("the secret"), chain.turn("the rest")]))
    eventually(lambda: read(early, "ana"))
    lease.commit(Commit([chain.erasure(1)]))
    expected = [codec.blanked(chain.records[0]), *chain.records[1:]]
    assert list(log.journal.read("ana")) == expected
    for reader in (early, opened()):
        eventually(lambda reader=reader: len(read(reader, "ana")) == 3)
        assert read(reader, "ana") == expected
        assert reader.journal.unscrubbed() == {"ana": 3}


def test_held_deliveries_block_nothing_and_come_back_to_the_next_writer(log):
    log.publish([entry("ana", "1")])
    with closing(log.writer()) as writer:
        lease, held = lease_of(writer, "ana", 1)
        lease.commit(Commit(consumed=held, held=held))
        assert log.drain(30)
        eventually(lambda: log.backlog() == Backlog(waiting=0, held=1))
        log.publish([later := entry("ana", "2")])
        lease, deliveries = lease_of(writer, "ana", 1)
        assert bodies(deliveries) == [later.body]
        lease.commit(Commit(consumed=deliveries))
    with closing(log.writer()) as writer:
        lease, deliveries = lease_of(writer, "ana", 1)
        assert deliveries == held
        lease.commit(Commit(consumed=deliveries))
    eventually(lambda: log.backlog() == Backlog(waiting=0, held=0))


def test_closing_sends_what_was_offered(location, opened):
    with closing(open_log(location, Settings.load())) as log:
        log.offer(offered := entry("ana", "1"))
    with closing(opened().writer()) as writer:
        assert bodies(lease_of(writer, "ana", 1)[1]) == [offered.body]


def test_loaded_streams_are_kept_byte_for_byte_and_never_twice(log, opened):
    chains = [Chain(user) for user in ("ana", 'b"en/1', "千尋", f"{SYSTEM_PREFIX}inbox")]
    records = [chain.turn() for chain in chains for _ in range(3)]
    log.load(iter(records))
    other = opened()
    eventually(lambda: other.refresh() or len(other.journal.heads()) == len(chains))
    assert [read(other, chain.user_id) for chain in chains] == [chain.records for chain in chains]
    with pytest.raises(DamagedLog):
        log.load(records[:1])
    assert read(other, "ana") == chains[0].records
