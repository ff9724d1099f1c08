"""A pytest plugin: one real Apache Kafka node for the session, and a store on it for each test."""

import os
import secrets
import threading

import pytest

from scripts.broker import Broker, BrokerUnavailable

IMPATIENT = {
    "group.min.session.timeout.ms": 1000,
    "log.cleaner.backoff.ms": 200,
    "log.initial.task.delay.ms": 0,
    "log.retention.check.interval.ms": 1000,
    "log.segment.delete.delay.ms": 0,
    "log.index.size.max.bytes": 65536,
}


@pytest.fixture(autouse=True)
def no_kafka_thread_is_left():
    before = set(threading.enumerate())
    yield
    begun = [thread for thread in set(threading.enumerate()) - before if "kafka" in _kind(thread)]
    for thread in begun:
        thread.join(20)  # a client that was closed may still be winding down
    assert not [thread.name for thread in begun if thread.is_alive()]


def _kind(thread):
    return f"{thread.name} {type(thread).__module__}"


def unavailable(reason):
    """A missing program skips a test, except in CI, where a skip would hide it for good."""
    if os.environ.get("CI") == "true":
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def started(broker):
    try:
        broker.start()
    except BrokerUnavailable as error:
        if "is not on the PATH" in str(error):
            unavailable(str(error))
        raise
    return broker


@pytest.fixture(scope="session")
def broker(tmp_path_factory):
    node = started(Broker(tmp_path_factory.mktemp("kafka"), settings=IMPATIENT))
    yield node
    node.kill()


@pytest.fixture
def kafka_url(broker, tmp_path_factory, monkeypatch):
    """Topics and a cache folder of the test's own. Child processes inherit the settings."""
    monkeypatch.setenv("MEMREEL_KAFKA__CACHE", str(tmp_path_factory.mktemp("mirror")))
    monkeypatch.setenv("MEMREEL_KAFKA__PARTITIONS", "3")
    return f"kafka://{broker.address}/test-{secrets.token_hex(4)}"
