"""Each example runs as a script, twice, and the second run knows what the first was told."""

import io
import runpy
import sys
from functools import partial
from pathlib import Path

import agents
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


@pytest.mark.parametrize("script", ["langchain_agent.py", "openai_agent.py", "pydantic_agent.py"])
def test_a_frameworks_first_example_recalls_an_earlier_run(script, run_example, monkeypatch):
    agents.set_tracing_disabled(True)
    agents.set_default_openai_api("chat_completions")
    with ScriptedLlm("Noted.", "Peanuts.") as llm:
        monkeypatch.setenv("OPENAI_BASE_URL", llm.base_url)
        monkeypatch.setenv("OPENAI_API_KEY", "none")
        assert run_example(script, "I am allergic to peanuts.") == "Noted.\n"
        assert run_example(script, "What am I allergic to?") == "Peanuts.\n"
    assert "allergic to peanuts" in str(llm.requests[1].body["messages"])


def test_the_mem0_example_recalls_an_earlier_run(run_example):
    assert run_example("from_mem0.py", "I am allergic to peanuts.") == ""
    assert run_example("from_mem0.py", "What am I allergic to?") == "I am allergic to peanuts.\n"


@pytest.fixture
def run_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    monkeypatch.setattr("memreel.runtime.node.Models", fake_models)

    def run(script, said):
        monkeypatch.setattr(sys, "argv", [script, said])
        runpy.run_path(str(EXAMPLES / script), run_name="__main__")
        return capsys.readouterr().out

    return run
