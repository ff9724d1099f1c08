import json

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, seed, settings
from schemathesis import GenerationMode

from memreel.interfaces.http.reading import MAX_BODY_BYTES

JSON = {"Content-Type": "application/json"}


@pytest.mark.parametrize(
    ("verb", "fields", "named"),
    [
        ("add", {}, "messages"),
        ("add", {"messages": 7}, "messages"),
        ("add", {"messages": ["fine", {"role": "pirate", "content": "x"}]}, "message 2: role"),
        ("add", {"messages": [{"role": "user"}]}, "content"),
        ("add", {"messages": ["x"] * 10_001}, "10,000"),
        ("add", {"messages": "x" * 500_000}, "content"),
        ("add", {"messages": "x", "at": "Tuesday"}, "at"),
        ("add", {"messages": "x", "metadata": {"n": float("nan")}}, "metadata"),
        ("add", {"messages": "x", "user_id": "memreel:0"}, "user_id"),
        ("add", {"messages": "x", "user_id": "a\ud83d"}, "user_id"),
        ("add", {"messages": "x", "\ud83d": 1}, "unicode"),
        ("search", {"query": "x", "limit": 1001}, "limit"),
        ("search", {"query": "x", "limt": 1}, "limt"),
        ("search", {"query": "x", "as_of": "yesterday"}, "as_of"),
        ("search", {"query": "x", "as_of": True}, "as_of"),
        ("search", {"query": "x", "since": "0001-01-01T00:00+14:00"}, "since"),
        ("context", {"query": "x", "max_tokens": -1}, "max_tokens"),
        ("correct", {"memory_id": "m1", "text": " "}, "text"),
        ("sql", {"query": "drop table turns"}, "query"),
    ],
)
def test_a_bad_field_is_named_and_nothing_is_stored(client, memory, verb, fields, named):
    body = json.dumps({"user_id": "ana"} | fields)
    response = client.post(f"/v1/{verb}", content=body, headers=JSON)

    assert response.status_code == 422
    assert named in response.json()["detail"]
    assert memory.users() == []


@pytest.mark.parametrize(
    ("body", "headers", "status", "cause"),
    [
        (b'{"user_id": ', JSON, 400, "body: is not JSON"),
        (b'{"user_id": "\xe9"}', JSON, 400, "body: is not JSON"),
        (b"", JSON, 422, "body: Field required"),
        (b"[]", JSON, 422, "body: "),
        (b"[" * 33 + b"]" * 33, JSON, 422, "limit of 32 levels"),
        (b"[" * 100_000, JSON, 422, "limit of 32 levels"),
        (b" " * (MAX_BODY_BYTES + 1), JSON, 413, "limit of 4,194,304 bytes"),
        (b"{}", {"Content-Type": "application/x-www-form-urlencoded"}, 415, "Content-Type"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_body_is_refused_with_its_cause(client, body, headers, status, cause):
    response = client.post("/v1/add", content=body, headers=headers)

    assert response.status_code == status
    assert cause in response.json()["detail"]


def test_a_body_without_a_length_is_cut_off_at_the_limit(listen):
    chunks = (b" " * 65_536 for _ in range(MAX_BODY_BYTES // 65_536 + 1))

    assert httpx.post(f"{listen()}/v1/add", content=chunks, headers=JSON).status_code == 413


def test_a_byte_order_mark_and_half_an_emoji_are_taken(client, memory):
    body = b'\xef\xbb\xbf{"user_id": "ana", "messages": "peanuts \\ud83d"}'

    assert client.post("/v1/add", content=body, headers=JSON).status_code == 200
    assert [hit.text for hit in memory.search("peanuts", "ana")] == ["peanuts \ufffd"]


def test_what_does_not_exist_is_a_404_that_says_what_does(client, memory):
    memory.add("I live in Porto.", "ana")

    for query, remedy in [({"user_id": "anna"}, "ana"), ({"user_id": "ana", "as_of": 99}, "1 to")]:
        response = client.get("/v1/fingerprint", params=query)
        assert response.status_code == 404
        assert remedy in response.json()["detail"]


def test_a_full_backlog_refuses_new_turns_and_keeps_those_it_took(connect, memory):
    client = connect(max_backlog=5)

    def add(n):
        return client.post("/v1/add", json={"user_id": "ana", "messages": f"Parcel {n} came."})

    responses = [add(n) for n in range(8)]
    assert [response.status_code for response in responses] == [200] * 5 + [429] * 3
    assert responses[-1].headers["Retry-After"] == "1"
    accepted = [response.json()["turn_ids"][0] for response in responses[:5]]
    assert [event.data.id for event in memory.events("ana", types=["TurnRecorded"])] == accepted

    client.post("/v1/flush", json={})
    assert add(8).status_code == 200


@pytest.mark.slow
def test_schemathesis_finds_no_server_error_and_no_answer_outside_the_schema(listen, memory):
    memory.add({"id": "t", "content": "I live in Porto."}, "ana")
    memory.flush()
    known = {"user_id": "ana", "memory_id": memory.memories("ana")[0].id}
    schema = schemathesis.openapi.from_url(f"{listen()}/openapi.json")
    checks = [
        schemathesis.checks.not_a_server_error,
        schemathesis.checks.response_schema_conformance,
    ]
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses = []

    def try_out(case):
        # Most made-up ids would end at "no such user", short of the code behind the route.
        for fields in (case.body, case.query):
            if isinstance(fields, dict) and len(statuses) % 3:
                fields.update({name: known[name] for name in known.keys() & fields.keys()})
        statuses.append(case.call_and_validate(checks=checks).status_code)

    quick = settings(
        max_examples=8,
        deadline=None,
        database=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    for operation in sorted(operations, key=lambda operation: "erase" in operation.label):
        modes = GenerationMode if operation.body or operation.query else [GenerationMode.POSITIVE]
        for mode in modes:
            seed(1)(quick(given(operation.as_strategy(generation_mode=mode))(try_out)))()

    assert len(operations) >= 25
    assert {200, 404, 422} <= set(statuses)
