"""Each example runs as a script, twice, and the second run knows what the first was told."""

import io
import runpy
import sys
from functools import partial
from pathlib import Path

import pytest

import memreel
from tests.fakes import fake_models
from tests.scripted_llm import ScriptedLlm

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.mark.parametrize("script", ["chat_loop.py", "langgraph_agent.py"])
def test_an_example_remembers_from_one_run_to_the_next(script, folder, monkeypatch, capsys):
    monkeypatch.setattr(memreel, "Memory", partial(memreel.Memory, models=fake_models()))
    monkeypatch.setenv("LANGSMITH_TRACING", "false")

    def run(said, user):
        question = [said] if script == "langgraph_agent.py" else []
        options = ["--store", str(folder), "--user", user]
        monkeypatch.setattr(sys, "argv", [script, "scripted", *question, *options])
        monkeypatch.setattr(sys, "stdin", io.StringIO(said))
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return llm.requests[-1].body["messages"][-1]["content"]

    with ScriptedLlm("Noted.", "Avoid satay.", "I cannot tell.") as llm:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        run("I am allergic to peanuts.", "ana")
        assert "peanuts" in run("What am I allergic to?", "ana")
        assert "peanuts" not in run("What am I allergic to?", "bo")
    assert capsys.readouterr().out == "Noted.\nAvoid satay.\nI cannot tell.\n"
