"""Managed brokers: topic settings that they refuse or hide, and logging in with a token."""

import base64
import json
import time

import pytest
from kafka import KafkaAdminClient
from kafka.errors import InvalidConfigurationError

from memreel import Memory, Settings
from memreel.errors import InvalidInput, StorageError
from memreel.log.kafka.cluster import Cluster
from scripts.broker import HOST, Broker, free_port
from tests.broker import started
from tests.fakes import fake_models
from tests.kafka.support import recorded, working

OPEN_TO_USERS = {"cleanup.policy", "max.message.bytes", "message.timestamp.type"}
OPEN_TO_USERS |= {"retention.ms", "retention.bytes"}


@pytest.mark.kafka
def test_brokers_that_keep_settings_to_themselves_work_and_the_loss_is_named(
    kafka_url, monkeypatch, caplog
):
    create, describe = KafkaAdminClient.create_topics, KafkaAdminClient.describe_configs

    def choosy(admin, topics, **options):
        if all(topic["configs"].keys() <= OPEN_TO_USERS for topic in topics.values()):
            return create(admin, topics, **options)
        refusal = {"error_code": InvalidConfigurationError.errno, "error_message": "not allowed"}
        return {"topics": [refusal | {"name": name} for name in topics]}

    def secretive(admin, *arguments, **options):
        topics = describe(admin, *arguments, **options)["topic"]
        return {"topic": {n: {k: t[k] for k in OPEN_TO_USERS} for n, t in topics.items()}}

    monkeypatch.setattr(KafkaAdminClient, "create_topics", choosy)
    monkeypatch.setattr(KafkaAdminClient, "describe_configs", secretive)
    with Memory(kafka_url, models=fake_models()) as memory, working(memory):
        ids = memory.add("I keep bees.", "ana")
        memory.flush()
        assert recorded(memory, "ana") == ids
    assert (
        "refused some topic settings and use their own, so erased text can outlive" in caplog.text
    )
    assert "do not report segment.ms or max.compaction.lag.ms" in caplog.text


@pytest.mark.parametrize(
    ("kafka", "fault"),
    [
        ({"sasl_mechanism": "AWS_MSK_IAM"}, "needs security_protocol SASL_SSL"),
        ({"sasl_mechanism": "OAUTHBEARER", "security_protocol": "SASL_SSL"}, "sasl_token_file"),
        ({"sasl_token_file": "token"}, "OAUTHBEARER"),
    ],
)
def test_half_a_login_is_refused(kafka, fault):
    with pytest.raises(InvalidInput, match=fault):
        Settings.load(kafka=kafka)


def test_iam_needs_no_password():
    kafka = {"sasl_mechanism": "AWS_MSK_IAM", "security_protocol": "SASL_SSL"}
    assert Settings.load(kafka=kafka).kafka.sasl_password is None


def unsigned_token(lifetime_s):
    parts = {"alg": "none"}, {"sub": "ana", "exp": time.time() + lifetime_s}
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()) for part in parts)
    return "".join(f"{part.decode().rstrip('=')}." for part in encoded)


@pytest.mark.kafka
@pytest.mark.slow
def test_a_token_is_read_from_its_file_at_each_login(tmp_path):
    login = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
    broker, address = Broker(tmp_path / "broker"), f"{HOST}:{free_port()}"
    protocols = ("PLAINTEXT:PLAINTEXT", "CONTROLLER:PLAINTEXT", "TOKENS:SASL_PLAINTEXT")
    broker.settings |= {
        "listeners": f"{broker.settings['listeners']},TOKENS://{address}",
        "listener.security.protocol.map": ",".join(protocols),
        "sasl.enabled.mechanisms": "OAUTHBEARER",
        "listener.name.tokens.oauthbearer.sasl.jaas.config": f"{login} required;",
    }
    kafka = {"security_protocol": "SASL_PLAINTEXT", "sasl_mechanism": "OAUTHBEARER"}
    kafka["sasl_token_file"] = file = tmp_path / "token"
    started(broker)
    try:
        file.write_text(unsigned_token(-3600))
        with pytest.raises(StorageError):
            Cluster(address, Settings.load(kafka=kafka | {"timeout_s": 2}).kafka)
        file.write_text(unsigned_token(3600) + "\n")
        cluster = Cluster(address, Settings.load(kafka=kafka | {"timeout_s": 60}).kafka)
        assert cluster.ask(cluster.admin.describe_cluster)["brokers"]
        cluster.close()
    finally:
        broker.kill()
