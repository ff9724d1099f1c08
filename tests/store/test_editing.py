import pytest

from memreel.errors import CommandFailed, InvalidInput, NotFound, UnknownUser
from tests.store.support import FACTS, memory_of, tell, texts


def test_a_correction_keeps_sources_and_metadata_and_filters_still_match(memory):
    memory.add({"id": "t1", "content": FACTS["peanuts"]}, "ana", "s1", metadata={"ward": 4})
    memory.flush()
    corrected = memory.correct(memory_of(memory, "t1").id, "I am allergic to cashews.", "ana")
    assert (corrected.turn_ids, corrected.metadata) == (("t1",), {"ward": 4})
    hits = memory.search("allergic", "ana", session_id="s1", metadata={"ward": 4})
    assert [(hit.id, hit.text) for hit in hits] == [(corrected.id, "I am allergic to cashews.")]


def test_what_is_forgotten_is_never_returned_until_it_is_restored(memory):
    tell(memory)
    peanuts = memory_of(memory, "peanuts").id
    assert memory.forget(peanuts, "ana") == [peanuts]
    assert "peanuts" not in repr(memory.search("allergic to peanuts", "ana", deep=True))
    assert [m.id for m in memory.memories("ana", "forgotten")] == [peanuts]
    with pytest.raises(CommandFailed, match="restore it first"):
        memory.pin(peanuts, "ana")
    assert memory.restore(peanuts, "ana").status == "active"
    assert memory.search("peanuts", "ana")[0].id == peanuts


def test_a_turn_forgotten_before_it_is_summarised_makes_no_memory(memory):
    [turn_id] = memory.add(FACTS["peanuts"], "ana")
    memory.forget(turn_id, "ana")
    memory.sleep("ana")
    assert memory.memories("ana", "all") == memory.search("peanuts", "ana", deep=True) == []


def test_forgetting_a_repeated_statement_forgets_every_copy(memory):
    tell(memory, first=FACTS["peanuts"])
    tell(memory, at="2025-03-05T12:00:00", second=FACTS["peanuts"])
    memory.forget("first", "ana")
    assert "peanuts" not in texts(memory.search("peanuts", "ana", deep=True))


def test_a_pinned_memory_outlasts_years_and_fades_once_unpinned(memory):
    tell(memory, at="2010-03-03T12:00:00", bus="Ugh, the bus is late again.")
    bus = memory_of(memory, "bus").id
    assert memory.pin(bus, "ana").pinned
    memory.sleep("ana", now="2015-01-01")
    assert memory_of(memory, "bus").status == "active"
    memory.pin(bus, "ana", pinned=False)
    memory.sleep("ana", now="2020-01-01")
    assert memory_of(memory, "bus").status == "faded"


def test_an_edit_of_nothing_says_what_exists(memory):
    tell(memory)
    with pytest.raises(NotFound, match=f"no memory 'm1'.*{memory_of(memory, 'cello').id}"):
        memory.pin("m1", "ana")
    with pytest.raises(UnknownUser, match="the users are ana"):
        memory.forget("m1", "anna")
    with pytest.raises(InvalidInput, match="is a turn"):
        memory.pin("cello", "ana")
    with pytest.raises(InvalidInput, match="text"):
        memory.correct(memory_of(memory, "cello").id, "  ", "ana")


def test_a_rewind_gives_the_earlier_state_and_can_be_undone(memory):
    tell(memory)
    then, earlier = memory.seq_at("ana"), memory.fingerprint("ana")
    tell(memory, at="2025-03-05T12:00:00", bees="I keep bees on the roof.")
    later = memory.fingerprint("ana")

    planned = memory.rewind("ana", then, dry_run=True)
    assert [(c.kind, c.text) for c in planned.memories] == [("removed", "I keep bees on the roof.")]
    assert memory.fingerprint("ana") == later

    assert memory.rewind("ana", then) == planned
    assert memory.fingerprint("ana") == earlier != later
    assert "bees" not in texts(memory.search("bees", "ana", deep=True, reinforce=False))
    assert memory.sql("select id from turns where id = 'bees'") == []

    memory.rewind("ana", planned.before)
    assert memory.fingerprint("ana") == later
    assert memory.verify().ok


def test_a_rewind_into_the_middle_of_forming_waits_for_new_input_and_then_resumes(memory):
    tell(memory)
    memory.rewind("ana", len(FACTS))
    assert memory.memories("ana") == []
    assert memory.flush().formed == len(FACTS)
