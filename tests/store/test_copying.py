import pytest

import memreel
from memreel.errors import DamagedLog, InvalidInput, NotFound
from tests.fakes import FakeEmbedder, fake_models
from tests.store.support import FACTS, files_holding, memory_of, opened, tell, texts

BEES = "I keep bees on the roof."


def fingerprints(folder):
    with opened(folder) as memory:
        assert memory.verify().ok
        return {user: memory.fingerprint(user) for user in memory.users()}


def test_a_store_goes_through_an_archive_unchanged(memory, folder, tmp_path):
    tell(memory)
    tell(memory, "李/2")
    memory.erase("ana", "sister")
    memory.add(BEES, "ana")
    copied = memreel.copy(folder, tmp_path / "backup.jsonl")
    assert memreel.copy(tmp_path / "backup.jsonl", tmp_path / "restored") == copied
    assert (copied.users, copied.left_in_inbox) == (2, 0)
    assert fingerprints(tmp_path / "restored") == fingerprints(folder)


@pytest.mark.parametrize("name", ["copy", "copy.jsonl"])
def test_copying_again_adds_what_is_new_and_carries_erasures(memory, folder, tmp_path, name):
    tell(memory)
    backups = tmp_path / "backups"
    memreel.copy(folder, backups / name)
    assert memreel.copy(folder, backups / name).events == 0
    assert files_holding(backups, "Marta")
    memory.erase("ana", "sister")
    assert memreel.copy(folder, backups / name).events > 0
    assert files_holding(backups, "Marta") == []


def test_a_destination_with_a_history_of_its_own_is_refused(memory, folder, tmp_path):
    tell(memory)
    with opened(tmp_path / "other") as other:
        tell(other, bees=BEES)
    before = fingerprints(tmp_path / "other")
    with pytest.raises(InvalidInput, match="events of user 'ana' that the source lacks"):
        memreel.copy(folder, tmp_path / "other")
    assert fingerprints(tmp_path / "other") == before


def test_a_file_of_turns_is_neither_read_as_an_archive_nor_written_over(memory, folder, tmp_path):
    (turns := tmp_path / "turns.jsonl").write_text('{"content": "mine"}\n')
    for source, destination in ((folder, turns), (turns, tmp_path / "new")):
        with pytest.raises(InvalidInput, match="not a memreel archive"):
            memreel.copy(source, destination)
    assert turns.read_text() == '{"content": "mine"}\n'
    with pytest.raises(NotFound, match="there is no store"):
        memreel.copy(tmp_path / "typo", tmp_path / "backup.jsonl")


@pytest.mark.parametrize("lost", [slice(-1, None), slice(-2, -1), slice(3, 4)])
def test_an_archive_that_lost_a_line_restores_nothing(memory, folder, tmp_path, lost):
    tell(memory)
    memreel.copy(folder, archive := tmp_path / "backup.jsonl")
    lines = archive.read_bytes().splitlines(keepends=True)
    del lines[lost]
    archive.write_bytes(b"".join(lines))
    with pytest.raises(DamagedLog):
        memreel.copy(archive, tmp_path / "restored")
    assert fingerprints(tmp_path / "restored") == {}


def test_reprocessing_under_the_same_settings_changes_no_memory(memory, tmp_path):
    tell(memory)
    memory.search("cello", "ana", now="2025-03-04")
    tell(memory, at="2025-09-01T12:00:00+09:00", bees="I bought bees yesterday.")
    [compared] = memory.reprocess(tmp_path / "again", models=fake_models())
    assert (compared.changes, compared.after.memories) == ((), compared.before.memories)
    assert fingerprints(tmp_path / "again") == {"ana": memory.fingerprint("ana")}


def test_reprocessing_changes_the_embedder_and_keeps_edits_and_erasures(memory, tmp_path):
    tell(memory, **FACTS, bees=BEES)
    memory.forget(memory_of(memory, "peanuts").id, "ana")
    memory.correct(memory_of(memory, "cello").id, "I play the viola.", "ana")
    memory.pin(memory_of(memory, "bees").id, "ana")
    memory.erase("ana", "sister")
    new = {"models": fake_models(embedder=FakeEmbedder("small", 64)), "embedding": {"model": "s"}}

    [compared] = memory.reprocess(tmp_path / "new", **new)

    assert compared.unmatched_edits == ()
    with memreel.Memory(tmp_path / "new", **new) as other:
        kept = {(m.text, m.pinned) for m in other.memories("ana")}
        assert kept == {("I play the viola.", False), (BEES, True)}
        assert "peanuts" not in texts(other.search("peanuts", "ana", deep=True))
        assert other.add({"id": "sister", "content": FACTS["sister"]}, "ana") == []
    assert files_holding(tmp_path / "new", "Marta") == []
    with pytest.raises(InvalidInput, match="already has user 'ana'"):
        memory.reprocess(tmp_path / "new", **new)


def test_reprocessing_shows_what_other_settings_would_have_kept(memory, tmp_path):
    tell(memory)
    memory.sleep("ana", now="2025-09-01")
    [compared] = memory.reprocess(tmp_path / "paper", models=fake_models(), preset="paper")
    faded = {c.text for c in compared.changes if c.fields["status"] == ("active", "faded")}
    assert FACTS["peanuts"] in faded
