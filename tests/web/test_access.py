import pytest

from memreel.errors import DamagedLog, InvalidInput
from memreel.interfaces.http import Token, create_app, read_tokens

ALL, ANA, READER = "all-" * 5, "ana-" * 5, "read" * 5
TOKENS = [Token(token=ALL), Token(token=ANA, user_id="ana"), Token(token=READER, read_only=True)]
OTHER, SECRET = "zbigniew", "My safe opens with the word quokka."

WRITES = {
    "/v1/add": {"messages": "I live in Oslo."},
    "/v1/flush": {},
    "/v1/sleep": {},
    "/v1/correct": {"memory_id": ..., "text": "Changed."},
    "/v1/pin": {"memory_id": ...},
    "/v1/forget": {"memory_id": ...},
    "/v1/restore": {"memory_id": ...},
    "/v1/rewind": {"to": 1},
    "/v1/erase": {},
}
READS = {
    "/v1/search": {"query": "safe", "deep": True},
    "/v1/context": {"query": "safe"},
    "/v1/profile": {},
    "/v1/sql": {"query": "select * from turns"},
    "/v1/verify": {},
}
GETS = {
    "/v1/memories": {},
    "/v1/get": {"id": ...},
    "/v1/export": {},
    "/v1/seq_at": {},
    "/v1/events": {},
    "/v1/replay": {},
    "/v1/diff": {"before": 0},
    "/v1/why": {"memory_id": ...},
    "/v1/recalls": {},
    "/v1/fingerprint": {},
    "/v1/stats": {},
    "/inspector/timeline": {},
    "/inspector/board": {},
}
ABOUT_A_USER = GETS | READS | WRITES
ABOUT_EVERYONE = ["/v1/status", "/metrics"]
PUBLIC = ["/health", "/ready", "/openapi.json", "/", "/inspector/main.js"]


@pytest.fixture
def call(memory):
    """Calls a route with valid arguments, which name one of the other user's memories."""
    memory.add(SECRET, OTHER)
    memory.add("I keep my passport in the safe.", "ana")
    memory.flush()
    [theirs] = memory.memories(OTHER)

    def call(client, path, **fields):
        usual = {k: theirs.id if v is ... else v for k, v in ABOUT_A_USER[path].items()}
        if path in GETS:
            return client.get(path, params=usual | fields)
        return client.post(path, json=usual | fields)

    return call


def test_these_tests_know_every_route(client):
    listed = {*ABOUT_A_USER, *ABOUT_EVERYONE, *PUBLIC, "/v1/users", "/v1/add_turns"}

    assert client.get("/openapi.json").json()["paths"].keys() <= listed


def test_a_full_token_may_call_every_route(connect, call):
    client = connect(ALL, tokens=TOKENS)

    statuses = {path: call(client, path, user_id=OTHER).status_code for path in ABOUT_A_USER}
    assert statuses == dict.fromkeys(ABOUT_A_USER, 200)


@pytest.mark.parametrize("token", [None, "wrong" * 4, ALL[:-1]])
def test_without_a_token_only_the_page_and_the_probes_answer(connect, call, token):
    client = connect(token, tokens=TOKENS)

    assert {call(client, path, user_id=OTHER).status_code for path in ABOUT_A_USER} == {401}
    assert {client.get(path).status_code for path in [*ABOUT_EVERYONE, "/v1/users"]} == {401}
    assert {client.get(path).status_code for path in PUBLIC} == {200}


def test_a_token_for_one_user_reads_and_changes_nothing_of_another(connect, call, memory):
    client, seq = connect(ANA, tokens=TOKENS), memory.seq_at(OTHER)
    memory.add("The spare key is under the blue pot.", OTHER)  # for a flush or a sleep to find

    assert {call(client, path, user_id=OTHER).status_code for path in ABOUT_A_USER} == {403}
    assert {client.get(path).status_code for path in ABOUT_EVERYONE} == {403}
    assert client.get("/v1/users").json()["items"] == ["ana"]
    assert call(client, "/v1/stats").json()["users"] == 1
    smuggled = {"user_id": OTHER, "content": "x"}
    assert call(client, "/v1/add", user_id="ana", messages=smuggled).status_code == 422
    assert client.post("/v1/add_turns", json={"turns": [smuggled]}).status_code == 403
    for naming in ({}, {"user_id": "ana"}):
        for path in ABOUT_A_USER:
            answer = call(client, path, **naming).text
            assert OTHER not in answer
            assert "quokka" not in answer
    assert [event.type for event in memory.events(OTHER, seq + 1)] == ["TurnRecorded"]


def test_sql_with_a_token_for_one_user_sees_that_users_rows_in_every_table(connect, call):
    client = connect(ANA, tokens=TOKENS)

    def rows(query):
        return call(client, "/v1/sql", query=query).json()["rows"]

    tables = [row["name"] for row in rows("show tables")]
    everyone = " union ".join(f"select user_id from {table}" for table in tables)
    assert rows(everyone) == [{"user_id": "ana"}]
    assert len(rows("select * from duckdb_databases() where not internal")) == 1


def test_errors_name_no_other_user_to_a_token_for_one(connect, call, memory):
    def damaged(**_):
        raise DamagedLog(f"event 3 of user {OTHER!r} is missing")

    client = connect(ANA, tokens=[Token(token=ANA, user_id="nobody yet")])
    memory.stats = damaged

    responses = [call(client, path, user_id="nobody yet") for path in ABOUT_A_USER]
    assert {404, 503} <= {response.status_code for response in responses}
    assert not [response.url for response in responses if OTHER in response.text]


def test_a_read_only_token_writes_nothing_even_by_searching(connect, call, memory):
    client, seq = connect(READER, tokens=TOKENS), memory.seq_at(OTHER)

    assert {call(client, path, user_id=OTHER).status_code for path in WRITES} == {403}
    assert {call(client, path, user_id=OTHER).status_code for path in GETS | READS} == {200}
    assert call(client, "/v1/search", user_id=OTHER, reinforce=True).json()["hits"]
    assert call(client, "/v1/rewind", user_id=OTHER, dry_run=True).status_code == 200
    assert memory.seq_at(OTHER) == seq


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8700"}, 200),
        ({"Host": "[::1]:8700", "Origin": "http://[::1]:8700"}, 200),
        ({"Host": "Memory.example", "Origin": "https://memory.example"}, 200),
        ({"Origin": "https://memory.example"}, 200),
        ({"Host": "other.example:8700"}, 403),
        ({"Host": "localhost.other.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_the_servers_own_names_and_pages_are_answered(connect, headers, status):
    client = connect(allowed_hosts=["memory.example"])

    assert client.get("/v1/users", headers=headers).status_code == status


def test_any_host_is_allowed_only_with_a_token(connect, memory):
    with pytest.raises(InvalidInput, match="MEMREEL_TOKEN"):
        create_app(memory, allowed_hosts=["*"])
    client = connect(ALL, tokens=TOKENS, allowed_hosts=["*"])

    assert client.get("/v1/users", headers={"Host": "memory.example"}).status_code == 200


def test_a_token_file_may_come_from_windows(tmp_path):
    path = tmp_path / "tokens.toml"
    path.write_bytes(f'\ufeff[[tokens]]\r\ntoken = "{ANA}"\r\nuser_id = "ana"\r\n'.encode())

    assert read_tokens(path) == [TOKENS[1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f'[[tokens]]\ntoken = "{ANA}"\nuser = "ana"', "tokens.0.user: Extra"),
        (f'[[tokens]]\ntoken = "{ANA}"\nuser_id = ""', "tokens.0.user_id"),
        ('[[tokens]]\ntoken = "short"', "at least 16"),
        ("tokens = []", "at least 1"),
        ("", "tokens: Field required"),
        (ANA, "is not TOML"),
    ],
)
def test_a_faulty_token_file_is_refused_without_quoting_a_token(tmp_path, text, cause):
    (path := tmp_path / "tokens.toml").write_text(text)

    with pytest.raises(InvalidInput, match=cause) as refusal:
        read_tokens(path)
    assert ANA not in str(refusal.value)


def test_one_token_cannot_have_two_sets_of_rights(memory):
    with pytest.raises(InvalidInput, match="twice"):
        create_app(memory, tokens=[Token(token=ANA), Token(token=ANA, user_id="ana")])
