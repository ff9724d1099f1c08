import signal

import pytest

import memreel
from memreel.errors import NotFound
from tests.store.support import FACTS, files_holding, memory_of, opened, output_of, tell, texts

MARKER = "Zanzibarquux"
SECRET = f"My bank password hint is {MARKER}."


def tell_the_secret(memory):
    tell(memory, **FACTS, secret=SECRET)
    memory.search(f"what about {MARKER}?", "ana")
    memory.sql("select 1")  # so that the tables hold it too


def test_an_erased_turn_is_nowhere_and_its_neighbours_survive(memory, folder, tmp_path):
    tell_the_secret(memory)
    assert {"memreel.duckdb"} < set(files_holding(folder, MARKER))
    before = memory.seq_at("ana")

    assert memory.erase("ana", "secret").turns == 1

    assert files_holding(folder, MARKER) == []
    assert {m.turn_ids for m in memory.memories("ana")} == {(key,) for key in FACTS}
    for seq in range(before + 1):
        assert MARKER not in repr(memory.search("password hint", "ana", as_of=seq, deep=True))
    memory.rewind("ana", before)
    assert MARKER not in repr([*memory.events("ana"), memory.memories("ana", "all")])
    assert memory.recalls("ana") == []
    memreel.copy(folder, tmp_path / "after" / "archive.jsonl")
    assert files_holding(tmp_path, MARKER) == []
    assert memory.verify().ok


def test_an_erased_turn_does_not_come_back_by_redelivery(memory):
    tell_the_secret(memory)
    memory.erase("ana", "secret")
    assert memory.add({"id": "secret", "content": SECRET}, "ana") == []
    assert memory.erase("ana", "secret").turns == 0
    assert MARKER not in repr([*memory.events("ana")])


def test_a_turn_that_a_rewind_took_back_can_still_be_erased(memory, folder):
    tell_the_secret(memory)
    memory.rewind("ana", 1)
    memory.erase("ana", "secret")
    assert files_holding(folder, MARKER) == []


def test_erasing_one_copy_of_a_repeated_statement_leaves_the_other(memory):
    tell(memory, first=FACTS["cello"])
    tell(memory, at="2025-03-05T12:00:00", second=FACTS["cello"])
    memory.erase("ana", "second")
    assert [(m.turn_ids, m.text) for m in memory.memories("ana")] == [(("first",), FACTS["cello"])]


def test_a_correction_goes_with_the_turn_that_it_corrected(memory, folder):
    tell(memory)
    memory.correct(memory_of(memory, "cello").id, SECRET, "ana")
    memory.erase("ana", "cello")
    assert files_holding(folder, MARKER) == []


def test_an_erased_user_leaves_others_untouched_and_can_start_again(memory, folder):
    tell(memory, "bo")
    tell_the_secret(memory)
    untouched = memory.fingerprint("bo")

    assert memory.erase("ana").turns == len(FACTS) + 1

    assert memory.users() == ["bo"]
    tell(memory, bees="I keep bees on the roof.")
    assert texts(memory.memories("ana", "all")) == "I keep bees on the roof."
    assert (memory.users(), memory.fingerprint("bo")) == (["ana", "bo"], untouched)
    assert files_holding(folder, MARKER) == []
    assert memory.verify().ok


def test_a_second_program_loses_it_at_once(memory, folder):
    tell_the_secret(memory)
    with opened(folder) as other:
        assert MARKER in texts(other.search("password", "ana", reinforce=False))
        other.erase("ana", "secret")
        assert MARKER not in texts(other.search("password", "ana", deep=True))
    assert MARKER not in texts(memory.search("password", "ana", deep=True))
    assert files_holding(folder, MARKER) == []


@pytest.mark.slow
@pytest.mark.parametrize("dying", ["Catalog._copy_without", "Catalog._discard", "Journal.scrubbed"])
def test_a_crash_in_the_middle_of_an_erasure_is_finished_on_reopening(folder, dying):
    with opened(folder) as memory:
        tell_the_secret(memory)
    code = f"""
        from memreel.runtime.catalog import Catalog
        from memreel.log.journal import Journal
        {dying} = lambda *_, **__: os.kill(os.getpid(), 9)
        opened(folder).erase("ana", "secret")
    """
    output_of(folder, code, status=-signal.SIGKILL)
    assert files_holding(folder, MARKER)
    with opened(folder) as memory:
        assert files_holding(folder, MARKER) == []
        assert memory.verify().ok


def test_erasing_an_unknown_turn_erases_nothing(memory):
    tell_the_secret(memory)
    with pytest.raises(NotFound, match="no turn 'secrte'; the turns are secret"):
        memory.erase("ana", "secrte")
    assert len(memory.recalls("ana")) == 1
