import json
from contextlib import nullcontext

import pytest
from typer.testing import CliRunner

from memreel.errors import InvalidInput
from memreel.interfaces.cli import app, importing
from tests.importers.samples import chat, chatgpt, lines

TURNS = chat("I keep two hives of bees.", "Bees need water nearby.", "My sister lives in Porto.")


@pytest.fixture
def run(memory, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "opened", lambda *_, **__: nullcontext(memory))
    monkeypatch.chdir(tmp_path)

    def run(content, *options, name="chat.txt"):
        if name != "-" and content is not None:
            (tmp_path / name).write_text(content)
        arguments = ["import", name, "--user", "ana", *options]
        return CliRunner().invoke(app, arguments, input=content, catch_exceptions=False)

    return run


def test_an_import_ends_with_memories(run, memory):
    result = run(lines(*TURNS))
    assert result.exit_code == 0
    assert "Added 3 turns for ana." in result.stdout
    assert "Without a time, so dated now (--at gives one): 3" in result.stdout
    assert any("Porto" in remembered.text for remembered in memory.memories("ana"))


def test_a_second_import_adds_only_what_is_new_whatever_the_name(run):
    run(lines(*TURNS[:2]))
    summary = json.loads(run(lines(*TURNS), "--json", name="renamed.json").stdout)
    assert (summary["added"], summary["known"], summary["users"]) == (1, 2, {"ana": 1})


def test_a_bad_line_is_reported_and_fails_the_command_but_the_rest_is_kept(run, memory):
    result = run(lines(TURNS[0]) + "{oops\n" + lines(TURNS[2]), "--json")
    assert result.exit_code == 1
    assert "chat.txt: line 2: is not JSON" in result.stderr
    assert [problem["where"] for problem in json.loads(result.stdout)["problems"]] == ["line 2"]
    assert memory.stats("ana").turns == 2
    assert run(lines(*TURNS)).exit_code == 0
    assert memory.stats("ana").turns == 3


def test_an_id_taken_by_other_words_is_a_problem(run):
    result = run(lines({"id": "a", "content": "Tea"}, {"id": "a", "content": "Coffee"}))
    assert result.exit_code == 1
    assert "line 2: id: is already taken" in result.stderr


def test_an_erased_turn_does_not_come_back(run, memory):
    run(lines(*TURNS))
    memory.erase("ana", turn_id=memory.search("Porto", "ana")[0].turn_ids[0])
    assert json.loads(run(lines(*TURNS), "--json").stdout)["erased"] == 1
    assert memory.stats("ana").turns == 2


def test_a_line_that_names_its_user_goes_to_that_user(run, memory):
    result = run(lines(TURNS[0], TURNS[2] | {"user_id": "bo"}))
    assert "Added 2 turns for ana, bo." in result.stdout
    assert (memory.stats("ana").turns, memory.stats("bo").turns) == (1, 1)


@pytest.mark.parametrize(
    ("option", "requests"),
    [("--no-wait", set()), ("--wait", {"FlushRequested"}), ("--sleep", {"SleepRequested"})],
)
def test_it_waits_or_sleeps_as_told(run, memory, option, requests):
    run(lines(*TURNS), option)
    assert {e.type for e in memory.events("ana") if e.type.endswith("Requested")} == requests


def test_options_fill_in_what_the_file_leaves_out(run, memory):
    run("text\nI keep bees.", "--at", "2024-07-01 9:00", "--timezone", "Europe/Rome", "--session=s")
    [turn] = memory.events("ana", types=["TurnRecorded"])
    assert (turn.at.isoformat(), turn.data.session_id) == ("2024-07-01T07:00:00+00:00", "s")


def test_it_reads_an_unpacked_export(run, tmp_path):
    (tmp_path / "export").mkdir()
    (tmp_path / "export/conversations.json").write_text(json.dumps([chatgpt()]))
    result = run(None, name="export")
    assert "Added 4 turns" in result.stdout
    assert "Skipped messages on abandoned branches: 1" in result.stdout


def test_it_reads_standard_input(run):
    assert "Added 3 turns" in run(lines(*TURNS), name="-").stdout


@pytest.mark.parametrize(
    ("options", "named"),
    [
        (["--timezone", "Atlantis"], "--timezone"),
        (["--encoding", "zip"], "--encoding"),
        (["--at", "soon"], "at: "),
        (["--user", " "], "user_id: "),
        (["--sleep", "--no-wait"], "--no-wait"),
    ],
)
def test_a_bad_option_is_refused_before_anything_is_read(run, memory, options, named):
    with pytest.raises(InvalidInput, match=named):
        run(lines(*TURNS), *options)
    assert memory.users() == []
