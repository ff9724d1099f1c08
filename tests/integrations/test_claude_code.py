"""The hooks, run by a shell from the settings that `memreel hooks` prints."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from memreel.events.turn import FROM_WORDS
from memreel.integrations import claude_code
from memreel.interfaces.cli import app
from memreel.interfaces.http import Token
from tests.fakes import fake_models
from tests.importers.samples import lines

FACT, TOKEN, USER = "I am allergic to peanuts.", "0f" * 12, "o'brien $HOME"


def hook(store, event, token="", **fields):
    printed = CliRunner().invoke(app, ["hooks", "--store", store, "--user", USER]).stdout
    [[entry]] = (group["hooks"] for group in json.loads(printed)["hooks"][event])
    return subprocess.run(
        entry["command"],
        shell=True,
        input=json.dumps({"hook_event_name": event, "session_id": "s1"} | fields),
        env=os.environ | {"MEMREEL_TOKEN": token, "PYTHONPATH": str(Path(__file__).parents[2])},
        capture_output=True,
        text=True,
    )


def shown(done):
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout and json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]


def test_a_second_session_recalls_the_first(memory, listen, tmp_path):
    url = listen()
    answer = {"role": "assistant", "content": [{"type": "text", "text": "Noted."}]}
    (transcript := tmp_path / "log.jsonl").write_text(
        lines({"message": answer}, {"type": "system"})
    )
    assert (
        shown(hook(url, "SessionStart")) == shown(hook(url, "UserPromptSubmit", prompt=FACT)) == ""
    )
    assert shown(hook(url, "Stop", transcript_path=str(transcript))) == ""
    assert shown(hook(url, "Stop", last_assistant_message="Noted.")) == ""
    for prompt in ("/model big", "<task-notification>Done</task-notification>"):
        assert shown(hook(url, "UserPromptSubmit", prompt=prompt)) == ""
    turns = memory.export(USER).turns
    assert [(t.role, t.content, t.session_id) for t in turns] == [
        ("user", FACT, "s1"),
        ("assistant", "Noted.", "s1"),
    ]
    memory.flush()
    memory.pin(memory.memories(USER)[0].id, USER)
    assert FACT in shown(hook(url, "SessionStart", session_id="s2"))
    assert FACT in shown(hook(url, "UserPromptSubmit", session_id="s2", prompt="Am I allergic?"))


def test_a_failure_is_one_line_and_does_not_block_the_prompt(listen):
    url = listen(tokens=[Token(token=TOKEN)])
    refused = hook(url, "UserPromptSubmit", prompt=FACT)
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)
    assert "HTTP 401" in refused.stderr
    assert hook(url, "UserPromptSubmit", TOKEN, prompt=FACT).returncode == 0


def test_a_folder_works_without_a_server(folder, monkeypatch, capsys):
    monkeypatch.setattr("memreel.runtime.node.Models", fake_models)
    for prompt in (FACT, "Am I allergic?"):
        event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(json.dumps(event).encode())))
        claude_code.main(json.dumps({"store": str(folder), "user_id": "ana"}))
    assert FACT in capsys.readouterr().out
    with pytest.raises(SystemExit, match="without its memory"):
        claude_code.main("{}")


@pytest.mark.slow
def test_a_hook_on_a_folder_keeps_the_settings_that_it_was_printed_with(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("my settings.toml").write_text("[serch]\nlimit = 1")
    with monkeypatch.context() as printing:
        printing.setenv("MEMREEL_CONFIG", "my settings.toml")
        printed = CliRunner().invoke(app, ["hooks", "--user", "ana"]).stdout
    command = json.loads(printed)["hooks"]["Stop"][0]["hooks"][0]["command"]
    done = subprocess.run(command, shell=True, input=b"{}", cwd="/", capture_output=True)
    assert b"serch" in done.stderr


def test_a_hook_imports_nothing_heavy():
    code = f"import sys, {claude_code.__name__}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pydantic", "numpy", "typer", "structlog"}.intersection(loaded)
    assert claude_code.FROM_WORDS == FROM_WORDS
