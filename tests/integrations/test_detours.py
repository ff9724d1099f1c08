"""Runs that stray from question, tool and answer, each in the way of its own framework."""

import asyncio
import runpy
import sys
from importlib.util import find_spec

import agents
import pydantic_ai
import pytest
from agents.testing import ScriptedModel, assistant_message, function_call
from langchain.agents import create_agent
from langchain.agents.structured_output import ProviderStrategy
from langchain_core.language_models.fake_chat_models import GenericFakeChatModel
from pydantic import BaseModel
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from memreel.integrations import exchange
from memreel.integrations.langchain import MemreelMiddleware
from memreel.integrations.openai_agents import MemreelHooks
from memreel.integrations.pydantic_ai import MemreelCapability
from tests.integrations.frameworks import look_up

FACT, QUESTION, ANSWER = "I keep bees.", "What bees do I keep?", "Honeybees."
EXCHANGE = [("user", QUESTION), ("assistant", ANSWER)]


@pytest.fixture
def stored(memory):
    """What is stored after a first fact."""
    memory.add(FACT, "ana")
    return lambda: [(turn.role, turn.content) for turn in memory.export("ana").turns[1:]]


@pytest.fixture
def run(memory):
    hooks = MemreelHooks(memory, "ana", on_error=pytest.fail)

    def run(agent, given=QUESTION, *, nested=False, **named):
        config = hooks.run_config(tracing_disabled=True, nest_handoff_history=nested)
        return asyncio.run(agents.Runner.run(agent, given, hooks=hooks, run_config=config, **named))

    return run


def with_tool(*, needs_approval=False, **options):
    steps = [[function_call("look_up", {}, call_id="1")], [assistant_message(ANSWER)]]
    tool = agents.function_tool(look_up, needs_approval=needs_approval)
    return agents.Agent("one", model=ScriptedModel(steps), tools=[tool], **options)


def shown_last(agent):
    return agent.model.calls[-1].system_instructions or ""


@pytest.mark.parametrize("nested", [False, True])
def test_a_handoff_keeps_the_question_and_its_context(run, stored, nested):
    second = agents.Agent("two", model=ScriptedModel([[assistant_message(ANSWER)]]))
    model = ScriptedModel([[function_call("transfer_to_two", {}, call_id="1")]])
    run(agents.Agent("one", model=model, handoffs=[second]), nested=nested)
    assert (stored(), FACT in shown_last(second)) == (EXCHANGE, True)


def test_a_history_that_the_provider_holds_keeps_the_context(run, stored):
    run(agent := with_tool(), previous_response_id="earlier")
    assert (stored(), FACT in shown_last(agent)) == (EXCHANGE, True)


def test_a_sessions_history_is_stored_once_and_holds_no_context(run, stored):
    session = agents.SQLiteSession("one")
    for _ in range(2):
        run(with_tool(), session=session)
    assert stored() == 2 * EXCHANGE
    assert FACT not in str(asyncio.run(session.get_items()))


def test_a_tools_result_is_no_answer_even_if_it_ends_the_run(run, stored):
    assert run(with_tool(tool_use_behavior="stop_on_first_tool")).final_output == look_up()
    assert stored() == EXCHANGE[:1]


def test_a_run_that_waited_for_approval_shows_nothing_erased(run, stored, memory, monkeypatch):
    monkeypatch.setattr(exchange, "FRESH_S", 0)
    paused = run(agent := with_tool(needs_approval=True))
    assert FACT in shown_last(agent)
    memory.erase("ana")
    (state := paused.to_state()).approve(paused.interruptions[0])
    run(agent, state)
    assert FACT not in shown_last(agent)
    assert [turn.content for turn in memory.export("ana").turns] == [QUESTION, ANSWER]


def test_content_that_a_tool_returns_is_not_the_users_question(memory, stored):
    shown, replies = [], iter([ToolCallPart("fetch", {}), TextPart(ANSWER)])

    def fetch():
        return pydantic_ai.ToolReturn("Fetched.", content=look_up())

    def answer(_, info):
        shown.append(info.instructions or "")
        return ModelResponse([next(replies)])

    capabilities = [MemreelCapability(memory, "ana")]
    agent = pydantic_ai.Agent(FunctionModel(answer), tools=[fetch], capabilities=capabilities)
    asyncio.run(agent.run(QUESTION))
    assert (stored(), FACT in shown[1]) == (EXCHANGE, True)


def test_structured_output_is_not_stored_though_it_comes_as_text(memory, stored):
    class Count(BaseModel):
        hives: int

    class Model(GenericFakeChatModel):
        def bind_tools(self, *_, **__):
            return self

    agent = create_agent(
        Model(messages=iter(['{"hives": 2}'])),
        response_format=ProviderStrategy(Count),
        middleware=[MemreelMiddleware(memory, "ana")],
    )
    assert agent.invoke({"messages": QUESTION})["structured_response"] == Count(hives=2)
    assert stored() == EXCHANGE[:1]


@pytest.mark.parametrize(
    ("adapter", "framework", "extra"),
    [
        ("langchain", "langchain.agents.middleware", "langchain"),
        ("langgraph", "langgraph.store.base", "langchain"),
        ("openai_agents", "agents", "openai-agents"),
        ("pydantic_ai", "pydantic_ai", "pydantic-ai"),
    ],
)
def test_a_missing_framework_names_its_extra(monkeypatch, adapter, framework, extra):
    monkeypatch.setitem(sys.modules, framework, None)
    with pytest.raises(ModuleNotFoundError, match=rf"memreel\[{extra}\]"):
        runpy.run_path(find_spec(f"memreel.integrations.{adapter}").origin)
