"""One contract for `Memory`, on a folder, on Kafka and through a server."""

import inspect
import re
import threading
from contextlib import ExitStack
from datetime import UTC, datetime
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage
from typer.testing import CliRunner

from memreel import AsyncMemory, Memory, Turn
from memreel.errors import Forbidden, InvalidInput, NotFound, StorageError
from memreel.events.intake import TurnRecorded
from memreel.interfaces.cli import app
from memreel.interfaces.http import Token, create_app
from memreel.store import remote
from tests.fakes import fake_models
from tests.kafka.support import working
from tests.scripted_llm import ScriptedLlm, Status

FACTS = ["I am allergic to peanuts.", "My sister plays the cello.", "The boiler leaks upstairs."]
MARCH, TOKEN = datetime(2025, 3, 9, 10, tzinfo=UTC), "0f" * 12


@pytest.fixture(params=["folder", "http", pytest.param("kafka", marks=pytest.mark.kafka)])
def store(request, memory, listen):
    with ExitStack() as opened:
        if request.param == "kafka":
            url = request.getfixturevalue("kafka_url")
            memory = opened.enter_context(Memory(url, models=fake_models()))
            opened.enter_context(working(memory))
        yield opened.enter_context(Memory(listen())) if request.param == "http" else memory


def test_remembering_recalling_and_editing(store):
    ids = store.add([*FACTS, AIMessage("Noted.")], "ana", "s1", MARCH, {"app": "a"}, scope="home")
    assert store.add_turns([Turn(user_id="ana", id=ids[0], content=FACTS[0], scope="home")]) == [
        "known"
    ]
    assert store.sleep("ana", now=MARCH).formed >= 3
    assert (store.users(), store.lag(), store.get(ids[3], "ana").role) == (["ana"], 0, "assistant")
    [hit] = store.search("cello", "ana", 1, since=MARCH, metadata={"app": "a"}, scope="home")
    assert (hit.text, hit.at, hit.session_id) == (FACTS[1], MARCH, "s1")
    assert FACTS[1] in store.context("sister cello", "bo", also=["ana"]).text
    before = store.seq_at("ana")
    assert store.correct(hit.id, "My sister plays the oboe.", "ana").text.endswith("oboe.")
    assert store.pin(hit.id, "ana").pinned
    assert "oboe" in store.profile("ana").text
    assert store.forget(hit.id, "ana") == [hit.id]
    assert hit.id in {one.id for one in store.memories("ana", None)} - {
        m.id for m in store.memories("ana")
    }
    assert store.restore(hit.id, "ana").status == "active"
    assert store.rewind("ana", before).changes
    assert store.get(hit.id, "ana").text == FACTS[1]
    receipt = store.erase("ana", mentioning="cello")
    assert (receipt.turns, store.verify(receipts=[receipt]).ok) == (1, True)
    assert "cello" not in store.export("ana").model_dump_json()


def test_scopes_teams_and_erasure_by_selector(store):
    said = [{"name": name, "content": fact} for name, fact in zip("ABC", FACTS, strict=True)]
    ids = store.add(said[0], "ana", "s1", MARCH) + store.add(said[1], "ana", "s2", scope="home")
    [ours] = store.add(said[2], "team:acme")
    store.flush()
    cello = store.memories("ana", scope="home")[-1]
    assert (cello.text, len(store.memories("ana", scope="work"))) == (FACTS[1], 1)
    assert FACTS[1] not in [hit.text for hit in store.search("cello", "ana", scope="work")]
    with pytest.raises(NotFound):
        store.get(cello.id, "ana", scope="work")
    for also in (["team:acme"], "team:acme"):
        assert store.search("boiler", "ana", also=also)[0].user_id == "team:acme"
        assert store.get(ours, "ana", also=also).text == FACTS[2]
        assert FACTS[2] in store.why(ours, "ana", also=also).model_dump_json()
    store.pin(store.memories("team:acme")[0].id, "team:acme")
    assert FACTS[2] in store.profile("ana", also="team:acme").text
    assert FACTS[2] not in store.profile("ana", also=None).text
    assert FACTS[0] not in store.context("boiler", "ana", profile=False, min_relevance=0.9).text
    for selector in (
        {"speaker": "A"},
        {"session_id": "s2"},
        {"scope": "home"},
        {"until": "2025-04-01"},
    ):
        assert store.erase("ana", dry_run=True, **selector).turns == 1
    assert [turn.id for turn in store.export("ana").turns] == ids
    store.erase("ana", scope="home")
    assert [turn.id for turn in store.export("ana").turns] == ids[:1]
    store.erase("ana", ids[0])
    store.erase("team:acme")
    assert store.search("boiler peanuts", "ana", deep=True, also="team:acme") == []


def test_auditing(store):
    [turn_id] = store.add(FACTS[0], "ana")
    store.flush("ana")
    formed = store.seq_at("ana")
    [hit] = store.search("peanuts", "ana")
    store.forget(hit.id, "ana")
    assert turn_id in store.why(hit.id, "ana").model_dump_json()
    assert "peanuts" in store.recalls("ana")[0].model_dump_json()
    assert store.diff("ana", formed).changes
    assert store.fingerprint("ana", formed) != store.fingerprint("ana")
    assert store.memories("ana", as_of=formed)[0].id == hit.id
    assert [step.event for step in store.replay("ana")] == list(store.events("ana"))
    assert store.sql("select content from turns", "ana") == [{"content": FACTS[0]}]
    assert (store.stats("ana").turns, store.status().failed_steps) == (1, 0)


def test_the_contract_leaves_out_no_verb():
    verbs = {name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"}
    called = set(re.findall(r"\bstore\.(\w+)\(", Path(__file__).read_text()))
    assert verbs - called == remote._ON_THE_SERVER | {"close"}


def test_errors(store):
    store.add({"id": "t1", "content": FACTS[0]}, "ana")
    store.flush()
    for error, cause, call in [
        (
            InvalidInput,
            "^id: 't1' is already",
            lambda: store.add({"id": "t1", "content": "x"}, "ana"),
        ),
        (InvalidInput, "^message 2: content", lambda: store.add(["Hi", {"role": "user"}], "ana")),
        (InvalidInput, "limit: ", lambda: store.search("x", "ana", 0)),
        (InvalidInput, "colour: ", lambda: store.search("x", "ana", colour="red")),
        (InvalidInput, "mentioning", lambda: store.erase("ana", mentioning=None)),
        (InvalidInput, "no event type", lambda: store.events("ana", types=["Nothing"])),
        (InvalidInput, "list of Turn", lambda: store.add_turns([{"content": "Hi"}])),
        (NotFound, "no user 'bo'", lambda: store.seq_at("bo")),
        (NotFound, "m0", lambda: store.why("m0", "ana")),
        (TypeError, "user_id", lambda: store.search("x")),
    ]:
        with pytest.raises(error, match=cause):
            call()
    assert len(store.export("ana").turns) == 1


def test_following_the_log(store):
    store.add(FACTS[0], "ana")
    store.flush()
    turns = store.events("ana", types=["TurnRecorded"], follow=True)
    assert isinstance(next(turns).data, TurnRecorded)
    threading.Timer(0.05, store.add, [FACTS[1], "ana"]).start()
    assert next(turns).data.content == FACTS[1]


def test_a_server_gives_the_very_results_of_its_store(memory, listen, monkeypatch):
    monkeypatch.setattr(remote, "PAGE", 2)
    served = Memory(listen())
    ids = served.add(
        [*FACTS, "My key is AKIAIOSFODNN7EXAMPLE."], "ana", at="2025-03-09T10:00+02:00"
    )
    assert sum(ids.redacted.values()) == 1
    served.search("cello", "ana")
    served.sleep(now=MARCH)
    key = memory.memories("ana")[0].id
    for read in [
        lambda m: m.search("cello", "ana", now=MARCH, reinforce=False),
        lambda m: m.context("cello", "ana", as_of=5),
        lambda m: m.memories("ana", "all"),
        lambda m: [m.get(key, "ana"), m.get(ids[0], "ana"), m.why(key, "ana")],
        lambda m: list(m.events("ana")),
        lambda m: [(step.event, step.summary) for step in m.replay("ana", 2, 6)],
        lambda m: m.diff("ana", 1).model_dump_json(),
        lambda m: m.recalls("ana", compare=False),
        lambda m: [m.fingerprint("ana"), m.stats("ana"), m.verify(), m.export("ana").turns],
        lambda m: m.sql("select count(*) as n from turns"),
    ]:
        assert read(served) == read(memory)
    assert served.status().lag == 0


def test_every_verb_has_a_route_or_says_that_it_has_none(memory):
    paths = create_app(memory).openapi()["paths"]
    verbs = {name for name, _ in inspect.getmembers(Memory, inspect.isfunction) if name[0] != "_"}
    for verb in verbs - remote._ON_THE_SERVER - {"close", "lag"}:
        assert list(paths[f"/v1/{verb}"]) == ["get" if verb in remote._READING else "post"]


def test_tokens_and_what_only_the_store_can_do(listen):
    url = listen(tokens=[Token(token=TOKEN, user_id="ana")])
    ana = AsyncMemory(url, token=TOKEN).sync
    assert isinstance(ana, Memory)
    assert ana.add(FACTS[0], "ana")
    for refused in (lambda: ana.add(FACTS[0], "bo"), Memory(url).users):
        with pytest.raises(Forbidden):
            refused()
    with pytest.raises(InvalidInput, match="`rebuild` cannot be done through a server"):
        ana.rebuild()
    with pytest.raises(InvalidInput, match="its own settings"):
        Memory(url, llm={"model": "big"})
    with pytest.raises(InvalidInput, match="pass its token apart"):
        Memory(url.replace("//", f"//ana:{TOKEN}@"))


def test_a_server_that_is_not_memreel_or_is_gone_is_a_storage_error():
    replies = Status(200, body="<html>"), Status(200, body='{"hits": 7}'), Status(502)
    with ScriptedLlm(*replies) as other:
        served = Memory(other.base_url)
        for _ in replies:
            with pytest.raises(StorageError, match="this release's server"):
                served.search("bees", "ana")
    with pytest.raises(StorageError, match="cannot reach"):
        served.search("bees", "ana")


def test_the_command_line_takes_a_server_as_its_store(listen, tmp_path):
    (file := tmp_path / "chat.csv").write_text("text\n" + "\n".join(FACTS))
    store = ["--store", listen(), "--user", "ana"]
    assert "Added 3 turns" in CliRunner().invoke(app, ["import", str(file), *store]).stdout
    assert FACTS[1] in CliRunner().invoke(app, ["context", "sister cello", *store]).stdout
