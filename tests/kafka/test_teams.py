"""Shared memory, redaction, erasure by meaning and retention, on a Kafka store."""

import pytest

from memreel import Memory, Rights
from memreel.settings.privacy import Privacy
from tests.fakes import fake_models
from tests.kafka.support import holding, working
from tests.logs import eventually
from tests.store.support import texts

pytestmark = pytest.mark.kafka

TEAM = "team:acme"


def test_streams_are_read_together_and_what_is_erased_or_expires_leaves_the_broker(
    site, broker, tmp_path
):
    named, stale, asked = (f"zq{word}{site.prefix[-8:]}" for word in ("named", "stale", "asked"))
    settings = site.settings(cache=tmp_path / "worker", erasure_lag_s=4)
    settings = settings.model_copy(update={"privacy": Privacy(turn_days=90)})
    with Memory(site.url, settings, models=fake_models()) as worker, working(worker):
        client = site.memory(cache=tmp_path / "client")
        card = b'{"user_id": "ana", "id": "card", "content": "Pay with 4111 1111 1111 1111."}'
        site.send(site.turns, card)
        client.add([f"{named} joined.", "She has lupus."], TEAM, scope="people")
        [old, _] = client.add(["I am allergic to peanuts.", stale], TEAM, at="2025-03-03")
        client.flush()
        client.forget(client.search(stale, TEAM, reinforce=False)[0].id, TEAM)
        eventually(lambda: "ana" in client.users())
        then = client.seq_at("ana")
        [hit, *_] = client.search(f"allergic to peanuts {asked}", "ana", also=[TEAM])

        assert client.get("card", "ana").text == "Pay with [redacted card number]."
        assert client.why(hit.id, "ana", also=[TEAM]).sources[0].id == old
        assert client.recalls("ana")[0].given[0].text == hit.text
        assert client.search("peanuts", "ana", also=[TEAM], as_of=then)
        assert asked not in repr([*client.events(TEAM)])

        receipt = client.erase(TEAM, mentioning=named)
        assert client.sleep(TEAM).expired_events
        for marker in (named, stale):
            assert holding(tmp_path / "client", marker) == []
            eventually(lambda m=marker: not holding(tmp_path, m))
            eventually(lambda m=marker: not holding(broker.folder / "data", m))

    compacted = site.memory()
    compacted.rebuild()
    assert (receipt.turns, compacted.verify(receipts=[receipt]).problems) == (2, [])
    walled = compacted.within(Rights(read=[{"user_id": TEAM, "scopes": ["people"]}]))
    for memory in (compacted, walled):
        assert texts(memory.memories(TEAM)) == "I am allergic to peanuts."
