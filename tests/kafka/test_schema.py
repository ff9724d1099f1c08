"""The published schema of a turn, held against the model and against intake."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from memreel.errors import InvalidInput
from memreel.events.commands import read_input
from memreel.events.turn import MAX_CONTENT_BYTES, MAX_ID_CHARACTERS, Turn
from memreel.runtime.inbox import entry_of
from scripts.turn_schema import turn_schema
from tests.kafka.support import ROOT
from tests.logs import NOON

PUBLISHED = json.loads((ROOT / "docs/turn.schema.json").read_text())
LEAST = {"user_id": "ana", "content": "Hello."}
MOST = LEAST | {
    "id": "t1",
    "role": "assistant",
    "name": "千尋",
    "at": "2025-03-03T12:00:00+09:00",
    "session_id": "s1",
    "metadata": {"tags": ["a", 1, None]},
}

is_valid = Draft202012Validator(PUBLISHED).is_valid


def is_taken_in(message):
    try:
        [item] = read_input(json.dumps(message).encode(), received_at=NOON)
    except InvalidInput:
        return False
    return isinstance(item, Turn)


def test_the_published_schema_is_current():
    Draft202012Validator.check_schema(PUBLISHED)
    assert turn_schema() == PUBLISHED, "run: python scripts/turn_schema.py > docs/turn.schema.json"


@pytest.mark.parametrize(
    "message",
    [
        LEAST,
        MOST,
        LEAST | {"id": None, "name": None, "at": None, "session_id": None},
        LEAST | {"content": "", "a field of the producer's own": 1},
        LEAST | {"content": "x" * (MAX_CONTENT_BYTES - 2), "id": "x" * MAX_ID_CHARACTERS},
        json.loads(entry_of(Turn(**MOST)).body),
    ],
)
def test_both_take_a_sound_turn(message):
    assert is_valid(message)
    assert is_taken_in(message)


@pytest.mark.parametrize(
    "message",
    [
        [LEAST],
        {"content": "Whose?"},
        {"user_id": "ana"},
        *(LEAST | {"user_id": bad} for bad in ("", " ", "a\n", "memreel:inbox", None, ["ana"])),
        *(LEAST | {label: "a\tb"} for label in ("id", "name", "session_id")),
        LEAST | {"id": "x" * (MAX_ID_CHARACTERS + 1)},
        LEAST | {"content": "x" * (MAX_CONTENT_BYTES - 1)},
        LEAST | {"content": 7},
        LEAST | {"role": "narrator"},
        LEAST | {"metadata": [1]},
        LEAST | {"command": "erase"},
    ],
)
def test_both_refuse_an_unsound_one(message):
    assert not is_valid(message)
    assert not is_taken_in(message)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.sampled_from(["user_id", "id", "name", "session_id", "content"]), st.text(max_size=4))
def test_they_agree_about_any_text(field, text):
    assert is_valid(LEAST | {field: text}) == is_taken_in(LEAST | {field: text})
