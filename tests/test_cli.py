"""The command line, on a store with fake models."""

import json
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from memreel.errors import MemreelError
from memreel.interfaces.cli import PANELS, app
from tests.fakes import fake_models
from tests.store.support import tamper

HEAVY = {"torch", "transformers", "openai", "kafka", "fastapi"}


@pytest.fixture
def run(folder, monkeypatch):
    """Runs a verb for ana, who has moved from Oslo to Rome, and gives what it printed."""
    monkeypatch.setattr("memreel.runtime.node.Models", fake_models)
    environment = {"MEMREEL_STORE": str(folder), "MEMREEL_USER": "ana"}

    def run(*arguments, status=0, typed=None):
        result = CliRunner().invoke(app, arguments, typed, environment, catch_exceptions=False)
        assert result.exit_code == status, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.stdout

    for city, at in (("Oslo", "2025-03-03"), ("Rome", "2025-04-04")):
        run("add", f"I live in {city}.", "--id", city, "--at", at, "--session", at)
        run("sleep", "--now", at)
    return run


def id_of(run, turn_id):
    found = run("memories", "--status", "all", "--json")
    return next(memory["id"] for memory in found if memory["turn_ids"] == [turn_id])


def imported_by(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "memreel", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}, done.stdout


def test_help_lists_every_verb_and_imports_nothing_heavy():
    modules, printed = imported_by("--help")
    assert "typer" in modules
    assert not modules & (HEAVY | {"duckdb", "numpy"})
    assert all(verb.__name__.rstrip("_") in printed for panel in PANELS.values() for verb in panel)


@pytest.mark.models
def test_a_search_with_the_real_embedder_imports_no_torch(folder):
    imported_by("add", "I keep bees.", "-s", str(folder), "-u", "ana")
    modules, printed = imported_by("search", "beekeeping", "-s", str(folder), "-u", "ana")
    assert "I keep bees." in printed
    assert "onnxruntime" in modules
    assert not modules & HEAVY


def test_search_and_context_give_the_present_first_and_take_filters(run):
    assert [hit["text"] for hit in run("search", "live", "--json")] == [
        "I live in Rome.",
        "I live in Oslo.",
    ]
    assert "Rome" not in run("search", "live", "--valid-at", "2025-03-20")
    assert "Oslo" not in run("context", "live", "--since", "2025-04-01")
    assert "keywords" in run("search", "live", "--explain")
    assert "user (until 4 April 2025): I live in Oslo." in run("context", "live")


def test_only_a_search_that_reinforces_is_logged(run):
    run("search", "live")
    assert run("recalls") == "No recall was logged.\n"
    run("search", "Where do I live?", "--reinforce")
    assert "Where do I live?" in run("recalls")


def test_edits_say_what_they_did(run):
    rome, oslo = id_of(run, "Rome"), id_of(run, "Oslo")
    assert run("correct", rome, "I live in Roma.").startswith(f"Corrected {rome}")
    assert run("pin", rome, "--json")["pinned"]
    assert not run("pin", rome, "--off", "--json")["pinned"]
    assert run("restore", oslo, "--json")["status"] == "active"
    assert run("forget", oslo) == f"Forgot {oslo}.\n"
    assert [memory["text"] for memory in run("memories", "--json")] == ["I live in Roma."]


def test_a_rewind_has_a_dry_run_and_says_how_to_undo_it(run):
    present = run("fingerprint")
    _, second_turn = run("log", "--type", "TurnRecorded").splitlines()
    before = str(int(second_turn.split()[0].lstrip("#")) - 1)
    shown = run("rewind", "--to", before, "--dry-run")
    assert "status: superseded → active" in shown
    assert "decay_rate" not in shown
    assert run("fingerprint") == present
    undo = run("rewind", "--to", before).split()[-1]
    assert run("fingerprint") == run("fingerprint", "--as-of", before) != present
    run("rewind", "--to", undo)
    assert run("fingerprint") == present


def test_why_replay_diff_and_sql_tell_of_the_move(run):
    assert id_of(run, "Rome") in run("why", id_of(run, "Oslo"))
    assert "status: active → superseded" in run("replay")
    assert "Memories changed: 2." in run("diff", "--before", "1")
    rows = run("sql", "select text from memories where status = 'superseded'", "--json")
    assert rows == [{"text": "I live in Oslo."}]


def test_erase_asks_first(run):
    run("erase", "-u", "ana", "--turn", "Rome", typed="n\n", status=1)
    assert "Rome" in run("memories")
    run("erase", "-u", "ana", "--turn", "Rome", typed="y\n")
    assert "Rome" not in run("log")


def test_verify_fails_on_a_changed_log(run, folder):
    assert "events are sound" in run("verify")
    assert run("status", "--json")["lag"] == 0
    tamper(folder, "delete from events where seq = 3")
    assert "event 3 " in run("verify", status=1)


def test_a_rebuild_a_copy_and_a_reprocess_agree_with_the_store(run, folder, tmp_path):
    present = run("fingerprint")
    run("rebuild")
    run("copy", str(folder), str(tmp_path / "backup.jsonl"))
    run("copy", str(tmp_path / "backup.jsonl"), str(tmp_path / "copy"))
    assert run("fingerprint") == run("fingerprint", "-s", str(tmp_path / "copy")) == present
    assert "0 memories differ" in run("reprocess", "--into", str(tmp_path / "again"))
    assert run("stats", "--json")["turns"] == 2


def test_users_text_is_neither_markup_nor_an_escape_sequence(run):
    run("add", "[bold]Marked[/bold] \x1b[2J text")
    assert "[bold]Marked[/bold] \ufffd[2J text" in run("search", "marked")


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["search", "x", "-u", "anna"], "ana"),
        (["why", "m000"], "m000"),
        (["context", "x", "--metadata", "{"], "--metadata"),
        (["fingerprint", "--as-of", "last week"], "ISO 8601"),
        (["sql", "select * from nothing"], r"exist! \(.*memories"),
    ],
)
def test_a_mistake_is_named(run, arguments, complaint):
    with pytest.raises(MemreelError, match=complaint):
        run(*arguments)


def test_a_mistyped_store_is_one_sentence_and_makes_no_folder(folder):
    command = [sys.executable, "-m", "memreel", "users", "--store", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.count("\n"), folder.exists()) == (1, 1, False)
