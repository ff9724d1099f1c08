"""Exports, erasures and scopes from the command line, HTTP, MCP and asyncio."""

import json
import runpy
from functools import partial

import pytest
from mcp import Client
from starlette.testclient import TestClient
from typer.testing import CliRunner

import memreel
from memreel import AsyncMemory, Rights
from memreel.errors import Forbidden
from memreel.interfaces.cli import app
from memreel.interfaces.http import create_app
from memreel.interfaces.mcp import build_server
from tests.fakes import fake_models
from tests.store.support import FACTS, ROOT, memory_of, opened, tell

CARD = "My card is 4111 1111 1111 1111."
MARKUP = "I sign as <script>alert(1)</script>."


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def run(folder, monkeypatch):
    monkeypatch.setattr("memreel.runtime.node.Models", fake_models)

    def run(*arguments, status=0, typed=None):
        words, environment = [*map(str, arguments)], {"MEMREEL_STORE": str(folder)}
        result = CliRunner().invoke(app, words, typed, environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture
def lived(memory):
    """Ana has talked, edited and searched, beside a team that is none of her export's business."""
    memory.add("The zqteam plays the cello.", "team:acme")
    memory.add(MARKUP, "ana", at="2025-03-01T10:00+05:30", metadata={"n": 1}, scope="mail")
    tell(memory)
    memory.forget(memory_of(memory, "sister").id, "ana")
    memory.correct(memory_of(memory, "cello").id, "I play the viola.", "ana")
    memory.pin(memory_of(memory, "peanuts").id, "ana")
    memory.search("Who plays the cello?", "ana", also=["team:acme"])
    before = memory.seq_at("ana")
    memory.add("This was taken back.", "ana")
    memory.rewind("ana", before)
    return memory


def test_an_export_has_all_of_one_user_and_nothing_else(lived):
    export = lived.export("ana")

    assert [turn.content for turn in export.turns] == [MARKUP, *FACTS.values()]
    assert [edit.kind for edit in export.edits] == ["forgotten", "corrected", "pinned", "rewound"]
    assert [recall.query.text for recall in export.recalls] == ["Who plays the cello?"]
    assert [turn.content for turn in export.rewound] == ["This was taken back."]
    assert not any(word in export.model_dump_json() for word in ("zqteam", "acme", "vector"))


def test_import_takes_an_export_back_with_its_edits(lived, run, tmp_path):
    file, other = tmp_path / "ana.json", tmp_path / "other"
    run("export", "-u", "ana", "-o", file)
    resaved = json.dumps(json.loads(file.read_bytes()), sort_keys=True, indent=4)
    file.write_text(resaved, "utf-8-sig", newline="\r\n")

    for added in (4, 0):
        assert json.loads(run("import", file, "-s", other, "--json").stdout)["added"] == added

    def standing(memory):
        export = memory.export("ana")
        return export.turns, {(m.text, m.status, m.pinned, m.scope) for m in export.memories}

    with opened(other) as imported:
        assert standing(imported) == standing(lived)
    file.write_text(resaved[:-40])
    assert "damaged export" in run("import", file, "-s", other, status=1).stderr


def test_the_page_shows_users_text_as_text(lived, run):
    page = run("export", "-u", "ana", "--html").stdout

    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert all(words in page for words in ("viola", "forgotten on request", "Who plays", "05:30"))


def test_erase_lists_asks_and_gives_a_receipt(lived, run, tmp_path):
    erase = ("erase", "-u", "ana", "--mentioning", "marta")

    assert FACTS["sister"] in run(*erase, "--dry-run").stdout
    assert FACTS["sister"] in run(*erase, typed="n\n", status=1).stderr
    assert lived.get("sister", "ana").text == FACTS["sister"]
    printed = run(*erase, "--json", typed="y\n").stdout
    (receipt := tmp_path / "receipt.json").write_text(printed[printed.index("{") :], "utf-16")

    assert "Marta" not in lived.export("ana").model_dump_json()
    assert "still gone" in run("verify", "--receipt", receipt).stdout


def test_one_file_can_be_imported_into_two_scopes(run, tmp_path):
    (file := tmp_path / "chat.jsonl").write_text(json.dumps({"role": "user", "content": CARD}))
    for scope, added in (("a", 1), ("b", 1), ("a", 0)):
        tally = json.loads(run("import", file, "-u", "ana", "--scope", scope, "--json").stdout)
        assert (tally["added"], tally["redacted"]) == (added, {"card number": 1})

    found = run("search", "card", "-u", "bo", "--also", "ana", "--scope", "b", "--json").stdout
    assert [hit["text"] for hit in json.loads(found)] == ["My card is [redacted card number]."]


def test_over_http(lived):
    with TestClient(create_app(lived), "http://localhost") as client:

        def post(verb, **fields):
            return client.post(f"/v1/{verb}", json={"user_id": "ana"} | fields)

        assert post("add", messages=CARD).json()["redacted"] == {"card number": 1}
        for name in ("mentioning", "speaker", "session_id", "scope", "until"):
            assert {post("erase", **{name: empty}).status_code for empty in (None, "")} == {422}
        assert post("erase", scope="mail", dry_run=True).json()["listed"][0]["text"] == MARKUP
        receipt = post("erase", scope="mail").json()
        assert (receipt["turns"], post("verify", receipts=[receipt]).json()["ok"]) == (1, True)
        assert len(client.get("/v1/export", params={"user_id": "ana"}).json()["turns"]) == 4


@pytest.mark.anyio
async def test_a_model_cannot_widen_its_scope_or_write_to_the_team(lived):
    lived.flush()
    mail, [theirs] = lived.memories("ana")[0], lived.memories("team:acme")
    async with Client(build_server(lived, "ana", scope="music", also=["team:acme"])) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            return result.is_error, result.content[0].text

        assert "card number" in (await call("remember", text=CARD, scope="mail"))[1]
        _, found = await call("recall", query="sign cello", min_relevance=0, scope="mail")
        assert "user (in team:acme)" in found
        assert "script" not in found
        assert "zqteam" in (await call("why", memory_id=theirs.id))[1]
        for tool, key in (("get", mail.id), ("why", mail.id), ("forget", theirs.id)):
            assert (await call(tool, memory_id=key))[0]
    assert lived.export("ana").turns[-1].scope == "music"


@pytest.mark.anyio
async def test_with_asyncio(lived):
    async with AsyncMemory(lived) as memory:
        async with memory.within(Rights(read=["team:acme"])) as reader:
            assert (await reader.export("team:acme")).turns
            with pytest.raises(Forbidden):
                await reader.export("ana")
        assert (await memory.erase("ana", speaker="user", dry_run=True)).turns == 5


def test_the_example_keeps_its_agents_apart(monkeypatch, capsys):
    monkeypatch.setattr(memreel, "Memory", partial(memreel.Memory, models=fake_models()))
    runpy.run_path(str(ROOT / "examples/team.py"), run_name="__main__")

    coder, travel = capsys.readouterr().out.split("The travel agent")
    assert "Ben (in team:acme): The offsite moved to Porto." in coder
    assert ("aisle" in coder, "aisle" in travel) == (False, True)
    assert "erased: 2. The receipt verifies: True" in travel
