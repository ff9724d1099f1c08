import json

import pytest

from memreel.importers.json_records import document_records
from tests.importers.samples import chat, chatgpt, lines, zipped


def test_a_turn_keeps_every_field(read):
    turn = {
        "user_id": "bo",
        "id": "t1",
        "role": "assistant",
        "name": "Coach",
        "content": "  Rest today.",
        "at": "2024-05-01T10:00:00+02:00",
        "session_id": "s1",
        "metadata": {"app": "gym"},
        "scope": "training",
    }
    assert [t.model_dump(mode="json") for t in read(lines(turn)).turns] == [turn]


@pytest.mark.parametrize(
    "spell",
    [
        lambda turns: lines(*turns),
        lambda turns: lines(turns),
        lambda turns: lines(turns[:2], turns[2:]),
        lambda turns: json.dumps(turns, indent=2),
        lambda turns: "[\n" + ",\n".join(map(json.dumps, turns)) + "\n]",
        lambda turns: '{"turns": [\n' + ",\n".join(map(json.dumps, turns)) + "\n]}",
        lambda turns: "\n".join(json.dumps(turn, indent=2) for turn in turns),
        lambda turns: json.dumps({"data": [{"Messages": turns}]}),
        lambda turns: "\ufeff" + lines(*turns).replace("\n", "\r\n\r\n"),
        lambda turns: lines(*({"Sender": t["role"].title(), "Text": t["content"]} for t in turns)),
    ],
)
def test_json_is_read_however_it_is_laid_out(read, spell):
    reading = read(spell(chat("One", "Two", "Three")))
    assert reading.said == [("user", "One"), ("assistant", "Two"), ("user", "Three")]
    assert reading.problems == []


def test_chatgpt_gives_the_branch_that_was_last_seen(read):
    reading = read([chatgpt()])
    assert reading.said == [
        ("user", "[image]\nHow hot is cone 6?"),
        ("assistant", "[tool call] python(cone(6))"),
        ("tool", "1222"),
        ("assistant", "About 1,222 degrees."),
    ]
    assert reading.times == [f"2024-05-01T10:00:0{second}+00:00" for second in (0, 3, 3, 9)]
    assert {(t.session_id, t.metadata["title"]) for t in reading.turns} == {("c1", "Kiln")}
    assert reading.skipped == {
        "hidden messages": 1,
        "reasoning": 1,
        "messages on abandoned branches": 1,
    }


def test_chatgpt_without_a_current_node_gives_the_latest_branch(read):
    assert read([chatgpt() | {"current_node": None}]).turns == read([chatgpt()]).turns


def test_a_looped_conversation_does_not_spoil_the_next(read):
    looped = chatgpt()
    looped["mapping"]["root"]["parent"] = "last"
    reading = read([looped, chatgpt()])
    assert reading.problems == [("line 1, item 1", "has a message that is its own ancestor")]
    assert len(reading.turns) == 4


def test_an_archive_gives_its_conversations_and_nothing_else(read):
    export = json.dumps([chatgpt()])
    members = {"x/conversations-000.json": export, "x/user.json": "{}", "x/chat.html": ""}
    reading = read(zipped(members | {"__MACOSX/x/._conversations-000.json": "\0"}))
    assert (reading.turns, reading.problems) == (read(export).turns, [])
    assert reading.skipped["other files in the archive"] == 2


def test_a_problem_in_an_archive_names_the_member(read):
    reading = read(zipped({"a.csv": "text\nHello", "b.jsonl": '{"content": "Hi"}\n{oops\n'}))
    assert reading.texts == ["Hello", "Hi"]
    assert [where for where, _ in reading.problems] == ["b.jsonl, line 2"]


def test_claude_gives_text_blocks_without_thinking(read):
    blocks = [{"type": "thinking", "thinking": "Hmm."}, {"type": "text", "text": "Try rye."}]
    messages = [
        {"uuid": "a", "sender": "human", "text": "Which flour?", "attachments": [{}]},
        {"uuid": "b", "sender": "assistant", "text": "", "content": blocks},
    ]
    messages[1]["created_at"] = "2024-05-01T10:05:00Z"
    bread = {"uuid": "c", "name": "Bread", "created_at": "2024-05-01T10:00:00Z"}
    reading = read([{"uuid": "e", "chat_messages": []}, bread | {"chat_messages": messages}])
    assert reading.said == [("user", "Which flour?"), ("assistant", "Try rye.")]
    assert reading.times == ["2024-05-01T10:00:00+00:00", "2024-05-01T10:05:00+00:00"]
    assert {(t.session_id, t.name) for t in reading.turns} == {("c", None)}
    assert reading.skipped == {"empty conversations": 1, "attachments": 1}


def test_claude_leaves_out_an_answer_that_was_regenerated(read):
    messages = [
        {"uuid": key, "parent_message_uuid": parent, "sender": sender, "text": key}
        for key, parent, sender in [
            ("ask", "nil", "human"),
            ("old", "ask", "assistant"),
            ("new", "ask", "assistant"),
        ]
    ]
    assert read([{"chat_messages": messages}]).texts == ["ask", "new"]


def test_openai_messages_keep_calls_and_results_apart_from_the_user(read):
    call = {"type": "function", "function": {"name": "tide", "arguments": "{}"}}
    messages = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "High tide?"}]},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "content": "06:10"},
        {"role": "assistant", "content": None},
        {"role": "assistant"},
    ]
    reading = read(lines({"messages": messages, "tools": [call]}))
    assert reading.said == [
        ("system", "Be brief."),
        ("user", "High tide?"),
        ("assistant", "[tool call] tide({})"),
        ("tool", "06:10"),
    ]
    assert (reading.problems, reading.skipped) == ([], {"messages without text": 2})


def test_a_log_of_api_calls_gives_each_message_once(read):
    said = chat("Hi", "Hello", "Bye", "Goodbye")
    calls = [
        {
            "id": n,
            "request": {"messages": said[:n]},
            "response": {"choices": [{"message": said[n]}]},
        }
        for n in (1, 3)
    ]
    reading = read(lines(*calls))
    assert reading.texts == ["Hi", "Hello", "Bye", "Goodbye"]
    assert len({turn.session_id for turn in reading.turns}) == 1


def test_an_anthropic_log_is_unwrapped_and_tool_results_are_not_the_users(read):
    def line(number, role, content, **more):
        message = {"id": "same", "role": role, "content": content}
        at = f"2024-05-01T10:00:0{number}Z"
        return {"uuid": f"u{number}", "sessionId": "s", "timestamp": at, "message": message} | more

    reading = read(
        lines(
            {"type": "summary", "summary": "Tides"},
            {"type": "queue-operation", "sessionId": "s", "content": "High tide?"},
            line(0, "user", "A note from the tool", isMeta=True),
            line(1, "user", "High tide?"),
            line(2, "assistant", [{"type": "tool_use", "name": "tide", "input": {}}]),
            line(3, "user", [{"type": "tool_result", "content": "06:10"}]),
        )
    )
    assert [(t.id, t.role, t.content, t.at.second, t.session_id) for t in reading.turns] == [
        ("u1", "user", "High tide?", 1, "s"),
        ("u2", "assistant", "[tool call] tide({})", 2, "s"),
        ("u3", "tool", "06:10", 3, "s"),
    ]
    assert reading.skipped == {"records that are not messages": 2, "hidden messages": 1}


def test_sharegpt_roles_are_translated_and_each_conversation_is_a_session(read):
    roles = ["human", "function_call", "observation", "gpt"]
    first = {"conversations": [{"from": role, "value": role} for role in roles]}
    reading = read([first, {"id": "x", "conversations": [{"from": "human", "value": "Hi"}]}])
    assert reading.said == [
        ("user", "human"),
        ("assistant", "[tool call] function_call"),
        ("tool", "observation"),
        ("assistant", "gpt"),
        ("user", "Hi"),
    ]
    assert len({turn.session_id for turn in reading.turns[:4]}) == 1
    assert reading.turns[4].session_id == "x"


def remembered(text, day, **more):
    return {"id": text, "memory": text, "created_at": f"2024-05-0{day}", "user_id": "u7"} | more


def test_a_mem0_dump_is_put_in_order_and_given_to_the_user_named(read):
    dump = [remembered("Later", 2, attributed_to="assistant"), remembered("Earlier", 1)]
    reading = read({"results": dump})
    assert reading.said == [("user", "Earlier"), ("assistant", "Later")]
    assert {turn.user_id for turn in reading.turns} == {"ana"}
    assert read(dump).turns == reading.turns


def test_several_people_in_a_mem0_dump_are_never_merged(read):
    dump = [remembered("Mine", 1), remembered("Hers", 2, user_id="u8")]
    assert [turn.user_id for turn in read({"results": dump}).turns] == ["u7", "u8"]


@pytest.mark.parametrize("spell", [lambda turns: lines(*turns), json.dumps])
def test_half_an_emoji_costs_only_itself(read, spell):
    texts = ["cut \ud83d here", "\ude00 too", "whole 😀", r"about \ud83d"]
    assert read(spell(chat(*texts))).texts == ["cut � here", "� too", *texts[2:]]


@pytest.mark.parametrize("size", range(2, 16))
def test_an_escape_may_straddle_two_pieces(size):
    text = json.dumps(["😀", "\ud83d!", r"\ud83d", "a😀😀"])
    pieces = [text[start : start + size] for start in range(0, len(text), size)]
    assert [r.value for r in document_records(pieces)] == ["😀", "�!", r"\ud83d", "a😀😀"]
