"""One program, run on the shim and, where it is installed, on mem0 itself."""

from contextlib import closing
from importlib.util import find_spec

import pytest

from memreel import Settings
from memreel.integrations.mem0 import Memory
from tests.broker import unavailable
from tests.fakes import FakeEmbedder

VARYING = ("id", "memory_id", "created_at", "updated_at", "score")
ALLERGY, BEES, CELLO = "I am allergic to peanuts.", "I keep bees.", "My sister plays the cello."


def steady(value):
    """With what differs from run to run replaced by its type."""
    if isinstance(value, dict):
        return {k: type(v).__name__ if k in VARYING else steady(v) for k, v in value.items()}
    return sorted(map(steady, value), key=str) if isinstance(value, list) else value


def program(m):
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": ALLERGY}]
    added = m.add(chat, user_id="ana@home", metadata={"rank": 3}, infer=False)
    [key] = [one["id"] for one in added["results"]]
    m.add(BEES, user_id="ana@home", agent_id="gardener", run_id="r1", infer=False)
    m.add({"role": "assistant", "name": "Max", "content": CELLO}, agent_id="gardener", infer=False)
    ana = {"user_id": "ana@home"}
    return {
        "add": added,
        "get": m.get(key),
        "search": m.search("allergic to peanuts", filters=ana, top_k=1),
        "of a rank": m.search("I keep peanuts", filters=ana | {"rank": {"gte": 2}}),
        "of a user": m.get_all(filters=ana),
        "of an agent": m.get_all(filters={"agent_id": "gardener"}),
        "of both": m.get_all(filters=ana | {"agent_id": "gardener"}),
        "update": m.update(key, "I am allergic to walnuts.", {"sure": True}),
        "updated": m.get(key),
        "found anew": m.search("allergic to walnuts", filters=ana, top_k=1),
        "delete": m.delete(key),
        "deleted": m.get(key),
        "history": m.history(key),
        "delete_all": m.delete_all(**ana, run_id="r1"),
        "left": [m.get_all(filters=f) for f in (ana, {"agent_id": "gardener"}, {"user_id": "bo"})],
    }


@pytest.mark.parametrize("served", [False, True])
def test_the_verbs_work_on_a_folder_and_through_a_server(memory, listen, served):
    got = program(Memory(listen() if served else memory))

    def texts(result):
        return [one["memory"] for one in result["results"]]

    assert texts(got["add"]) == texts(got["search"]) == texts(got["of a rank"]) == [ALLERGY]
    assert [texts(got[key]) for key in ("of a user", "of an agent", "of both")] == [
        [ALLERGY, BEES],
        [BEES, CELLO],
        [BEES],
    ]
    assert got["updated"]["id"] == got["found anew"]["results"][0]["id"] == got["get"]["id"]
    assert (got["updated"]["metadata"], got["deleted"]) == ({"rank": 3, "sure": True}, None)
    assert [step["event"] for step in got["history"]] == ["ADD", "UPDATE", "DELETE"]
    assert list(map(texts, got["left"])) == [[], [CELLO], []]


def test_idle_users_sleep_after_five_minutes_unless_any_setting_says_when(tmp_path, monkeypatch):
    def idle_s(**settings):
        with closing(Memory(tmp_path / "store", **settings)) as m:
            return m.store.settings.worker.sleep_when_idle_s

    (config := tmp_path / "memreel.toml").write_text("[worker]\nsleep_when_idle_s = 7")
    assert idle_s() == idle_s(worker={"threads": 2}) == idle_s(settings=Settings.load()) == 300
    assert idle_s(worker={"sleep_when_idle_s": None}) is None
    assert idle_s(config=config) == 7
    monkeypatch.setenv("MEMREEL_WORKER__SLEEP_WHEN_IDLE_S", "9")
    assert idle_s() == 9


@pytest.mark.slow
def test_mem0_itself_gives_the_same_results(memory, tmp_path, monkeypatch):
    if not find_spec("mem0"):
        unavailable("this test needs mem0ai, which the dev extra has")
    variables = {"MEM0_TELEMETRY": "False", "MEM0_DIR": str(tmp_path), "OPENAI_API_KEY": "none"}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    import mem0

    # These would download models.
    monkeypatch.setattr("mem0.memory.main.lemmatize_for_bm25", str.lower)
    monkeypatch.setattr("mem0.memory.main.extract_entities", lambda _: [])
    qdrant = {"path": str(tmp_path / "qdrant"), "embedding_model_dims": 384}
    real = mem0.Memory.from_config({"vector_store": {"provider": "qdrant", "config": qdrant}})
    real.vector_store._bm25_encoder = False
    real.embedding_model.embed = lambda text, *_: FakeEmbedder().embed_query(text).tolist()
    assert steady(program(Memory(memory))) == steady(program(real))


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda m: m.add(BEES), "user_id, agent_id, run_id"),
        (lambda m: m.add(BEES, user_id="ana", prompt="Extract."), "prompt"),
        (lambda m: m.add(BEES, user_id="ana", memory_type="procedural_memory"), "memory_type"),
        (lambda m: m.add(BEES, user_id="ana", expiration_date="2030-01-01"), "expiration_date"),
        (lambda m: m.search("bees", user_id="ana", rerank=True), "rerank"),
        (lambda m: m.search("bees", filters={"user_id": "ana", "OR": []}), "OR"),
        (lambda m: m.get_all(filters={"user_id": "ana", "a": {"icontains": "b"}}), "icontains"),
        (lambda m: m.delete_all(), "user_id, agent_id, run_id"),
        (lambda m: m.delete_all(user_id="ana", run_id=""), "run_id"),
        (lambda m: m.delete("no such id"), "not found"),
        (lambda m: m.reset(), "reset"),
        (lambda m: Memory(config={}), "config"),
        (lambda m: m.from_config({"vector_store": {"provider": "qdrant"}}), "vector_store"),
        (lambda m: m.from_config({"llm": {"provider": "openai"}}), "llm.provider"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(memory, call, named):
    with pytest.raises(ValueError, match=named):
        call(Memory(memory))
    assert memory.users() == []
