"""The views that the page draws, without a browser."""

from collections import Counter

import pytest
from starlette.testclient import TestClient

from memreel.interfaces.http import Token, create_app, inspection
from tests.store.support import memory_of, tell

KITCHEN = "a-token-for-the-kitchen"
COLUMNS = {"superseded": "replaced", "merged": "replaced", "faded": "gone", "forgotten": "gone"}


def connect(memory, token=None):
    tokens = (
        [Token(token=token, write=[{"user_id": "ana", "scopes": ["kitchen"]}])] if token else []
    )
    headers = {"Authorization": f"Bearer {token}"}
    return TestClient(create_app(memory, tokens=tokens), "http://localhost", headers=headers)


def ask(client, name, **fields):
    fields = {"user_id": "ana", **fields}
    if name in ("context", "recall"):
        return client.post(f"/inspector/{name}", json=fields)
    return client.get(f"/inspector/{name}", params=fields)


def sizes(memory, seq):
    return Counter(COLUMNS.get(m.status, m.status) for m in memory.memories("ana", "all", seq))


def test_a_timeline_that_grew_with_the_log_is_the_one_made_at_once(memory):
    client, first = connect(memory), memory.seq_at("ana")
    for change in (
        lambda: tell(memory, cello="I play the cello."),
        lambda: memory.rewind("ana", first),
        lambda: memory.forget("cat", "ana"),
        lambda: memory.erase("ana", "rome"),
    ):
        ask(client, "timeline")
        change()
        stops = ask(client, "timeline").json()["stops"]
        assert stops == ask(connect(memory), "timeline").json()["stops"]
        assert stops[-1]["seq"] == memory.seq_at("ana")
        assert [+Counter(s["sizes"]) for s in stops] == [sizes(memory, s["seq"]) for s in stops]


def test_an_outline_counts_what_had_been_formed_and_stops_before_the_last_edit(memory, monkeypatch):
    monkeypatch.setattr(inspection, "REPLAYED_UP_TO", 0)
    memory.add([f"My locker number {n} holds {n * 7919} marbles." for n in range(250)], "ana")
    memory.flush("ana")
    before = memory.seq_at("ana")
    memory.forget("cat", "ana")

    timeline = ask(connect(memory), "timeline").json()

    seqs = [stop["seq"] for stop in timeline["stops"]]
    assert timeline["is_outline"]
    assert seqs == sorted(set(seqs))
    assert seqs[-2:] == [before, before + 1]
    assert timeline["stops"][-1]["sizes"] == {"active": 0, "replaced": 0} | sizes(memory, None)
    for stop in timeline["stops"][::20]:
        assert sum(stop["sizes"].values()) == sizes(memory, stop["seq"]).total()


@pytest.mark.parametrize(
    ("turn_id", "fields", "reason"),
    [
        ("cello", {"query": "Do I play the cello?"}, "given"),
        ("cello", {"query": "Do I play the cello?", "max_tokens": 5}, "over budget"),
        ("cello", {"query": "Tomorrow's weather"}, "not relevant"),
        ("cello", {"query": "Do I play the cello?", "scope": "work"}, "in another scope"),
        ("cello", {"query": "Do I play the cello?", "role": "tool"}, "filtered"),
        ("tutor", {"query": "Are you a patient tutor?"}, "system prompt"),
        ("oslo", {"query": "Tomorrow's weather"}, "ended"),
        ("bus", {"query": "Is the bus late again?"}, "faded"),
        ("rome", {"query": "Tomorrow's weather", "profile": True}, "profile"),
    ],
)
def test_a_memory_is_in_the_context_or_has_a_reason(memory, turn_id, fields, reason):
    memory.add({"id": "cello", "content": "I play the cello."}, "ana", scope="home")
    memory.add({"id": "tutor", "role": "system", "content": "You are a patient tutor."}, "ana")
    memory.flush("ana")
    memory.pin(memory_of(memory, "rome").id, "ana")
    about = ["ana", memory_of(memory, turn_id).id]

    sight = ask(connect(memory), "context", about=about, **{"profile": False} | fields).json()

    assert sight["fate"]["reason"] == reason


def test_a_recall_reads_a_team_as_it_was_and_owns_up_when_it_cannot(memory):
    tell(memory, "team:home", oven="The oven is broken.")
    given = memory.context("Is the oven broken?", "ana", also=["team:home"])
    [recall] = memory.recalls("ana", compare=False)
    memory.correct(memory_of(memory, "oven", "team:home").id, "The oven works.", "team:home")
    client = connect(memory)

    sight = ask(client, "recall", seq=recall.seq).json()
    assert (sight["context"]["text"], sight["logged"]) == (given.text, None)
    memory.erase("team:home")
    answer = ask(client, "recall", seq=recall.seq)
    assert answer.json()["logged"] is not None
    assert "The oven" not in answer.text


def test_a_token_for_one_scope_is_shown_nothing_of_another(memory):
    memory.add("The quokka lives in the garden.", "ana", scope="garden")
    memory.add("The oven is in the kitchen.", "ana", scope="kitchen")
    memory.flush("ana")
    memory.add("The quokka is waiting.", "ana", scope="garden")
    memory.context("Where is the quokka?", "ana", scope="garden")
    [recall] = memory.recalls("ana", compare=False)
    asked = {
        "pulse": {},
        "timeline": {},
        "board": {},
        "recalls": {},
        "recall": {"seq": recall.seq},
        "context": {"query": "What lives in the yard?", "deep": True, "min_relevance": 0},
    }
    whole, walled = connect(memory), connect(memory, KITCHEN)

    told = {name for name in asked if "garden" in ask(whole, name, **asked[name]).text}
    assert told >= {"timeline", "board", "recall", "context"}
    for name, fields in asked.items():
        answer = ask(walled, name, **fields).text
        assert "quokka" not in answer
        assert "garden" not in answer
        assert ask(walled, name, **fields, user_id="bob").status_code == 403
    assert ask(walled, "pulse").json()["writable"] == {"ana": ["kitchen"]}
    for fields in ({"also": ["bob"]}, {"about": ["bob", "bees"]}, {"scope": "garden"}):
        assert ask(walled, "context", query="bees", **fields).status_code == 403


def test_a_pulse_loads_no_user(memory):
    pulse = ask(connect(memory), "pulse").json()

    assert pulse["heads"]["ana"]["seq"] == memory.seq_at("ana")
    assert not memory._node.streams._slots
