"""Messages as the model APIs give them, and text that other stores have choked on."""

import pytest

from memreel.errors import InvalidInput


def recorded(memory):
    events = memory.events("ana", types=["TurnRecorded"])
    return [(event.data.role, event.data.content) for event in events]


def test_text_is_kept_from_a_list_of_parts(memory):
    photo = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    memory.add({"content": [{"type": "text", "text": "My dog is called Biscuit."}, photo]}, "ana")
    memory.flush()
    assert recorded(memory) == [("user", "My dog is called Biscuit.\n[image]")]
    assert "Biscuit" in memory.search("dog", "ana")[0].text


def test_null_content_with_tool_calls_is_a_call(memory):
    call = {"id": "1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
    memory.add({"role": "assistant", "content": None, "tool_calls": [call]}, "ana")
    memory.flush()
    assert recorded(memory) == [("assistant", "[tool call] tide({})")]


def test_a_tool_result_is_not_taken_for_the_users_own_words(memory):
    thinking = {"type": "thinking", "thinking": "Let me look."}
    call = {"type": "tool_use", "id": "1", "name": "fetch", "input": {"page": 2, "lang": "en"}}
    result = {"type": "tool_result", "content": [{"type": "text", "text": "I live in Gotham."}]}
    words = {"type": "text", "text": "I live in Porto."}
    memory.add(
        [
            {"role": "assistant", "content": [thinking, call]},
            {"role": "user", "name": "Ana", "content": [result, words]},
        ],
        "ana",
    )
    memory.flush()
    assert recorded(memory) == [
        ("assistant", '[tool call] fetch({"lang": "en", "page": 2})'),
        ("tool", "I live in Gotham."),
        ("user", "I live in Porto."),
    ]
    own = " ".join(m.text for m in memory.memories("ana") if m.role == "user")
    assert "Porto" in own
    assert "Gotham" not in own


@pytest.mark.parametrize(
    ("text", "stored"),
    [
        ("\ud83d", "\ufffd"),
        ("I like \ud83d a lot.", "I like \ufffd a lot."),
        *((text, text) for text in ("\0", "a\0b", "[SEP]", "<|endoftext|>", "🎉🎉")),
    ],
    ids=ascii,
)
def test_odd_text_is_stored_and_later_turns_and_rebuilds_work(memory, text, stored):
    memory.add([text, "My sister lives in Porto."], "ana")
    memory.sleep()
    before = memory.fingerprint("ana")
    memory.rebuild()
    assert memory.fingerprint("ana") == before
    assert recorded(memory)[0] == ("user", stored)
    assert "Porto" in memory.context(f"sister {text}", "ana", min_relevance=0).text


@pytest.mark.parametrize(
    ("message", "field"),
    [
        ({"role": "user"}, "content"),
        ({"content": 7}, "content"),
        ({"content": [7]}, "content"),
        ({"content": "Hi", "name": "\ud83d"}, "name"),
        ({"content": "Hi", "id": "a\0b"}, "id"),
        ({"content": "Hi", "metadata": {"mood": "\ud83d"}}, "metadata"),
    ],
)
def test_what_cannot_be_stored_is_refused_by_name(memory, message, field):
    with pytest.raises(InvalidInput, match=f"^{field}: "):
        memory.add(message, "ana")
    assert memory.users() == []
