"""Conflicts, with an NLI stand-in that, like real ones, calls any two facts a contradiction."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from memreel import Memory
from memreel.models.protocols import Inference
from tests.fakes import FakeNli, fake_models
from tests.given import day
from tests.store.support import memory_of, opened

THAI, NO_THAI = "I love Thai food.", "I can't stand Thai food anymore."

UPDATES = [
    (THAI, NO_THAI),
    ("I live in Oslo.", "I moved to Rome last month."),
    ("I work at Norvik.", "I started a new job at Halden."),
    ("I smoke a pack a day.", "I quit smoking."),
    ("My favourite colour is green.", "My favourite colour is blue now."),
    ("I have two kids.", "I have three kids now."),
]
BOTH_TRUE = [
    ("I'm allergic to nuts.", "I'm allergic to shellfish."),
    ("I love pizza.", "I love sushi."),
    ("I went to Paris in May.", "I went to Rome in June."),
    ("I live in Oslo.", "My brother lives in Rome."),
    ("I live in Oslo.", "I might move to Rome."),
    ("I like coffee.", "I don't like coffee at night."),
    ("I'm reading a fantasy novel.", "I haven't read them yet."),
    ("저는 서울에 살아요.", "저는 부산에 살아요."),
]


def say(memory, turn_id, content, days, **fields):
    memory.add({"id": turn_id, "content": content, **fields}, "ana", turn_id, day(days))
    return memory.sleep("ana", now=day(days))


def standing(memory):
    return {m.text.split(" (")[0]: m.status for m in memory.memories("ana", "all")}


def statuses(memory):
    return [memory_of(memory, turn_id).status for turn_id in ("old", "new")]


def decisions(memory):
    return [event.data for event in memory.events("ana", types=["ConflictDecided"])]


@pytest.mark.parametrize(("old", "new"), UPDATES)
def test_the_later_statement_supersedes_the_earlier(memory, old, new):
    say(memory, "old", old, 0)
    assert say(memory, "new", new, 10).superseded == 1
    older, newer = memory_of(memory, "old"), memory_of(memory, "new")
    assert (older.status, older.valid_until) == ("superseded", day(10))
    assert (older.superseded_by, newer.status) == (newer.id, "active")


@pytest.mark.parametrize(("old", "new"), BOTH_TRUE)
def test_what_can_be_true_together_stays(memory, old, new):
    say(memory, "old", old, 0)
    say(memory, "new", new, 10)
    assert statuses(memory) == ["active", "active"]


@pytest.mark.models
def test_the_real_models_bear_out_the_same_verdicts(folder):
    with Memory(folder, compression={"enabled": False}, segmentation={"enabled": False}) as memory:
        for user, pair in enumerate(UPDATES + BOTH_TRUE):
            for days, said in zip((0, 10), pair, strict=True):
                memory.add(said, str(user), at=day(days))
                memory.sleep(str(user), now=day(days))
            ended = [m.text for m in memory.memories(str(user), "superseded")]
            assert ended == ([pair[0]] if pair in UPDATES else [])


def test_history_is_still_found_below_its_successor_and_with_its_end(memory):
    say(memory, "old", THAI, 0)
    say(memory, "new", NO_THAI, 10)
    found = memory.context("Do I love Thai food?", "ana", now=day(11))
    assert [hit.text for hit in found.hits] == [NO_THAI, THAI]
    assert f"(until 13 March 2025): {THAI}" in found.text


def test_what_was_said_later_wins_whichever_arrives_first(memory):
    say(memory, "new", "I live in Rome.", 0)
    say(memory, "old", "I live in Oslo.", -700)
    assert statuses(memory) == ["superseded", "active"]


@pytest.mark.parametrize(
    ("first", "second"),
    [({"name": "Ana"}, {"name": "Ben"}), ({"role": "user"}, {"role": "assistant"})],
)
def test_speakers_are_never_confused(memory, first, second):
    say(memory, "old", "I live in Oslo.", 0, **first)
    say(memory, "new", "I live in Rome.", 10, **second)
    assert statuses(memory) == ["active", "active"]


def test_only_the_sentence_that_was_contradicted_ends(memory):
    say(memory, "old", "I live in Oslo. I'm allergic to peanuts.", 0)
    say(memory, "new", "I live in Rome.", 10)
    assert standing(memory) == {
        "I'm allergic to peanuts.": "active",
        "I live in Oslo.": "superseded",
        "I live in Rome.": "active",
    }


def test_the_nli_model_can_veto_a_rule(folder):
    with Memory(folder, models=fake_models(nli=FakeNli(Inference(0.02, 0.03, 0.95)))) as memory:
        say(memory, "old", THAI, 0)
        say(memory, "new", NO_THAI, 10)
        assert statuses(memory) == ["active", "active"]


def test_a_decision_that_was_undone_is_not_made_again(memory):
    say(memory, "old", THAI, 0)
    say(memory, "new", NO_THAI, 10)
    memory.restore(memory_of(memory, "old").id, "ana")
    say(memory, "again", NO_THAI, 20)
    assert memory_of(memory, "old").status == "active"
    assert memory_of(memory, "old").valid_until is None


def test_a_statement_from_sixteen_threads_is_one_memory_with_every_source(memory):
    with ThreadPoolExecutor(16) as pool:
        added = list(pool.map(lambda _: memory.add("I keep bees.", "ana", at=day(0)), range(16)))
    memory.sleep("ana", now=day(0))
    [one] = memory.memories("ana")
    assert one.text == "I keep bees."
    assert set(one.turn_ids) == {turn_id for [turn_id] in added}


@pytest.mark.parametrize(
    ("old", "new", "relation"),
    [
        ("I play the cello.", "I play the cello in an orchestra.", "subsumes"),
        ("I play the cello in an orchestra.", "I play the cello.", "subsumed"),
    ],
)
def test_a_statement_merges_into_one_that_says_all_of_it(memory, old, new, relation):
    say(memory, "old", old, 0)
    say(memory, "new", new, 10)
    [merged] = memory.memories("ana")
    assert merged.text == "I play the cello in an orchestra."
    assert set(merged.turn_ids) == {"old", "new"}
    assert [decision.relation for decision in decisions(memory)] == [relation]


def test_a_pinned_memory_stays_active_for_years_and_the_conflict_is_on_record(memory):
    say(memory, "old", THAI, -3650)
    memory.pin(memory_of(memory, "old").id, "ana")
    say(memory, "new", NO_THAI, -3640)
    memory.sleep("ana", now=day(0))
    assert memory_of(memory, "old").status == "active"
    [decision] = decisions(memory)
    assert (decision.relation, decision.superseded) == ("contradictory", False)


def test_switched_off_nothing_is_superseded(folder):
    with opened(folder, conflicts={"enabled": False}) as memory:
        say(memory, "old", THAI, 0)
        say(memory, "new", NO_THAI, 10)
        assert statuses(memory) == ["active", "active"]
