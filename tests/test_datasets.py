import json
from datetime import UTC, datetime

import pytest

from benchmarks.datasets import Question, Statement, Withdrawn, load
from memreel.errors import InvalidInput

LOCOMO = {
    "sample_id": "conv-7",
    "conversation": {
        "speaker_a": "Ana",
        "speaker_b": "Ben",
        "session_10_date_time": "12:05 am on 2 June, 2024",
        "session_10": [{"speaker": "Ben", "dia_id": "D10:1", "text": "I built a kayak in 2019."}],
        "session_2_date_time": "3:40 pm on 9 May, 2024",
        "session_2": [
            {"speaker": "Ana", "dia_id": "D2:1", "text": "Meet Miso!", "blip_caption": "a cat"},
            {"speaker": "Ben", "dia_id": "D2:2", "text": "I like boats more."},
        ],
        "session_11_date_time": "1:00 pm on 3 June, 2024",
    },
    "qa": [
        {"question": "When?", "answer": 2019, "evidence": ["D:10:1; D2:02", "D"], "category": 2},
        {"question": "Trick?", "adversarial_answer": "no", "evidence": ["D2:1"], "category": 5},
        {"question": "Lost?", "answer": "yes", "evidence": ["D9:9"], "category": 4},
    ],
}
LONGMEMEVAL = {
    "question_id": "q1",
    "question_type": "multi-session",
    "question": "How many bikes?",
    "answer": 2,
    "question_date": "2024/05/30 (Thu) 23:40",
    "haystack_session_ids": ["same", "same"],
    "haystack_dates": ["2024/05/20 (Mon) 02:21", "2024/05/21 (Tue) 09:00"],
    "haystack_sessions": [
        [{"role": "user", "content": "Hello."}, {"role": "assistant", "content": "Hi."}],
        [{"role": "user", "content": "I own two bikes.", "has_answer": True}],
    ],
}


def loaded(tmp_path, text, **options):
    (path := tmp_path / "data.json").write_text(text, encoding="utf-8")
    return load(path, **options)


def test_locomo_is_read_as_published(tmp_path):
    [chat] = loaded(tmp_path, json.dumps([LOCOMO], indent=2))
    assert [[turn.id for turn in s] for s in chat.sessions()] == [["D2:1", "D2:2"], ["D10:1"]]
    assert chat.turns[0].message() == {
        "id": "D2:1",
        "role": "user",
        "name": "Ana",
        "content": "Meet Miso! [photo: a cat]",
        "at": "2024-05-09T15:40:00Z",
        "session_id": "s2",
    }
    assert chat.asked_at == datetime(2024, 6, 2, 0, 5, tzinfo=UTC)
    assert chat.questions == (
        Question(question="When?", answer="2019", evidence=("D10:1", "D2:2"), kind="temporal"),
    )


def test_longmemeval_is_read_as_published_without_its_abstentions(tmp_path):
    [chat] = loaded(tmp_path, json.dumps([LONGMEMEVAL | {"question_id": "q0_abs"}, LONGMEMEVAL]))
    assert [turn.id for turn in chat.turns] == ["s0:0", "s0:1", "s1:0"]
    assert chat.turns[0].at < chat.turns[1].at < chat.turns[2].at < chat.asked_at
    assert chat.questions == (
        Question(question="How many bikes?", answer="2", evidence=("s1:0",), kind="multi-session"),
    )


def test_conversations_are_read_back_from_json_lines(tmp_path):
    chats = loaded(tmp_path, json.dumps([LOCOMO, LONGMEMEVAL]))
    lines = "\n".join(chat.model_dump_json() for chat in chats)
    assert loaded(tmp_path, lines) == chats
    assert loaded(tmp_path, "\ufeff" + lines.replace("\n", "\r\n")) == chats
    assert loaded(tmp_path, lines, first=1) == chats[:1]


@pytest.mark.parametrize("text", ["", "id,text", "[1]", '[{"conversation": {}, "qa": []}]', "{}"])
def test_another_kind_of_file_is_refused(tmp_path, text):
    with pytest.raises(InvalidInput, match="is not LoCoMo, LongMemEval, PrefEval or Memora"):
        loaded(tmp_path, text)


def test_a_label_for_a_turn_that_is_not_there_is_refused(tmp_path):
    [chat] = loaded(tmp_path, json.dumps([LOCOMO]))
    row = chat.model_dump(mode="json") | {"standing": [{"turn": "D5:5", "value": "kayak"}]}
    with pytest.raises(InvalidInput, match="has no turn D5:5"):
        loaded(tmp_path, json.dumps(row))


def write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data), encoding="utf-8")


@pytest.fixture
def prefeval(tmp_path):
    topics = {
        "food": [
            ("I never eat mushrooms.", "What shall I cook?", "Mushrooms are not for me."),
            ("I avoid spicy curries.", "Where to dine?", "Spicy curries upset me."),
            ("I bake without sugar.", "Which cake?", "Sugar stays out when I bake."),
        ],
        "travel": [
            ("I refuse to fly.", "How do I reach Rome?", "I won't fly."),
            ("I dislike large hotels.", "Where to stay?", "Last summer was fun."),
        ],
    }
    for topic, cases in topics.items():
        rows = [{"preference": p, "question": q, "explanation": "Because."} for p, q, _ in cases]
        write(tmp_path / "explicit_preference" / f"{topic}.json", rows)
        for row, (preference, _, aside) in zip(rows, cases, strict=True):
            row["conversation"] = {
                "0": {"user": "Fix my letter.", "assistant": "Done."},
                "1": {"user": aside, "assistant": f"You say: {preference}"},
            }
        write(tmp_path / "implicit_preference/persona-driven" / f"{topic}.json", rows)
    filler = [{"role": "user", "content": "What is 2+2?"}, {"role": "assistant", "content": "4."}]
    write(tmp_path / "filtered_inter_turns.json", [{"conversation": filler}])
    return tmp_path


def test_prefeval_is_put_together_into_histories_that_span_its_topics(prefeval):
    first, second = load(prefeval)
    said = {turn.id: turn.content for turn in first.turns}
    assert [(q.question, q.kind, *map(said.get, q.evidence)) for q in first.questions] == [
        ("What shall I cook?", "outright", "I never eat mushrooms."),
        ("Where to dine?", "in-passing", "Spicy curries upset me."),
        ("How do I reach Rome?", "outright", "I refuse to fly."),
    ]
    assert len(first.sessions()) == 4
    assert [turn.content for turn in second.turns] == [
        "What is 2+2?",
        "4.",
        "I bake without sugar.",
        "Noted.",
    ]


def test_a_missing_part_of_a_folder_is_named(prefeval):
    (prefeval / "implicit_preference/persona-driven/food.json").unlink()
    with pytest.raises(InvalidInput, match=r"cannot read .*persona-driven.food\.json"):
        load(prefeval)


def test_one_file_of_a_folder_or_another_folder_is_refused(prefeval):
    with pytest.raises(InvalidInput, match="read from their folders"):
        load(prefeval / "explicit_preference/food.json")
    with pytest.raises(InvalidInput, match="neither PrefEval's"):
        load(prefeval / "explicit_preference")


@pytest.fixture
def memora(tmp_path):
    def taste(item, **more):
        return "preference", {"item": item, "preference": "like", "subcategory": "genres"} | more

    def task(description):
        return "activity", {"item": {"description": description}, "category": "todo_list"}

    sessions = [
        ("add", *taste("polka"), "I love polka."),
        ("add", *task("Paint the shed"), "I must paint the shed."),
        ("update", *taste("tango", old_item="polka"), "Tango has replaced polka for me."),
        ("delete", *task("Paint the shed"), "The shed is done."),
        ("add", *task("Renew passport"), "My papers are running out."),
        ("update", *taste("tango", preference="dislike"), "Now I can't stand tango."),
        (None, "no_memory", {}, "Nice weather."),
    ]
    person = tmp_path / "weekly" / "baker"
    for number, (operation, kind, details, text) in enumerate(sessions, 1):
        lines = [("ai_agent", "Hello!"), ("user_agent", text), ("user_agent", "That is all.")]
        record = {
            "session_id": number,
            "session_type": kind,
            "operation": operation,
            "operation_details": details,
            "date": f"2025-06-0{1 + number // 4}",
            "conversation": [
                {"speaker": who, "message": said, "share_memory": bool(operation and n)}
                for n, (who, said) in enumerate(lines)
            ],
        }
        write(person / "conversations" / f"session_{number:04}.json", record)
    evidence = {
        "What is left to do?": {"remaining_tasks": [{"session_id": 5}], "task_count": 1},
        "Write my proposal.": {"content_data": {"budget": 5}, "session_history": [2]},
        "Any music?": {"memory_items": {"genres": {"likes": [], "dislikes": [{"session_id": 6}]}}},
    }
    rows = [{"question": question, "memory_evidence": e} for question, e in evidence.items()]
    questions = {"remembering": rows[:2], "reasoning": [], "recommending": rows[2:]}
    write(person / "evaluation_questions_baker.json", {"persona": "baker", "questions": questions})
    return person


def test_memora_is_read_as_published_by_person_or_by_period(memora):
    [chat] = load(memora)
    assert load(memora.parent) == [chat]
    assert [turn.role for turn in chat.sessions()[0]] == ["assistant", "user", "user"]
    times = [turn.at for turn in chat.turns]
    assert times == sorted(set(times))
    assert chat.questions == (
        Question(question="What is left to do?", evidence=("s5:1",), kind="remembering"),
        Question(question="Any music?", evidence=("s6:1",), kind="recommending"),
    )
    assert chat.facts == {f"s{session}:{n}" for session in range(1, 7) for n in (1, 2)}


def test_memoras_withdrawals_are_joined_to_their_statements(memora):
    [chat] = load(memora)
    assert chat.ended == (
        Withdrawn(turn="s1:1", value="polka", by="s3:1"),
        Withdrawn(turn="s2:1", value="Paint the shed", by="s4:1"),
        Withdrawn(turn="s3:1", value="tango", by="s6:1"),
    )
    assert chat.standing == (Statement(turn="s6:1", value="tango"),)
