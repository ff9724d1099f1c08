"""Reading several streams at once, and scopes within one."""

import pytest

from memreel import Memory, Rights
from memreel.errors import Forbidden, InvalidInput, NotFound
from tests.fakes import fake_models
from tests.scripted_llm import FaithfulLlm
from tests.store.support import files_holding, texts

TEAM = "team:acme"
STANDUP = "The standup is in the Walrus room."


@pytest.fixture
def shared(memory):
    memory.add({"name": "Ben", "content": STANDUP, "id": "standup"}, TEAM, at="2025-03-03")
    memory.add("I take notes at the standup.", "ana", at="2025-03-04")
    memory.flush()
    return memory


def test_one_context_says_whose_each_line_is_and_who_said_it(shared):
    found = shared.context("Which room is the standup in?", "ana", also=[TEAM], min_relevance=0)

    assert [hit.user_id for hit in found.hits] == [TEAM, "ana"]
    assert f"Ben (in {TEAM}): {STANDUP}" in found.text
    assert "Walrus" not in shared.context("standup", "ana", min_relevance=0).text


def test_a_recall_strengthens_the_team_and_leaves_its_words_with_the_asker(shared):
    shared.search(f"{STANDUP} Quokka?", "ana", also=TEAM)

    [recall] = shared.recalls("ana")
    assert (TEAM, STANDUP) in [(hit.user_id, hit.text) for hit in recall.given]
    assert STANDUP in texts(recall.now)
    assert [*shared.events(TEAM)][-1].type == "MemoriesReinforced"
    assert "Quokka" not in repr([*shared.events(TEAM)])


def test_erasing_the_team_leaves_none_of_its_words_with_the_asker(shared, folder):
    shared.context("the standup room", "ana", also=[TEAM], min_relevance=0)
    assert "Walrus" in repr(shared.recalls("ana"))

    shared.erase(TEAM)

    assert "Walrus" not in repr(shared.recalls("ana"))
    assert files_holding(folder, "Walrus") == []


def test_why_get_and_as_of_reach_the_other_streams(shared):
    [theirs], before = shared.memories(TEAM), shared.seq_at("ana")
    then = [*shared.events("ana")][-1].recorded_at
    shared.add("The standup moved to the Puffin room.", TEAM)

    assert shared.why(theirs.id, "ana", also=[TEAM]).memory == theirs
    assert shared.get("standup", "ana", also=[TEAM]).text == STANDUP
    assert "Puffin" in texts(shared.search("room", "ana", also=[TEAM]))
    for point in (before, then):
        past = texts(shared.search("room", "ana", also=[TEAM], as_of=point))
        assert "Walrus" in past
        assert "Puffin" not in past
    with pytest.raises(NotFound):
        shared.why(theirs.id, "ana")


def test_a_silent_team_adds_nothing_and_is_not_made_by_asking(shared):
    for as_of in (None, shared.seq_at("ana")):
        found = shared.search("standup", "ana", also=["team:new", "ana"], as_of=as_of)
        assert [hit.user_id for hit in found] == ["ana"]
    assert shared.users() == ["ana", TEAM]


def test_a_new_members_recall_is_logged_and_an_erased_ones_is_not(shared):
    shared.erase("ana")
    for member in ("ana", "cy"):
        assert shared.search("standup", member, also=[TEAM])

    assert [len(shared.recalls(member)) for member in ("ana", "cy")] == [0, 1]


@pytest.mark.parametrize("also", [[""], [None], 7, [f"team:{n}" for n in range(17)]])
def test_a_bad_list_of_streams_is_refused(shared, also):
    with pytest.raises(InvalidInput, match="also"):
        shared.search("standup", "ana", also=also)


def test_a_scope_sees_itself_and_what_has_none(memory):
    for scope in ("kitchen", "garden", None):
        memory.add(f"The budget for {scope} is large.", "ana", scope=scope)

    for settle in (lambda: None, memory.flush):
        settle()
        seen = texts(memory.search("budget", "ana", scope="kitchen", deep=True))
        assert [word in seen for word in ("kitchen", "None", "garden")] == [True, True, False]
        assert len(memory.search("budget", "ana")) == 3
    assert {m.scope for m in memory.memories("ana", scope="garden")} == {"garden", None}
    [hidden] = (m for m in memory.memories("ana") if m.scope == "garden")
    with pytest.raises(NotFound):
        memory.get(hidden.id, "ana", scope="kitchen")
    memory.pin(hidden.id, "ana")
    assert "garden" not in memory.profile("ana", scope="kitchen").text
    assert "garden" in memory.profile("ana", scope="garden").text


@pytest.mark.parametrize("llm", [None, FaithfulLlm()])
def test_nothing_ends_fuses_with_or_quotes_another_scope(folder, llm):
    said = [
        ("assistant", "Which city do you live in, Quokka?"),
        ("user", "Oslo."),
        ("user", "I live in Oslo."),
        ("user", "I live in Rome."),
        ("user", "I live in Rome."),
        *(
            ("user", f"I play the cello in an orchestra {when}.")
            for when in ("often", "now", "too")
        ),
    ]

    def after_sleep(user, scopes):
        for minute, ((role, text), scope) in enumerate(zip(said, scopes, strict=True)):
            at = f"2025-03-03T12:{minute:02}"
            memory.add({"role": role, "content": text}, user, "one", at, scope=scope)
        report = memory.sleep(user, now="2025-03-04")
        return report.superseded + report.linked + report.merged + report.fused

    with Memory(folder, models=fake_models(llm=llm)) as memory:
        assert after_sleep("together", ["a"] * len(said))
        assert not after_sleep("apart", [None, *"abcdefg"])
        assert {len(m.turn_ids) for m in memory.memories("apart", "all")} == {1}
        turns = {e.seq: e.data.scope for e in memory.events("apart", types=["TurnRecorded"])}
        for event in memory.events("apart", types=["MemoryFormed", "TopicNamed"]):
            assert len({turns[seq] for seq in event.causes}) == 1


def test_a_message_cannot_leave_the_scope_of_its_call(memory):
    with pytest.raises(InvalidInput, match="scope"):
        memory.add({"content": "Hi", "scope": "garden"}, "ana", scope="kitchen")
    with pytest.raises(InvalidInput, match="scope"):
        memory.add("Hi", "ana", scope="")


def test_a_writer_of_one_scope_changes_nothing_that_all_can_see(memory):
    [common] = memory.add("The house has a red door.", "ana")
    cook = memory.within(Rights(write=[{"user_id": "ana", "scopes": ["kitchen"]}]))

    assert cook.get(cook.add("The oven is new.", "ana")[0], "ana").scope == "kitchen"
    for attempt in (
        lambda: cook.add("Hi", "ana", scope="garden"),
        lambda: cook.forget(common, "ana"),
        lambda: cook.erase("ana"),
        lambda: cook.erase("ana", mentioning="door"),
        lambda: cook.rewind("ana", 1),
        lambda: cook.sleep("ana", now="2026-01-01"),
        cook.status,
        cook.rebuild,
    ):
        with pytest.raises(Forbidden):
            attempt()
    assert cook.erase("ana", scope="kitchen").turns == 1
    assert texts(memory.search("door oven", "ana")) == "The house has a red door."


@pytest.mark.models
def test_a_member_updates_common_affairs_and_never_another_member(folder):
    affairs = {
        "The team standup is at 9am every day.": "The team standup has moved to 10am.",
        "We use Postgres as our database.": "We switched our database to MySQL.",
        "Project Falcon uses React.": "Project Falcon no longer uses React.",
    }
    personal = {
        "I live in Oslo.": "I moved to Rome.",
        "My laptop is a ThinkPad.": "My laptop is a MacBook now.",
        "Birthday is on 3 May.": "Birthday is on 9 June, actually.",
        "Working from home on Fridays.": "Not working from home on Fridays any more.",
    }
    with Memory(folder, preset="lean") as memory:
        for stream in (TEAM, "diary"):
            for name, day, said in (("Ana", 3, dict.keys), ("Ben", 9, dict.values)):
                for text in said(affairs | personal):
                    memory.add({"name": name, "content": text}, stream, text, f"2025-03-0{day}")
        memory.sleep(now="2025-03-10")

        def outdated(stream):
            return {m.text for m in memory.memories(stream, "all") if m.valid_until or m.linked_to}

        assert outdated(TEAM) == set(affairs)
        assert not outdated("diary")


@pytest.mark.models
def test_what_another_member_says_of_themselves_is_not_taken_for_the_askers(folder):
    own, for_all = "Always answer me in German.", "Never use emojis in your answers."
    with Memory(folder, preset="lean") as memory:
        for text in (own, for_all, "I'm allergic to peanuts."):
            memory.add({"name": "Ben", "content": text}, TEAM, text)
        memory.add("I am allergic to shellfish.", "ana")
        memory.flush()

        assert texts(memory.profile("cy", also=[TEAM]).hits) == for_all
        assert own in memory.profile("ben", also=[TEAM]).text
        assert "shellfish" in memory.search("What am I allergic to?", "ana", also=[TEAM])[0].text
