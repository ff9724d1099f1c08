"""Dates, repeats, returning values and corrections, through the whole store."""

import json
from datetime import UTC, datetime

import pytest

from memreel.errors import InvalidInput
from memreel.log.protocol import Entry
from memreel.text.english.dates import with_dates
from tests.given import START, day
from tests.store.support import FACTS, memory_of, tell, texts


def test_a_sleep_far_in_the_future_is_refused_from_a_caller_and_from_the_inbox(memory):
    tell(memory)
    with pytest.raises(InvalidInput, match="now: is more than 7 days in the future"):
        memory.sleep("ana", now="2925-01-01")
    raw = {"command": "sleep", "user_id": "ana", "id": "c", "at": "2925-01-01T00:00:00Z"}
    memory._node.log.publish([Entry("ana", "c", json.dumps(raw).encode())])
    memory.flush("ana")
    assert len(memory.memories("ana")) == len(FACTS)
    assert memory.status().rejected_inputs == 1


def test_a_recall_far_in_the_future_counts_as_one_of_today(memory):
    tell(memory)
    memory.search("cello", "ana", now="2925-01-01")
    assert memory.recalls("ana")[0].asked_at <= datetime.now(UTC)


@pytest.mark.parametrize("sleeps_between", [False, True])
def test_what_happened_on_three_days_keeps_three_dates(memory, sleeps_between):
    for days in (0, 10, 20):
        memory.add("I had a migraine.", "ana", at=day(days))
        if sleeps_between or days == 20:
            memory.sleep("ana", now=day(days))
    text = memory.context("migraine", "ana").text
    assert all(f"[{n} March 2025]" in text for n in (3, 13, 23))


@pytest.mark.parametrize(
    "homes", ["Oslo Rome Oslo", "Oslo Oslo Rome Oslo Oslo", "Oslo Rome Oslo Rome Oslo"]
)
def test_valid_at_is_right_when_a_value_returns(memory, homes):
    years = dict(enumerate(homes.split(), 2018))
    memory.add(
        [{"content": f"I live in {c}.", "at": f"{y}-01-01"} for y, c in years.items()], "ana"
    )
    memory.sleep("ana", now=f"{max(years)}-01-02")
    for year, city in years.items():
        then = f"{year}-06-01"
        found = memory.search("Where do I live?", "ana", valid_at=then, deep=True, reinforce=False)
        assert {hit.text for hit in found} == {f"I live in {city}."}


def test_a_deep_search_puts_a_correction_first_and_marks_the_old_words(memory):
    tell(memory)
    memory.correct(memory_of(memory, "sister").id, "My sister Marta teaches physics.", "ana")
    found = memory.context("Who teaches chemistry in Braga?", "ana", deep=True)
    assert found.hits[0].text == "My sister Marta teaches physics."
    assert [bool(h.valid_until) for h in found.hits if h.text == FACTS["sister"]] == [True]
    assert f"): {FACTS['sister']}" in found.text
    assert "chemistry" not in texts(memory.search("chemistry", "ana"))


@pytest.mark.parametrize(
    "said",
    [
        'My favourite song is "Yesterday".',
        "I read USA Today.",
        "we sang “tomorrow” from Annie",
        "I love 'Yesterday' and *Tonight*.",
        "I watch the Today show and Last Week Tonight.",
        "Tomorrow Never Dies is my favourite film.",
        "The Day After Tomorrow scared me.",
    ],
)
def test_a_title_is_no_date(said):
    assert with_dates(said, START) == said


@pytest.mark.parametrize(
    "said",
    [
        "Yesterday Anna called.",
        "Good news! Yesterday I signed.",
        "I MOVED YESTERDAY",
        "I'm glad I went yesterday, it's Bo's favourite.",
        'I saw "Annie" yesterday and "Cats" before.',
    ],
)
def test_a_date_beside_capitals_or_quotes_is_still_one(said):
    assert "(2025-03-02)" in with_dates(said, START)
