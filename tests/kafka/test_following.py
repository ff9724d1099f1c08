"""Searches that trust a recent answer of the brokers, and what must reach them all the same."""

import signal
import time

import pytest

from memreel.errors import StorageError
from memreel.log.kafka import horizon
from memreel.log.kafka.reader import Reader

pytestmark = pytest.mark.kafka


def found(memory, query="code"):
    return " ".join(hit.text for hit in memory.search(query, "ana", deep=True, reinforce=False))


@pytest.mark.parametrize(("follow", "questions"), [(True, 0), (False, 5)])
def test_a_search_need_not_ask_the_brokers(site, monkeypatch, follow, questions):
    reader, asked, ask = site.memory(follow=follow), [], Reader.stable_ends
    monkeypatch.setattr(horizon, "TRUSTED_S", 600)
    found(reader), found(reader)  # the second begins a round, and the next is not due
    with reader._node.log._horizon._in_a_round:
        monkeypatch.setattr(Reader, "stable_ends", lambda *it: asked.append(it) or ask(*it))
    for _ in range(5):
        found(reader)
    assert len(asked) == questions


def test_a_following_reader_sees_its_own_turns_and_any_command_that_has_returned(site, monkeypatch):
    writer, reader = site.worker(partitions=1), site.memory()
    writer.add({"id": "code", "content": "My code is zanzibar."}, "ana")
    writer.flush()
    # So long that only the eraser's wait, and no slowness of the machine, can outlast it.
    monkeypatch.setattr(horizon, "TRUSTED_S", 1.0)
    monkeypatch.setattr(horizon, "FOLLOWED_FOR_S", 0)
    assert "zanzibar" in found(reader)

    reader.add("My new code is timbuktu.", "ana")
    while "timbuktu" in found(reader) and reader._node.unrecorded("ana"):
        pass
    assert "timbuktu" in found(reader)

    writer.erase("ana", "code")
    assert "zanzibar" not in found(reader)


def test_a_follower_never_answers_from_a_mirror_that_it_cannot_check(site, broker):
    site.log()
    reader = site.memory(timeout_s=1)
    for _ in range(3):
        found(reader)
    broker.process.send_signal(signal.SIGSTOP)
    try:
        time.sleep(2 * horizon.TRUSTED_S)
        with pytest.raises(StorageError, match="no answer from Kafka"):
            found(reader)
    finally:
        broker.process.send_signal(signal.SIGCONT)
