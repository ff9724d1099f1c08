"""What every adapter promises, in its real framework."""

import pytest

from memreel import AsyncMemory
from memreel.errors import InvalidInput, StorageError
from memreel.integrations.prompt import introduced
from tests.integrations.frameworks import SYSTEM, TOOL, LangChain, OpenAiAgents, PydanticAi

pytestmark = pytest.mark.parametrize("agent", [LangChain, OpenAiAgents, PydanticAi])

FACT, QUESTION = "I am allergic to peanuts.", "What am I allergic to?"


def said(memory, user_id="ana"):
    return [(turn.role, turn.content) for turn in memory.export(user_id).turns]


@pytest.mark.parametrize("how", ["sync", "async", "streamed"])
def test_a_second_conversation_recalls_the_first(agent, how, memory):
    assert agent(memory, "ana", ["Noted."]).say(FACT, how) == "Noted."
    second = agent(AsyncMemory(memory), "ana", ["Peanuts."])
    assert second.say(QUESTION, how) == "Peanuts."
    [prompt] = second.shown
    assert prompt.startswith(SYSTEM)
    assert FACT in prompt
    assert FACT not in second.history()
    assert [text for _, text in said(memory)] == [FACT, "Noted.", QUESTION, "Peanuts."]


def test_a_history_that_is_sent_again_and_tools_are_not_stored(agent, memory):
    memory.add(FACT, "ana")
    chat = agent(memory, "ana", ["Hello.", TOOL, "Peanuts.", "Hello."])
    for text in ("Hi", QUESTION, "Hi"):
        chat.say(text)
    greeting = [("user", "Hi"), ("assistant", "Hello.")]
    assert said(memory)[1:] == [*greeting, ("user", QUESTION), ("assistant", "Peanuts."), *greeting]
    assert FACT in chat.shown[1]
    assert chat.shown[1] == chat.shown[2]


@pytest.mark.parametrize("pinned", [False, True])
def test_a_context_that_the_model_repeats_is_not_stored(agent, memory, pinned):
    memory.add(FACT, "ana")
    memory.flush()
    memory.pin(memory.memories("ana")[0].id, "ana", pinned)
    recalled = introduced(memory.context(QUESTION, "ana").text)
    agent(memory, "ana", [f"I was told:\n{recalled}"]).say(QUESTION)
    assert said(memory)[1:] == [("user", QUESTION), ("assistant", "I was told:")]


def test_each_run_names_its_user_and_keeps_to_the_scope(agent, memory):
    memory.add("The team is allergic to meetings.", "team")
    memory.add("I am allergic to cats.", "bo", scope="home")
    chat = agent(memory, str.lower, ["Noted.", "Meetings."], scope="work", also=["team"])
    chat.say(FACT, context="ANA")
    chat.say(QUESTION, context="BO")
    assert [word in chat.shown[1] for word in ("meetings", "cats", "peanuts")] == [
        True,
        False,
        False,
    ]
    assert {turn.scope for turn in memory.export("ana").turns} == {"work"}


def test_the_agent_answers_while_memory_is_down_and_says_so(agent, memory, caplog):
    memory.close()
    errors = []
    assert agent(memory, "ana", ["Noted."], on_error=errors.append).say(FACT) == "Noted."
    assert [isinstance(error, StorageError) for error in errors] == [True, True]
    assert agent(memory, "ana", ["Noted."]).say(FACT, "streamed") == "Noted."
    assert "went on without its memory" in caplog.text
    assert "peanuts" not in caplog.text


def test_a_paste_too_long_for_a_query_is_still_answered_from_memory(agent, memory):
    memory.add(FACT, "ana")
    chat = agent(memory, "ana", ["Peanuts."], on_error=pytest.fail)
    chat.say(f"{QUESTION}\n{'allergic ' * 3000}")
    assert FACT in chat.shown[0]


def test_a_misspelt_option_is_refused(agent, memory):
    with pytest.raises(InvalidInput, match="scop: "):
        agent(memory, "ana", [], scop="work")
