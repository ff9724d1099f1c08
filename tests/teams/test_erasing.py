"""Erasing by meaning, and receipts."""

import shutil
from datetime import UTC, datetime

import pytest

from memreel.errors import InvalidInput
from memreel.events.commands import read_input
from tests.store.support import files_holding, memory_of, opened, tell, texts

TALK = {
    "named": "My colleague Priya moved to Leeds.",
    "aside": "The weather is awful.",
    "she": "She has lupus, and her doctor is worried.",
    "brother": "My brother called, and he bought a boat.",
    "her": "I will bring her some mangoes.",
    "sister": "My sister Marta teaches chemistry.",
    "other": "She lives in Braga.",
    "longer": "I met Priyanka at the gym.",
}


def listed(preview, kind="turn"):
    return [one.id for one in preview.listed if one.kind == kind]


def test_a_mention_takes_the_talk_about_that_person_and_all_that_came_of_it(memory, folder):
    tell(memory, **TALK)
    tell(memory, at="2025-03-05", later="She plays the oboe.")
    memory.correct(memory_of(memory, "later").id, "PRIYA’s friend plays the oboe.", "ana")
    memory.search("How is Priya?", "ana")
    memory.sql("select 1")
    before = memory.seq_at("ana")

    preview = memory.erase("ana", mentioning="priya", dry_run=True)
    assert memory.seq_at("ana") == before
    assert listed(preview) == ["named", "she", "her"]
    assert {one.kind for one in preview.listed} == {"turn", "memory", "correction", "query"}

    receipt = memory.erase("ana", mentioning="priya")
    assert (receipt.turns, receipt.events) == (preview.turns, preview.events)
    for word in ("Priya moved", "Priya’s", "Priya?", "lupus", "mangoes"):
        assert files_holding(folder, word) == []
        assert word not in repr([*memory.events("ana"), receipt])
    kept = texts(memory.memories("ana"))
    assert all(word in kept for word in ("boat", "Braga", "Priyanka", "She plays the oboe"))
    memory.rebuild()
    assert memory.verify(receipts=[receipt]).ok


@pytest.mark.parametrize(
    ("mention", "said", "taken"),
    [
        (
            "Zoe",
            ["Zoë’s here.", "Yesterday she left for Berlin.", "Maria says she is ill."],
            [0, 1],
        ),
        ("Tom", ["tom said he is late", "she is late too", "his car broke"], [0, 2]),
        ("Priya", ["Priya left.", "ok", "ok", "ok", "ok", "She is here."], [0]),
        ("Priya Shah", ["mail priya.shah@example.org", "Priya\nShah", "Priyas Shah"], [0, 1]),
        ("Priya", ["Lunch with Priya.", "Work is hard.", "shes off sick", "I like tea."], [0, 2]),
        ("Priya", ["Priya called.", "Google offered her a job.", "She took it."], [0, 1, 2]),
        ("Priya", ["Priya called.", "The doctor says she has diabetes."], [0, 1]),
        ("Priya", ["Priya called.", "Marta has a dog.", "She walks it daily."], [0]),
        ("Priya", ["My sister Priya rang.", "My sister has asthma.", "My sister Ida too."], [0, 1]),
        ("李明", ["我昨天见了李明。", "天气很好。"], [0]),
        ("C++", ["I write C++ daily.", "I write C daily."], [0]),
    ],
)
def test_which_turns_a_mention_reaches(memory, mention, said, taken):
    memory.add([{"id": n, "content": text} for n, text in enumerate(said)], "ana")

    assert listed(memory.erase("ana", mentioning=mention, dry_run=True)) == [*map(str, taken)]


def test_a_mention_takes_the_reply_that_repeats_it_and_the_answer_to_a_question(memory):
    talk = [
        "Priya has lupus.",
        "Lupus is treatable. Which clinic is she at?",
        "St Thomas's.",
        "Noted.",
        "How do I cook rice?",
        "Boil the rice.",
    ]
    roles = ["user", "assistant"] * 3
    memory.add([{"id": n, "role": roles[n], "content": t} for n, t in enumerate(talk)], "ana")

    assert listed(memory.erase("ana", mentioning="Priya", dry_run=True)) == ["0", "1", "2"]


@pytest.mark.parametrize(
    ("selectors", "taken"),
    [
        ({"speaker": "ben"}, "bc"),
        ({"session_id": "two"}, "cd"),
        ({"scope": "kitchen"}, "d"),
        ({"until": "2025-03-02"}, "a"),
        ({"speaker": "Ben", "session_id": "two"}, "c"),
        ({"mentioning": "Ben"}, "abc"),
        ({"mentioning": "nobody"}, ""),
    ],
)
def test_each_selector_takes_its_turns_and_no_others(memory, folder, selectors, taken):
    places = {
        "a": {"session_id": "one", "metadata": {"cc": ["Ben"]}},
        "b": {"session_id": "one", "name": "Ben"},
        "c": {"session_id": "two", "name": "Ben"},
        "d": {"session_id": "two", "scope": "kitchen"},
    }
    for day, (key, place) in enumerate(places.items(), 1):
        turn = {"id": key, "content": f"I keep a zq{key * 5} on the roof.", **place}
        memory.add(turn, "ana", at=f"2025-03-0{day}")
    memory.sleep("ana", now="2025-03-05")

    receipt = memory.erase("ana", **selectors)

    held = repr([*memory.events("ana")])
    assert "".join(key for key in places if f"zq{key * 5}" not in held) == taken
    assert not [name for key in taken for name in files_holding(folder, f"zq{key * 5}")]
    assert {t for m in memory.memories("ana") for t in m.turn_ids} == places.keys() - {*taken}
    assert receipt.turns == len(taken)
    assert memory.verify(receipts=[receipt]).ok


@pytest.mark.parametrize(
    "name", ["mentioning", "speaker", "session_id", "scope", "until", "speakr"]
)
def test_an_empty_selector_erases_nothing(memory, name):
    memory.add("I keep bees.", "ana")
    before = memory.seq_at("ana")
    for empty in ("", " \t", None):
        with pytest.raises(InvalidInput, match=name):
            memory.erase("ana", **{name: empty})
    assert memory.seq_at("ana") == before


def test_a_selector_in_the_inbox_is_not_taken_for_the_whole_user():
    with pytest.raises(InvalidInput, match="no selector"):
        read_input(b'{"command":"erase","user_id":"a","scope":"x"}', received_at=datetime.now(UTC))


def test_a_mention_in_a_rewound_turn_or_only_in_a_query_goes_too(memory, folder):
    tell(memory)
    memory.search("Where is Ingrid?", "ana")
    before = memory.seq_at("ana")
    memory.add("Priya has lupus.", "ana")
    memory.rewind("ana", before)

    assert memory.erase("ana", mentioning="Ingrid").events == 1
    assert memory.erase("ana", mentioning="Priya").turns == 1
    assert files_holding(folder, "Ingrid") == files_holding(folder, "lupus") == []


def test_a_receipt_exposes_a_restored_backup_and_a_changed_figure(folder, tmp_path):
    with opened(folder) as memory:
        tell(memory)
    shutil.copytree(folder, tmp_path / "backup")
    with opened(folder) as memory:
        receipt = memory.erase("ana", mentioning="Marta").model_dump(mode="json")
        tell(memory, at="2025-04-04", bees="I keep bees.")
        assert memory.verify("ana", receipts=[receipt]).ok
        assert not memory.verify(receipts=[receipt | {"turns": 2}]).ok
        with pytest.raises(InvalidInput, match="dry run"):
            memory.verify(receipts=[memory.erase("ana", dry_run=True)])
    with opened(tmp_path / "backup") as restored:
        assert "does not bear out" in restored.verify(receipts=[receipt]).problems[0]
