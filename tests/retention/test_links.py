"""Readings and links: what is logged, shown, undone and erased."""

import shutil

import pytest

from memreel import Memory, Settings
from memreel.reading.statements import statements
from tests.fakes import fake_models
from tests.given import day
from tests.golden.test_golden import ARCHIVES
from tests.golden.test_golden import opened as opened_golden
from tests.scripted_llm import ScriptedLlm, faithful
from tests.store.support import memory_of, opened

OSLO, ROME = "I live in Oslo, by the harbour.", "I moved to Rome."


def say(memory, turn_id, content, days):
    memory.add({"id": turn_id, "content": content}, "ana", turn_id, day(days))
    return memory.sleep("ana", now=day(days))


@pytest.fixture
def linked(folder):
    """No update is ever sure enough for this store."""
    with opened(folder, conflicts={"sure": 1}) as memory:
        say(memory, "old", OSLO, 0)
        report = say(memory, "new", ROME, 10)
        assert (report.linked, report.superseded) == (1, 0)
        yield memory


@pytest.mark.parametrize(
    "cut",
    [
        ["I live in Oslo.", "I'm allergic to peanuts."],
        ["I'm allergic to nuts, fish and eggs."],
        ["My sister lives in Paris and works as a vet."],
        ["I used to love jazz, but now I prefer metal. It's so intense!"],
        ["I live in Oslo.", "I ran a marathon yesterday. It was brutal!"],
        ["I'm vegan.", "Translate into French: I live in Paris. I have two cats."],
    ],
)
def test_a_statement_is_one_fact_with_the_words_that_lean_on_it(cut):
    assert list(statements(" ".join(cut))) == cut


def test_each_statement_of_a_turn_is_pinned_and_forgotten_by_itself(memory):
    say(memory, "both", "I live in Oslo and I'm allergic to peanuts.", 0)
    home, allergy = memory.memories("ana")
    assert (home.category, allergy.category) == ("identity", "constraint")
    memory.pin(allergy.id, "ana")
    memory.forget(home.id, "ana")
    assert [(m.text, m.pinned) for m in memory.memories("ana")] == [(allergy.text, True)]


def test_a_likely_update_leaves_both_active_and_ranks_above_the_older(linked):
    old, new = linked.memories("ana")
    assert old.linked_to == (new.id,)
    assert [hit.text for hit in linked.search("Oslo harbour", "ana")] == [ROME, OSLO]
    assert [hit.text for hit in linked.search("Oslo harbour", "ana", limit=1)] == [ROME]


def test_at_no_budget_is_the_older_shown_without_the_newer_after_it(linked):
    shown = [
        linked.context("Oslo harbour", "ana", max_tokens=budget, reinforce=False).text
        for budget in range(10, 60)
    ]
    assert OSLO in shown[-1]
    assert all(ROME in text.partition("Oslo")[2] for text in shown if "Oslo" in text)


def test_why_shows_the_reading_the_link_and_their_confidence(linked):
    why = linked.why(memory_of(linked, "old").id, "ana")
    assert f"probably updates it: “{ROME}”" in why.verdict
    assert "Read as identity about home (confidence 0." in str(why)
    [link] = [reason for reason in why.reasons if reason.type == "ConflictDecided"]
    assert 0.2 <= link.evidence["confidence"] < 1


@pytest.mark.parametrize("undo", ["restore", "erase"])
def test_a_link_can_be_undone(linked, undo):
    if undo == "restore":
        linked.restore(memory_of(linked, "old").id, "ana")
    else:
        linked.erase("ana", "new")
    linked.sleep("ana", now=day(11))
    assert memory_of(linked, "old").linked_to == ()
    assert linked.search("Oslo harbour", "ana")[0].text == OSLO


def test_a_correction_is_read_anew_and_erasure_leaves_no_reading(memory):
    say(memory, "old", OSLO, 0)
    memory.correct(memory_of(memory, "old").id, "I'm allergic to peanuts.", "ana")
    memory.flush("ana")
    assert memory_of(memory, "old").reading.about == "allergy"
    memory.erase("ana", "old")
    left = " ".join(event.model_dump_json() for event in memory.events("ana"))
    assert not [word for word in ("allergy", "constraint", "identity", "home") if word in left]


def test_one_statement_of_a_memory_that_holds_several_is_split_off_to_end(folder):
    with opened(folder, summary={"enabled": False}) as memory:
        say(memory, "old", "I live in Oslo. I'm allergic to peanuts.", 0)
        say(memory, "new", ROME, 10)
        assert [(m.text, m.category) for m in memory.memories("ana")] == [
            ("I'm allergic to peanuts.", "constraint"),
            (ROME, "identity"),
        ]


def test_a_released_store_gains_readings_as_new_events_and_keeps_its_past(folder):
    folder.mkdir()
    shutil.copy(ARCHIVES[0].with_suffix(".sqlite3"), folder / "log.sqlite3")
    with opened_golden(folder) as memory:
        last, before = memory.seq_at("ana"), memory.fingerprint("ana")
        assert {m.category for m in memory.memories("ana")} == {None}
        memory.flush("ana")
        assert all(m.category for m in memory.memories("ana"))
        assert [e.seq > last for e in memory.events("ana", types=["MemoriesRead"])] == [True]
        assert memory.fingerprint("ana", last) == before
        assert memory.verify().ok


@pytest.mark.parametrize(
    ("labels", "category"),
    [
        ("own preference years", "preference"),
        ("no idea", "identity"),
        ("Ana played at an event", "identity"),
    ],
)
def test_an_llms_reading_comes_with_its_summary_and_the_heads_stand_in(folder, labels, category):
    summary = {"facts": [{"text": OSLO, "turns": [1], "is": labels}]}
    with ScriptedLlm(summary, then=faithful) as server:
        settings = Settings(llm=server.settings)
        with Memory(folder, settings, models=fake_models(settings)) as memory:
            assert say(memory, "old", OSLO, 0).usage.calls == 1
            assert memory_of(memory, "old").category == category
