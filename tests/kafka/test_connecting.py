"""Addresses, brokers that are not there, TLS and SASL."""

import logging
import shutil
import socket
import subprocess
import time

import pytest

from memreel import Memory, Settings
from memreel.errors import InvalidInput, StorageError
from memreel.log.kafka.cluster import parse_url
from scripts.broker import HOST, Broker, free_port
from tests.broker import started, unavailable
from tests.fakes import fake_models
from tests.kafka.support import holding, recorded, working

PASSWORD = "correct-horse-battery"


@pytest.mark.parametrize(
    ("url", "servers", "prefix"),
    [
        ("kafka://one:9092/chat", "one:9092", "chat"),
        ("kafka://one:9092,two:9093/team.chat/", "one:9092,two:9093", "team.chat"),
        ("kafka://[::1]:9092/", "[::1]:9092", "memreel"),
        ("kafka://one", "one", "memreel"),
    ],
)
def test_an_address_gives_servers_and_a_prefix(url, servers, prefix):
    assert parse_url(url) == (servers, prefix)


@pytest.mark.parametrize(
    "url", ["kafka://", "kafka://one/a/b", "kafka://one/..", f"kafka://ana:{PASSWORD}@one/chat"]
)
def test_a_bad_address_is_refused_without_being_quoted(url):
    with pytest.raises(InvalidInput, match="kafka://host:port") as refusal:
        parse_url(url)
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize(
    ("kafka", "fault"),
    [
        ({"security_protocol": "SASL_SSL"}, "needs sasl_username"),
        ({"sasl_username": "ana", "sasl_password": PASSWORD}, "needs security_protocol"),
        ({"ssl_cafile": "ca.pem"}, "needs security_protocol"),
    ],
)
def test_security_settings_that_would_be_ignored_are_refused(kafka, fault):
    with pytest.raises(InvalidInput, match=fault) as refusal:
        Settings.load(kafka=kafka)
    assert PASSWORD not in str(refusal.value)


@pytest.mark.parametrize("listening", [False, True], ids=["refusing", "silent"])
def test_an_unreachable_broker_is_a_clear_error_in_bounded_time(tmp_path, listening):
    with socket.socket() as holder:
        holder.bind((HOST, 0))
        if listening:
            holder.listen()
        address, began = f"{HOST}:{holder.getsockname()[1]}", time.monotonic()
        with pytest.raises(StorageError, match=f"no answer from Kafka at {address} within 0.5 s"):
            Memory(f"kafka://{address}/chat", kafka={"timeout_s": 0.5, "cache": tmp_path})
    assert time.monotonic() - began < 25  # the library's own default is 30


@pytest.fixture
def guarded(tmp_path):
    """A broker's address behind TLS and a password, and its certificate."""
    if not shutil.which("openssl"):
        unavailable("this test needs openssl, which is not on the PATH")
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -days 2"
    names = ["-addext", f"subjectAltName=IP:{HOST}", "-keyout", key, "-out", certificate]
    subprocess.run([*request.split(), *names], check=True, capture_output=True)
    (keystore := tmp_path / "keystore.pem").write_text(key.read_text() + certificate.read_text())
    login = "org.apache.kafka.common.security.plain.PlainLoginModule"
    broker, address = Broker(tmp_path / "broker"), f"{HOST}:{free_port()}"
    broker.settings |= {
        "listeners": f"{broker.settings['listeners']},SASL_SSL://{address}",
        "listener.security.protocol.map": (
            "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL"
        ),
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": keystore,
        "sasl.enabled.mechanisms": "PLAIN",
        "listener.name.sasl_ssl.plain.sasl.jaas.config": f'{login} required user_ana="{PASSWORD}";',
    }
    started(broker)
    yield address, certificate
    broker.kill()


@pytest.mark.kafka
@pytest.mark.slow
def test_tls_and_sasl_pass_through_and_the_password_is_written_nowhere(guarded, tmp_path, caplog):
    address, certificate = guarded
    url = f"kafka://{address}/chat"
    kafka = {
        "cache": tmp_path / "cache",
        "partitions": 1,
        "security_protocol": "SASL_SSL",
        "ssl_cafile": certificate,
        "sasl_username": "ana",
        "sasl_password": PASSWORD,
        "timeout_s": 60,
    }
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.NOTSET, "kafka")
    with Memory(url, models=fake_models(), kafka=kafka) as memory, working(memory):
        ids = memory.add("I keep bees.", user_id="ana")
        memory.flush()
        assert recorded(memory, "ana") == ids
        assert PASSWORD not in repr(memory.settings)
    for wrong in ({"sasl_password": "wrong-horse"}, {"ssl_cafile": None}):
        with pytest.raises(StorageError, match="TLS and SASL") as refusal:
            Memory(url, kafka=kafka | wrong | {"timeout_s": 1})
        assert "horse" not in str(refusal.value)
    assert "kafka" in caplog.text
    assert "horse" not in caplog.text
    assert "bees" not in caplog.text
    assert holding(tmp_path / "cache", PASSWORD) == []
    assert holding(tmp_path / "broker" / "data", PASSWORD) == []
