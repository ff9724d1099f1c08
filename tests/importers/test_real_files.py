"""Files as programs really write them. Each is read rightly, or refused with the way out."""

import gzip
import json

import pytest

from memreel.importers import archives
from memreel.importers.markup import read_alike
from tests.importers.samples import MAY_FIRST, chat, chatgpt, lines, node, zipped

AT = "2024-05-01T10:00:00Z"
ASK, ANSWER = ("user", "Run the tests"), ("assistant", "All pass.")
RAN = [ASK, ("assistant", '[tool call] shell({"run": "make"})'), ("tool", "ok"), ANSWER]


def test_a_codex_session_has_its_turns_once_and_none_of_the_programs(read):
    def item(**payload):
        return {"timestamp": AT, "type": "response_item", "payload": payload}

    def message(role, text):
        return item(type="message", role=role, content=[{"type": "input_text", "text": text}])

    reading = read(
        lines(
            {"timestamp": AT, "type": "session_meta", "payload": {"id": "s1"}},
            message("user", "# AGENTS.md instructions for /app\n\nI prefer tabs."),
            message("user", "<environment_context>\n<cwd>/app</cwd>\n</environment_context>"),
            message(*ASK),
            {"type": "event_msg", "payload": {"type": "user_message", "message": ASK[1]}},
            item(type="reasoning", summary=[], content=None),
            item(type="function_call", name="shell", arguments='{"run": "make"}'),
            item(type="function_call_output", output="ok"),
            message(*ANSWER),
        )
    )
    assert (reading.said, reading.problems) == (RAN, [])
    assert {(turn.session_id, turn.at.hour) for turn in reading.turns} == {("s1", 10)}


@pytest.mark.parametrize("as_lines", [False, True])
def test_a_gemini_session_keeps_calls_and_notices_from_the_user(read, as_lines):
    call = {"name": "shell", "args": {"run": "make"}}
    call["result"] = [{"functionResponse": {"name": "shell", "response": "ok"}}]
    messages = [
        {"id": f"m{n}", "timestamp": AT} | message
        for n, message in enumerate(
            [
                {"type": "user", "content": [{"text": ASK[1]}]},
                {"type": "gemini", "content": "", "toolCalls": [call]},
                {"type": "info", "content": "Request cancelled."},
                {"type": "gemini", "content": ANSWER[1], "thoughts": [{"subject": "Hmm."}]},
            ]
        )
    ]
    header = {"sessionId": "s1", "projectHash": "abc"}
    reading = read(lines(header, *messages) if as_lines else header | {"messages": messages})
    assert (reading.said, reading.problems) == (RAN, [])
    assert {turn.session_id for turn in reading.turns} == {"s1"}


def test_claude_codes_commands_and_hooks_are_not_the_users_words(read):
    def typed(content):
        return {"type": "user", "sessionId": "s", "message": {"role": "user", "content": content}}

    reminder = {"type": "text", "text": "<system-reminder>\nI am a note.\n</system-reminder>"}
    reading = read(
        lines(
            typed("<command-name>/model</command-name>\n  <command-args>big</command-args>"),
            typed("<bash-stdout>I live in Gotham.</bash-stdout><bash-stderr></bash-stderr>"),
            typed([reminder, {"type": "text", "text": "What does <bash-stdout> mean?"}]),
            typed([{"type": "text", "text": "[Request interrupted by user]"}]),
            {"type": "system", "subtype": "stop_hook_summary", "sessionId": "s", "hookCount": 1},
            {"type": "system", "sessionId": "s", "content": "Running PostToolUse hooks"},
            {"type": "progress", "sessionId": "s", "data": {"type": "hook_progress"}},
        )
    )
    assert reading.said == [
        ("tool", "I live in Gotham."),
        ("user", "What does <bash-stdout> mean?"),
    ]
    assert reading.problems == []


def test_batch_files_and_responses_are_read(read):
    ask, answer = chat(ASK[1], ANSWER[1])
    reading = read(
        lines(
            {"custom_id": "1", "method": "POST", "body": {"model": "m", "messages": [ask]}},
            {"custom_id": "1", "response": {"body": {"choices": [{"message": answer}]}}},
            {"custom_id": "2", "body": {"model": "m", "input": "Again"}},
            {"object": "response", "id": "r", "output": [{"type": "reasoning"}, answer]},
            {"custom_id": "3", "response": None, "error": {"code": "expired"}},
        )
    )
    assert reading.said == [ASK, ANSWER, ("user", "Again"), ANSWER]
    assert [where for where, _ in reading.problems] == ["line 5"]


def test_a_saved_langchain_history_keeps_its_speakers(read):
    history = [{"type": "human", "data": {"content": ASK[1]}}, {"type": "ai", "content": ANSWER[1]}]
    assert read(history).said == read({"messages": history}).said == [ASK, ANSWER]


def test_a_reply_stamped_before_its_question_stays_after_it(read):
    mapping = {"q": node(None, *ASK, 0.08), "a": node("q", *ANSWER, 0)}
    question, answer = read([{"mapping": mapping, "current_node": "a"}]).turns
    assert (question.role, answer.at) == ("user", question.at)


def test_chatgpts_markers_leave_a_clean_sentence(read):
    text = (
        'Try \ue200entity\ue202["city","Porto",0]\ue201 in May. \ue200cite\ue202turn0search1\ue201'
        " \ue203It is mild\ue204【3†source】."
    )
    [clean] = read([{"mapping": {"a": node(None, "assistant", text)}}]).texts
    assert clean == "Try Porto in May. It is mild."
    assert read_alike(text, clean)
    assert not read_alike(text, "Try Porto in June. It is mild.")


def test_the_privacy_portals_zip_of_zips_is_read(read):
    export = json.dumps([chatgpt()])
    portal = {
        "Activity/Conversations__1-chatgpt-0001.zip": zipped({"conversations-000.json": export}),
        "Activity/Files__1.zip": zipped({"notes.csv": "text\nNot a chat"}),
        "Financial/payments.csv": "amount\n20",
    }
    reading = read(zipped(portal))
    assert (reading.turns, reading.problems) == (read(export).turns, [])


def test_archives_inside_an_archive_share_its_limits(read, monkeypatch):
    inner = zipped({"a.jsonl": lines(*chat("Hi")) + "\n" * 5000})
    assert "unpack the outer" in read(zipped({"a.zip": zipped({"b.zip": inner})})).problems[0][1]
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 8000)
    reading = read(zipped({"a.zip": inner, "b.zip": inner}))
    assert (reading.texts, reading.problems[0][0]) == (["Hi"], "b.zip")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"data_files": [{"export_url": "https://example.com/1"}]}, "download the conversations"),
        (gzip.compress(b"text\nHi\n", mtime=0), "gzip"),
    ],
    ids=["manifest", "gzip"],
)
def test_a_file_that_only_leads_to_the_turns_says_what_to_do(read, content, cause):
    [(_, said)] = read(content).problems
    assert cause in said


def test_telegram_keeps_its_senders_and_their_local_times(read):
    def sent(sender, text, **more):
        times = {"date": "2024-05-01T13:00:00", "date_unixtime": str(MAY_FIRST)}
        return {"id": 1, "type": "message", "from": sender, "text": text} | times | more

    messages = [
        sent("Ana", "", type="service"),
        sent("Ana", ["See ", {"type": "bold", "text": "you"}, " at six"]),
        sent("Ana", "I moved to Oslo.", forwarded_from="Derek"),
        sent("Helper", "Noted.", from_id="user7"),
    ]
    export = {"name": "Helper", "type": "bot_chat", "id": 7, "messages": messages}
    reading = read(export)
    assert [(turn.role, turn.name, turn.content) for turn in reading.turns] == [
        ("user", "Ana", "See you at six"),
        ("user", "Derek", "I moved to Oslo."),
        ("assistant", "Helper", "Noted."),
    ]
    assert set(reading.times) == {"2024-05-01T13:00:00+03:00"}
    assert read({"about": "", "chats": {"list": [export]}}).turns == reading.turns


@pytest.mark.parametrize(
    ("column", "first", "second"),
    [("Sprecher", "Kunde", "Berater"), ("direction", "in", "out"), ("side", "user", "bot")],
)
def test_a_column_that_seems_to_hold_the_speaker_is_never_passed_over(read, column, first, second):
    table = f"{column},text\n{first},One\n{second},Two\n{first},Three\n"
    refused = read(table)
    assert refused.turns == []
    assert (
        f"{column!r} seems to say who spoke; pass it as --speaker-column" in refused.problems[0][1]
    )
    named = read(table, speaker_column=column)
    assert [t.name or t.role for t in named.turns] == [
        first,
        second.replace("bot", "assistant"),
        first,
    ]
    assert (named.skipped, len(read(table, role="user").turns)) == ({}, 3)
    assert "has no column" in read(table, speaker_column="nobody").problems[0][1]


@pytest.mark.parametrize(
    "table", ["participant,text\nuser,One\nbot,Two\n", "is_bot,text\nFALSE,One\nTRUE,Two\n"]
)
def test_other_spellings_of_the_speaker_are_read(read, table):
    assert read(table).said == [("user", "One"), ("assistant", "Two")]


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ({"type": "scratchpad"}, "'scratchpad' is not a known kind"),
        ({"kind": "bot"}, "'kind' seems"),
    ],
)
def test_a_record_that_may_not_be_the_users_is_refused(read, record, cause):
    file = lines(record | {"text": "I live in Gotham."})
    assert cause in read(file).problems[0][1]
    assert read(file, role="tool").said == [("tool", "I live in Gotham.")]
