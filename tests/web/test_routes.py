import pytest
from prometheus_client.parser import text_string_to_metric_families

from memreel.errors import ModelUnavailable, StorageError

PEANUTS = "I'm allergic to peanuts and carry an adrenaline pen."
CELLO = "I started cello lessons with Henrique in September."
MAPS = "My sister Marta collects old maps of Lisbon."


def post(client, verb, **body):
    response = client.post(f"/v1/{verb}", json={"user_id": "ana"} | body)
    assert response.status_code == 200, response.text
    return response.json()


def get(client, verb, **query):
    response = client.get(f"/v1/{verb}", params={"user_id": "ana"} | query)
    assert response.status_code == 200, response.text
    return response.json()


@pytest.fixture
def ids(memory):
    """Of three memories, by text."""
    for day, text in enumerate([PEANUTS, CELLO, MAPS], 1):
        memory.add({"id": f"t{day}", "content": text}, "ana", at=f"2025-03-0{day}T10:00")
    memory.flush()
    return {remembered.text: remembered.id for remembered in memory.memories("ana")}


@pytest.mark.parametrize("user_id", ["ana", "acme/team 7/ana", "../安娜?x=1&y#z", "أنا%2F"])
def test_what_is_added_is_found_at_once_and_listed_after_a_flush(client, user_id):
    [turn_id] = post(client, "add", user_id=user_id, messages=PEANUTS)["turn_ids"]

    [hit] = post(client, "search", user_id=user_id, query="peanuts")["hits"]
    assert (hit["text"], hit["turn_ids"]) == (PEANUTS, [turn_id])
    assert post(client, "flush", user_id=user_id)["formed"] == 1
    assert [m["text"] for m in get(client, "memories", user_id=user_id)["items"]] == [PEANUTS]
    assert client.get("/v1/users").json() == {"items": [user_id], "next_cursor": None}


def test_add_keeps_the_zone_session_and_metadata(client, memory):
    message = {"role": "assistant", "content": [{"type": "text", "text": CELLO}], "id": "a"}
    shared = {"at": "2025-03-01T23:30:00-05:00", "session_id": "s", "metadata": {"app": "x"}}
    for _ in range(2):
        assert post(client, "add", messages=[message], **shared) == {"turn_ids": ["a"]}

    [turn] = (event.data for event in memory.events("ana", types=["TurnRecorded"]))
    assert (turn.role, turn.content, turn.utc_offset_minutes) == ("assistant", CELLO, -300)
    assert (turn.session_id, turn.metadata) == ("s", {"app": "x"})


def test_search_and_context_answer_as_the_library_does(client, memory, ids):
    options = {"reinforce": False, "now": "2025-04-01", "since": "2025-03-02"}

    hits = memory.search("maps and peanuts", "ana", **options)
    assert hits
    assert post(client, "search", query="maps and peanuts", **options) == {
        "hits": [hit.model_dump(mode="json") for hit in hits]
    }
    context = memory.context("cello", "ana", 50, **options)
    assert CELLO in context.text
    assert post(client, "context", query="cello", max_tokens=50, **options)["text"] == context.text


def test_a_search_is_logged_as_a_recall(client, ids):
    post(client, "search", query="cello")

    [recall] = get(client, "recalls")["items"]
    assert (recall["query"]["text"], recall["given"][0]["text"]) == ("cello", CELLO)


def test_edits_change_the_memory(client, ids):
    cello = ids[CELLO]

    assert post(client, "correct", memory_id=cello, text="I play viola.")["text"] == "I play viola."
    assert post(client, "forget", memory_id=cello) == {"memory_ids": [cello]}
    assert post(client, "restore", memory_id=cello)["status"] == "active"
    assert post(client, "pin", memory_id=cello)["pinned"]
    assert get(client, "why", memory_id=cello)["sources"][0]["content"] == CELLO


def test_a_rewind_returns_to_the_earlier_fingerprint(client, ids):
    before = get(client, "fingerprint")
    post(client, "forget", memory_id=ids[MAPS])

    [change] = get(client, "diff", before=before["seq"], notable=True)["items"]
    assert change["fields"]["status"] == ["active", "forgotten"]
    post(client, "rewind", to=before["seq"], dry_run=True)
    assert get(client, "fingerprint")["fingerprint"] != before["fingerprint"]
    post(client, "rewind", to=before["seq"])
    assert get(client, "fingerprint")["fingerprint"] == before["fingerprint"]
    assert post(client, "verify")["ok"]


def test_an_erased_turn_is_in_no_answer(client, ids):
    assert post(client, "erase", turn_id="t1")["turns"] == 1

    assert "peanuts" not in str([get(client, verb, limit=1000) for verb in ("events", "replay")])
    assert get(client, "stats")["turns"] == 2


@pytest.mark.parametrize("slip", [{"turn": "t1"}, {"turn_id": None}, {"turn_id": ""}])
def test_a_slip_in_naming_the_turn_does_not_erase_the_user(client, memory, ids, slip):
    response = client.post("/v1/erase", json={"user_id": "ana"} | slip)

    assert response.status_code == 422
    assert len(memory.memories("ana")) == 3


@pytest.mark.parametrize(
    ("verb", "query"),
    [
        ("memories", {}),
        ("events", {}),
        ("events", {"types": ["TurnRecorded", "MemoryFormed"], "start": 2}),
        ("replay", {"stop": 9}),
        ("diff", {"before": 0}),
    ],
)
def test_pages_add_up_to_the_whole(client, ids, verb, query):
    whole, items, cursor = get(client, verb, limit=1000, **query), [], 0
    while cursor is not None:
        page = get(client, verb, limit=2, cursor=cursor, **query)
        assert 1 <= len(page["items"]) <= 2
        items, cursor = items + page["items"], page["next_cursor"]

    assert len(items) > 2
    assert items == whole["items"]


def test_sql_gives_values_that_json_lacks_as_text(client, ids):
    query = "select count(*) n, 'inf'::double i, 'ab'::blob b, min(said_at) t from memories"

    assert post(client, "sql", query=query) == {
        "rows": [{"n": 3, "i": "Infinity", "b": "YWI=", "t": "2025-03-01T10:00:00"}]
    }


def test_metrics_count_stages_and_requests_and_name_no_user(client, ids):
    post(client, "search", query="cello")
    client.get("/ana")
    text = client.get("/metrics").text

    samples = {
        (sample.name, *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["memreel_users",] == 1
    assert samples["memreel_http_requests_total", "/v1/search", "200"] == 1
    assert samples["memreel_http_requests_total", "other", "404"] == 1
    assert samples["memreel_llm_tokens_total", "prompt"] == 0
    assert sum(v for key, v in samples.items() if key[0] == "memreel_stage_seconds_sum") > 0
    assert "ana" not in text


def test_the_server_is_alive_but_not_ready_without_its_embedder(client, memory):
    def unavailable(text):
        raise ModelUnavailable("cannot load the model")

    assert client.get("/ready").status_code == 200
    memory._node.models.embedder.embed_query = unavailable

    assert client.get("/health").status_code == 200
    response = client.get("/ready")
    assert (response.status_code, response.json()["detail"]) == (503, "not ready: ModelUnavailable")


@pytest.mark.parametrize(("error", "status"), [(StorageError, 503), (KeyError, 500)])
def test_a_failure_is_reported_as_one_and_logged_without_its_text(
    client, memory, caplog, error, status
):
    def failing(**_):
        raise error(PEANUTS)

    memory.add = failing

    assert client.post("/v1/add", json={"user_id": "ana", "messages": "x"}).status_code == status
    assert error.__name__ in caplog.text
    assert "peanuts" not in caplog.text
