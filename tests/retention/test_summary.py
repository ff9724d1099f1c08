"""The extractive summariser and decay together, as a user of `Memory` meets them."""

import pytest

from memreel.text.english.salience import salience
from tests.given import START, day
from tests.store.support import opened, texts

ALLERGY, BUS = "I'm allergic to peanuts.", "Ugh, the bus is late again."


def formed(memory, *messages, at=START):
    memory.add(list(messages), "ana", at=at)
    memory.flush("ana")
    return memory.memories("ana")


def test_a_relative_date_is_resolved_against_when_it_was_said(memory):
    formed(memory, "I ran a marathon yesterday.", at="2023-05-24T18:00")
    assert "2023-05-23" in memory.context("When did I run a marathon?", "ana").text


def test_an_answer_keeps_the_question_that_gives_it_meaning(memory):
    asked = {"id": "q", "role": "assistant", "content": "Are you still taking warfarin?"}
    found = formed(memory, asked, {"id": "a", "content": "Yes, since March."})
    [answer] = [m for m in found if m.role == "user"]
    assert answer.text == "When asked “Are you still taking warfarin?”: Yes, since March."
    assert answer.turn_ids == ("a", "q")


def test_filler_is_dropped_and_the_rest_stays_in_whole_sentences(memory):
    found = formed(
        memory, "Hi!", "Thanks so much! I never drink coffee after noon. Good night!", "ok"
    )
    assert [m.text for m in found] == ["I never drink coffee after noon."]


def test_what_the_assistant_said_is_found_but_is_not_put_in_the_users_mouth(memory):
    formed(memory, {"role": "assistant", "content": "I recommend the night train to Vienna."})
    assert "assistant: I recommend the night train" in memory.context("train", "ana").text
    assert not memory.search("train", "ana", role="user")


def test_a_long_reply_is_cut_into_passages_and_its_code_stays_whole(memory):
    code = "```python\nfor row in rows:\n    print(row.total)\n```"
    steps = " ".join(f"Step {n} polishes the brass fitting number {n}." for n in range(40))
    found = formed(memory, {"role": "assistant", "content": f"{steps}\n{code}"})
    assert len(found) > 2
    assert all(f"Step {n} " in texts(found) for n in range(40))
    assert any(code in m.text for m in found)


@pytest.mark.parametrize(
    ("lasting", "passing"),
    [
        ("I'm deaf.", "It's so hot today."),
        ("My daughter is called Ines.", "That sounds great, you should try it."),
        ("Please always answer in French.", "What a day."),
    ],
)
def test_what_people_state_about_themselves_outranks_small_talk(lasting, passing):
    assert salience(lasting) >= 0.5 > 0.25 > salience(passing)


@pytest.mark.parametrize("preset", ["default", "lean"])
def test_after_a_year_of_silence_the_allergy_is_found_and_the_bus_only_deep(folder, preset):
    with opened(folder, preset=preset) as memory:
        formed(memory, ALLERGY, BUS)
        memory.sleep("ana", now=day(365))
        assert [m.text for m in memory.memories("ana")] == [ALLERGY]
        assert [m.text for m in memory.memories("ana", "faded")] == [BUS]
        assert BUS not in texts(memory.search("bus", "ana", now=day(365)))
        assert memory.search("bus", "ana", now=day(365), deep=True)[0].text == BUS


def test_the_papers_constants_forget_the_allergy_too(folder):
    with opened(folder, preset="paper") as memory:
        formed(memory, ALLERGY, BUS)
        memory.sleep("ana", now=day(365))
        assert not memory.memories("ana")


def test_a_two_year_old_history_is_not_wiped_by_its_first_sleep(memory):
    facts = [ALLERGY, "My sister Marta teaches chemistry in Braga.", "I work as a vet."]
    memory.add([*facts, BUS], "ana", at=day(-730))
    memory.sleep("ana", now=START)
    assert [m.text for m in memory.memories("ana")] == facts


def test_a_context_fed_back_fifty_times_does_not_grow_the_working_set(memory):
    before = [m.text for m in formed(memory, ALLERGY, "I play the cello.")]
    for n in range(50):
        memory.add(memory.context("allergy cello", "ana", now=day(n)).text, "ana", at=day(n))
        memory.sleep("ana", now=day(n))
    assert [m.text for m in memory.memories("ana")] == before
