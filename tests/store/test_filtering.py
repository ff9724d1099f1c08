"""Filters through the whole store: a hit holds only words of turns that match."""

import random
import re
from datetime import timedelta

import pytest

from memreel.errors import InvalidInput
from tests.given import day

GARDEN = "In my garden by the old stone wall I am growing rows of {}."
QUESTION = "Do you keep a {} in the shed?"


def test_a_fusion_across_projects_shows_each_project_its_own_words(memory):
    for crop, project in zip(("beans", "leeks", "kale", "peas"), "abaa", strict=True):
        memory.add(GARDEN.format(crop), "ana", at=day(0), metadata={"project": project})
    assert memory.sleep("ana", now=day(0)).fused == 4
    [hit] = memory.search("garden", "ana", metadata={"project": "b"})
    assert (hit.text, hit.metadata) == (GARDEN.format("leeks"), {"project": "b"})
    assert "leeks" not in memory.context("garden", "ana", metadata={"project": "a"}).text


def test_an_answer_is_shown_without_a_question_that_does_not_match(memory):
    memory.add({"role": "assistant", "content": QUESTION.format("rifle")}, "ana", at=day(0))
    memory.add("Yes, since March.", "ana", at=day(0), metadata={"project": "b"})
    memory.sleep("ana", now=day(0))
    assert "rifle" in memory.search("March", "ana")[0].text
    found = memory.search("March", "ana", metadata={"project": "b"})
    assert [hit.text for hit in found] == ["Yes, since March."]


@pytest.mark.parametrize("seed", range(5))
def test_whatever_was_fused_split_or_quoted_no_word_crosses_a_filter(memory, seed):
    rng, turns = random.Random(seed), {}

    def say(role, saying, at):
        mark = f"mark{chr(97 + len(turns) // 26)}{chr(97 + len(turns) % 26)}x"
        turn = {"role": role, "at": at, "session_id": rng.choice("aaab")}
        turns[mark] = turn | {"metadata": {"rank": rng.randrange(3)}}
        memory.add(turns[mark] | {"content": saying.format(mark)}, "ana")

    for n in range(24):
        at = day(n // 6) + timedelta(minutes=n)
        if (roll := rng.random()) < 0.3:
            say("assistant", QUESTION, at)
            say("user", "Yes, a {}.", at)
        else:
            home = f"I live in {rng.choice(['Oslo', 'Rome'])}. My dog is called {{}}."
            say("user", GARDEN if roll < 0.8 else home, at)
        if n % 6 == 5:
            memory.sleep("ana", now=at)
    assert any(m.sources for m in memory.memories("ana"))

    for filters, matches in [
        ({"metadata": {"rank": 1}}, lambda turn: turn["metadata"]["rank"] == 1),
        ({"metadata": {"rank": {"gte": 1}}}, lambda turn: turn["metadata"]["rank"] >= 1),
        ({"session_id": "b"}, lambda turn: turn["session_id"] == "b"),
        ({"role": "user"}, lambda turn: turn["role"] == "user"),
        ({"since": day(1), "until": day(3)}, lambda turn: day(1) <= turn["at"] < day(3)),
    ]:
        matching = {mark for mark, turn in turns.items() if matches(turn)}
        for deep in (False, True):
            hits = memory.search("garden", "ana", 1000, deep=deep, reinforce=False, **filters)
            shown = set(re.findall(r"mark\w\wx", repr(hits)))
            assert shown <= matching
            assert shown >= {mark for mark in matching if deep or turns[mark]["role"] == "user"}


@pytest.mark.parametrize(
    ("asked", "complaint"),
    [
        ({"gtee": 3}, "no operator 'gtee'; use one of eq, ne, gt"),
        ({"gte": 1, "below": 3}, "no operator 'below'"),
        ({"$near": 3}, "no operator 'near'"),
        ({"in": 3}, "in takes a list"),
        ({"gte": [3]}, "gte takes a number or a text"),
    ],
)
def test_an_unknown_or_misused_operator_is_refused(memory, asked, complaint):
    memory.add("I keep bees.", "ana", metadata={"rank": 3})
    with pytest.raises(InvalidInput, match=f"metadata: rank: .*{complaint}"):
        memory.search("bees", "ana", metadata={"rank": asked})


@pytest.mark.parametrize("value", [{"in": "Oslo", "out": "Rome"}, {"$ref": "#/a"}, {"gte": 3}])
def test_an_object_that_looks_like_operators_still_equals_itself(memory, value):
    memory.add("I keep bees.", "ana", metadata={"trip": value})
    assert memory.search("bees", "ana", metadata={"trip": value})


def test_a_logged_filter_that_is_now_refused_is_still_listed(memory):
    memory.add("I keep bees.", "ana")
    memory.flush()
    memory.search("bees", "ana", metadata={"rank": {"over": 3}})
    memory.add("I keep goats.", "ana", metadata={"rank": 4})
    assert [recall.now for recall in memory.recalls("ana")] == [()]


def test_a_correction_of_an_answer_or_of_duplicates_is_found_by_its_turns(memory):
    memory.add({"role": "assistant", "content": QUESTION.format("rifle")}, "ana", at=day(0))
    memory.add("Yes, since March.", "ana", at=day(0))
    for session in "ab":
        memory.add("I play the cello.", "ana", session, at=day(0))
    memory.sleep("ana", now=day(0))
    for old, new, filters in [
        ("March", "I keep a spade.", {"role": "user"}),
        ("cello", "I play the viola.", {"session_id": "a"}),
    ]:
        memory.correct(memory.search(old, "ana")[0].id, new, "ana")
        found = [hit.text for hit in memory.search(new, "ana", **filters)]
        assert found[0] == new
        assert old not in " ".join(found)


def test_no_part_stands_in_for_words_that_were_forgotten(memory):
    for session in "ab":
        memory.add("I live in Oslo. I work as a nurse.", "ana", session, at=day(0))
    memory.add("I live in Rome.", "ana", at=day(1))
    memory.sleep("ana", now=day(1))
    [oslo] = memory.memories("ana", "superseded")
    memory.forget(oslo.id, "ana")
    assert "Oslo" not in memory.context("Oslo", "ana", session_id="a").text
