"""Random users, teams, scopes and tokens: no answer carries a word from behind a wall."""

import random
import re

import pytest
from starlette.testclient import TestClient

from memreel import Memory
from memreel.errors import InvalidInput
from memreel.interfaces.http import Token, create_app, inspection, read_tokens
from tests.fakes import fake_models
from tests.given import day
from tests.scripted_llm import FaithfulLlm

STREAMS = ["ana", "ben", "team:red"]
SCOPES = [None, "kitchen", "garden"]
PLACES = [(stream, scope) for stream in STREAMS for scope in SCOPES]
MARKS = {place: f"zq{letter * 4}" for place, letter in zip(PLACES, "abcdefghi", strict=True)}
SAYINGS = ["I live in {}.", "We use {} as our database.", "Do you like {}?", "Yes.", "I keep bees."]
SECRET = "s" * 16


def populate(memory, chance):
    """Each place says a word of its own in turns, names, metadata, corrections and queries."""
    for number, (stream, scope) in enumerate(chance.sample(PLACES * 4, len(PLACES) * 4)):
        mark, saying = MARKS[stream, scope], chance.choice(SAYINGS)
        role = "assistant" if "?" in saying else "user"
        turn = {"role": role, "content": saying.format(mark), "name": chance.choice([None, mark])}
        memory.add(turn, stream, "one", day(number / 100), {mark: mark}, scope=scope)
    memory.sleep(now=day(1))
    for stream, scope in PLACES:
        mark, own = MARKS[stream, scope], memory.memories(stream)
        if (mine := [m for m in own if m.scope == scope]) and chance.random() < 0.5:
            memory.correct(chance.choice(mine).id, f"I am fond of {mark}.", stream)
        # A query without a scope saw all of them, so it takes the whole stream to read it.
        words = mark if scope else f"whole{mark}"
        memory.context(f"I live in {words}", stream, scope=scope, also=STREAMS, now=day(1))
        memory.add(f"Lately I paint {mark}.", stream, scope=scope, at=day(1))


def grants(chance):
    chosen = chance.sample(STREAMS, chance.randint(1, 2))
    scopes = [None, ["kitchen"], ["garden"], ["kitchen", "attic"]]
    return [{"user_id": stream, "scopes": chance.choice(scopes)} for stream in chosen]


def reach(granted):
    """The words that these grants cover, worked out without the code under test."""
    return {
        prefix + mark
        for (stream, scope), mark in MARKS.items()
        for grant in granted
        if grant["user_id"] == stream and scope in (None, *(grant["scopes"] or SCOPES))
        for prefix in ("", *["whole"] * (not grant["scopes"]))
    }


def requests(ids, recalls, chance):
    """Of every route that names a user. The reads come first."""
    ask = {"query": "I live in or paint", "deep": True, "min_relevance": 0}
    for also in ([], [chance.choice(STREAMS)]):
        where = {"also": also, "scope": chance.choice(SCOPES)}
        yield "POST", "/v1/search", ask | where | {"limit": 100}
        yield "POST", "/v1/context", ask | {"also": also, "as_of": 40}
        yield "POST", "/v1/profile", where
    for key in ids:
        yield "GET", "/v1/why", {"memory_id": key}
        yield "GET", "/v1/get", {"id": key, "also": [chance.choice(STREAMS)]}
    yield "GET", "/v1/memories", {"status": "all"}
    yield "GET", "/v1/diff", {"before": 0, "limit": 1000}
    yield "GET", "/v1/export", {"format": chance.choice(["json", "html"])}
    for path in ("events", "replay", "recalls"):
        yield "GET", f"/v1/{path}", {"limit": 1000}
    for path in ("/v1/stats", "/v1/fingerprint", "/v1/seq_at"):
        yield "GET", path, {}
    for view in ("pulse", "timeline", "board", "recalls"):
        yield "GET", f"/inspector/{view}", {}
    about = [chance.choice(STREAMS), chance.choice(ids)]
    yield "POST", "/inspector/context", ask | {"also": [chance.choice(STREAMS)], "about": about}
    for seq in recalls:
        yield "POST", "/inspector/recall", {"seq": seq}
    yield "POST", "/v1/rewind", {"to": 1, "dry_run": True}
    yield "POST", "/v1/erase", {"dry_run": True}
    yield "POST", "/v1/erase", {"mentioning": "live", "dry_run": True}
    for scope in SCOPES:
        yield "POST", "/v1/add", {"messages": "I own a new kettle.", "scope": scope}
    for key in ids[:3]:
        for verb in ("pin", "forget", "restore"):
            yield "POST", f"/v1/{verb}", {"memory_id": key}
        yield "POST", "/v1/correct", {"memory_id": key, "text": "Changed."}
    yield from (("POST", f"/v1/{verb}", {}) for verb in ("flush", "sleep"))
    yield "POST", "/v1/erase", {"speaker": "assistant"}


def about_everyone(stream):
    tables = ("users", "events", "turns", "segments", "memories", "conflicts", "recalls")
    everything = " union all ".join(f"select t::text from {table} t" for table in tables)
    yield "POST", "/v1/sql", {"query": everything}
    yield "POST", "/v1/verify", {}
    yield "POST", "/v1/add_turns", {"turns": [{"user_id": stream, "content": "Hello."}]}
    yield from (("GET", path, {}) for path in ("/v1/users", "/v1/stats", "/v1/status", "/metrics"))


def send(client, method, path, fields):
    return client.request(method, path, **{"params" if method == "GET" else "json": fields})


def client_for(memory, **rights):
    app = create_app(memory, tokens=[Token(token=SECRET, **rights)])
    return TestClient(app, "http://localhost", headers={"Authorization": f"Bearer {SECRET}"})


def said_in(memory, place):
    export = memory.export(place[0])
    turns = [turn for turn in export.turns if turn.scope == place[1]]
    edited = {m.id for m in export.memories if m.scope == place[1]}
    return turns, [edit for edit in export.edits if edit.memory_id in edited]


@pytest.mark.parametrize(
    "seed", [0, 1, *(pytest.param(n, marks=pytest.mark.slow) for n in range(2, 12))]
)
def test_no_answer_carries_a_word_from_where_the_token_may_not_read(folder, seed):
    chance = random.Random(seed)
    with Memory(folder, models=fake_models(llm=FaithfulLlm() if seed % 2 else None)) as memory:
        populate(memory, chance)
        read, write = grants(chance), grants(chance)[:1]
        [writable] = write
        closed = [
            place
            for place in PLACES
            if place[0] != writable["user_id"] or place[1] not in (writable["scopes"] or SCOPES)
        ]
        before = [said_in(memory, place) for place in closed]
        ids = [m.id for stream in STREAMS for m in memory.memories(stream, "all")]
        recalls = {s: [one.seq for one in memory.recalls(s, compare=False)] for s in STREAMS}
        calls = [*about_everyone(chance.choice(STREAMS))] + [
            (method, path, fields | {"user_id": stream})
            for stream in STREAMS
            for method, path, fields in requests(chance.sample(ids, 6), recalls[stream], chance)
        ]
        allowed, heard = reach(read + write), set()
        with client_for(memory, read=read, write=write) as client:
            routes = client.get("/openapi.json").json()["paths"].keys() - {"/health", "/ready"}
            routes |= {route.path for route in inspection.router.routes}
            assert routes <= {path for _, path, _ in calls}
            for call in calls:
                answer = send(client, *call)
                words = set(re.findall(r"(?:whole)?zq[a-i]{4}", answer.text.lower()))
                assert answer.status_code < 500, (call, answer.text)
                assert words <= allowed, call
                heard |= words
        assert heard == allowed - {f"whole{MARKS[p]}" for p in PLACES if p[1]}
        assert [said_in(memory, place) for place in closed] == before


def test_another_scope_does_not_even_move_a_score(memory):
    memory.add(["I bake bread.", "The oven is hot."], "ana", at=day(0), scope="kitchen")
    memory.flush()
    asked = {"user_id": "ana", "query": "bread quokka", "reinforce": False}
    with client_for(memory, read=[{"user_id": "ana", "scopes": ["kitchen"]}]) as client:
        before = client.post("/v1/search", json=asked).json()
        memory.add("The quokka likes bread.", "ana", at=day(0), scope="garden")
        memory.flush()

        assert client.post("/v1/search", json=asked).json() == before
        assert len(before["hits"]) == 2


def test_a_refusal_does_not_tell_whether_a_stream_exists(memory):
    memory.add("Hello.", "ben")
    with client_for(memory, user_id="ana", read=["team:red"]) as client:
        for fields in (lambda s: {"user_id": s}, lambda s: {"user_id": "ana", "also": [s]}):
            real, unreal = (
                client.post("/v1/search", json={"query": "hi"} | fields(stream))
                for stream in ("ben", "nobody")
            )
            assert (real.status_code, real.text) == (403, unreal.text)
    assert memory.seq_at("ben") == 1


def test_a_token_that_may_only_read_a_team_leaves_nothing_there(memory):
    memory.add("We deploy on Fridays.", "team:red")
    memory.flush()
    before = memory.seq_at("team:red")
    with client_for(memory, write=["ana"], read=["team:red"]) as client:
        for asked in ({"user_id": "team:red"}, {"user_id": "ana", "also": ["team:red"]}):
            found = client.post("/v1/search", json={"query": "We deploy on Fridays."} | asked)
            assert found.json()["hits"]
    assert (memory.seq_at("team:red"), len(memory.recalls("ana"))) == (before, 1)


@pytest.mark.parametrize(
    "line",
    [
        "read = []",
        'write = [{user_id = "ana", scopes = []}]',
        'read = [{user_id = "ana", scope = "kitchen"}]',
        'read = "ana"',
        'read_only = true\nwrite = ["ana"]',
    ],
)
def test_a_faulty_grant_is_refused_and_never_widened(tmp_path, line):
    (path := tmp_path / "tokens.toml").write_text(f'[[tokens]]\ntoken = "{SECRET}"\n{line}')

    with pytest.raises(InvalidInput, match=r"tokens\.0"):
        read_tokens(path)
