"""Messages as SDKs and frameworks hand them over, with the speaker that each of them names."""

import pytest
from langchain_core import messages as lc
from langchain_core.load import dumpd
from openai.types.chat import ChatCompletion
from openai.types.responses import Response
from pydantic_ai import messages as ai

from memreel.errors import InvalidInput
from memreel.events.messages import is_one, messages_in, turns_from

ASK, ANSWER = ("user", "High tide?"), ("assistant", "At ten past six.")
CALL, RESULT = ("assistant", '[tool call] tide({"port": "Leith"})'), ("tool", "06:10")
BRIEF = ("system", "Be brief.")
ARGUMENTS = '{"port": "Leith"}'

LANGCHAIN = [
    lc.SystemMessage("Be brief."),
    lc.HumanMessage("High tide?"),
    lc.AIMessage("", tool_calls=[{"name": "tide", "args": {"port": "Leith"}, "id": "1"}]),
    lc.ToolMessage("06:10", tool_call_id="1"),
    lc.AIMessageChunk("At ten past six."),
]
ITEMS = [
    {"type": "reasoning", "id": "rs_1", "summary": [{"type": "summary_text", "text": "Hmm."}]},
    {"type": "function_call", "call_id": "1", "name": "tide", "arguments": ARGUMENTS},
    {"type": "function_call_output", "call_id": "1", "output": "06:10"},
    {
        "type": "message",
        "role": "assistant",
        "content": [{"type": "output_text", "text": ANSWER[1]}],
    },
]
REQUEST = {"model": "m", "messages": [{"role": "user", "content": "High tide?"}]}
COMPLETION = {"id": "c", "choices": [{"message": {"role": "assistant", "content": ANSWER[1]}}]}


def said(given):
    messages = [m for each in ([given] if is_one(given) else given) for m in messages_in(each)]
    return [(t.role, t.content) for m in messages for t in turns_from(m | {"user_id": "ana"})]


@pytest.mark.parametrize(
    "spell",
    [
        list,
        lambda messages: [message.model_dump() for message in messages],
        lc.messages_to_dict,
        lambda messages: list(map(dumpd, messages)),
        lambda messages: {"messages": messages},
    ],
)
def test_langchains_messages_keep_their_speakers(spell):
    assert said(spell(LANGCHAIN)) == [BRIEF, ASK, CALL, RESULT, ANSWER]


def test_a_call_that_langchain_holds_twice_is_stored_once():
    block = {"type": "tool_use", "id": "1", "name": "tide", "input": {"port": "Leith"}}
    assert said(lc.AIMessage([block], tool_calls=LANGCHAIN[2].tool_calls)) == [CALL]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        (ITEMS, [CALL, RESULT, ANSWER]),
        ({"object": "response", "output": ITEMS}, [CALL, RESULT, ANSWER]),
        (Response.construct(output=[ITEMS[0], ITEMS[1], ITEMS[3]]), [CALL, ANSWER]),
        ({"model": "m", "instructions": "Be brief.", "input": "High tide?"}, [BRIEF, ASK]),
        ([REQUEST, COMPLETION], [ASK, ANSWER]),
        (ChatCompletion.construct(**COMPLETION), [ANSWER]),
        (ChatCompletion.construct(**COMPLETION).choices[0].message, [ANSWER]),
        ({"custom_id": "1", "method": "POST", "body": REQUEST}, [ASK]),
        ({"custom_id": "1", "response": {"status_code": 200, "body": COMPLETION}}, [ANSWER]),
        ({"custom_id": "1", "params": REQUEST | {"system": "Be brief."}}, [BRIEF, ASK]),
        ({"role": "assistant", "content": None, "refusal": "No."}, [("assistant", "No.")]),
        (
            {"role": "ai", "content": [{"type": "refusal", "refusal": "No."}]},
            [("assistant", "No.")],
        ),
        ([("human", ASK[1]), ("ai", ANSWER[1])], [ASK, ANSWER]),
        ({"sender": "bot", "content": ANSWER[1]}, [ANSWER]),
        ({"author": {"role": "assistant"}, "content": ANSWER[1]}, [ANSWER]),
        ({"tool_call_id": "1", "content": "06:10"}, [RESULT]),
        (
            [
                {
                    "role": "model",
                    "parts": [{"text": "Hmm.", "thought": True}, {"text": ANSWER[1]}],
                },
                {"role": "user", "parts": [{"functionResponse": {"response": "06:10"}}]},
            ],
            [ANSWER, RESULT],
        ),
        (
            [
                ai.ModelRequest([ai.SystemPromptPart(BRIEF[1]), ai.UserPromptPart(ASK[1])]),
                ai.ModelResponse([ai.ThinkingPart("Hmm."), ai.ToolCallPart("tide", ARGUMENTS)]),
                ai.ModelRequest([ai.ToolReturnPart("tide", "06:10")]),
                ai.ModelResponse([ai.TextPart(ANSWER[1])]),
            ],
            [BRIEF, ASK, CALL, RESULT, ANSWER],
        ),
    ],
)
def test_requests_responses_and_items_are_taken(given, expected):
    assert said(given) == expected


@pytest.mark.parametrize(
    ("texts", "whole"),
    [
        (
            ["The guide says ", "the tide turns at six", "."],
            "The guide says the tide turns at six.",
        ),
        (["The guide says", "the tide turns."], "The guide says the tide turns."),
        (["It turns at six.", "Bring boots."], "It turns at six.\nBring boots."),
        (["Tides", "They turn at six."], "Tides\nThey turn at six."),
    ],
)
def test_blocks_that_split_a_sentence_are_joined(texts, whole):
    assert said({"content": [{"type": "text", "text": text} for text in texts]}) == [
        ("user", whole)
    ]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (
            {"type": "scratchpad", "content": "I live in Gotham."},
            "'scratchpad' is not a known kind",
        ),
        ({"type": "chat", "role": "pilot", "content": "Hi"}, "role: "),
        ({"choices": [{"delta": {"content": "Hi"}}]}, "join a stream's chunks"),
        ({"custom_id": "1", "response": {"status_code": 500, "body": {}}}, "request failed"),
        (object(), "not object"),
    ],
)
def test_an_unknown_shape_is_refused_by_name(given, cause):
    with pytest.raises(InvalidInput, match=cause):
        said(given)
