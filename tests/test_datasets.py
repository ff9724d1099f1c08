import json
from datetime import UTC, datetime

import pytest

from benchmarks.datasets import Question, load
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
    assert loaded(tmp_path, lines, first=1) == chats[:1]


@pytest.mark.parametrize("text", ["", "id,text", "[1]", '[{"conversation": {}, "qa": []}]', "{}"])
def test_another_kind_of_file_is_refused(tmp_path, text):
    with pytest.raises(InvalidInput, match="not a LoCoMo or LongMemEval file"):
        loaded(tmp_path, text)
