"""What format 2 leaves out of the log, and that nothing is lost by it."""

import json
import random

import numpy as np
import pytest
import zstandard

import memreel
from memreel.errors import DamagedLog
from memreel.events import codec
from memreel.events.vectors import pack, unpack
from memreel.log.blocks import BLOCK_EVENTS
from memreel.projections import fingerprint, stream
from tests.golden.test_golden import ARCHIVES
from tests.logs import Chain
from tests.store.support import FACTS, opened, tamper, tell


def chat(memory):
    for day in range(1, 4):
        at = f"2025-03-{10 * day}T12:00:00"
        tell(memory, at=at, **{f"{key}{day}": text for key, text in FACTS.items()})
        memory.context("sister", "ana", now=at)


def logged(folder, tmp_path, kind):
    memreel.copy(folder, backup := tmp_path / "backup.jsonl")
    lines = map(json.loads, backup.read_bytes().splitlines())
    return [line["data"] for line in lines if line.get("type") == kind]


def test_a_vector_is_logged_once_and_a_curve_by_what_changed(memory, folder, tmp_path):
    chat(memory)
    memory.seq_at("ana")
    assert {data["vector"][:5] for data in logged(folder, tmp_path, "TurnEmbedded")} == {"int8:"}
    for kind in ("MemoryFormed", "MemoriesMerged"):
        assert {data["vector"] for data in logged(folder, tmp_path, kind)} == {""}
    for kind, short in (("MemoriesReinforced", "strengths"), ("DecayTicked", "changes")):
        found = logged(folder, tmp_path, kind)
        assert any(data[short] for data in found)
        assert not any(data["anchors"] for data in found)
    ticks = logged(folder, tmp_path, "DecayTicked")
    assert not any("strength" in change for tick in ticks for change in tick["changes"].values())


def test_readers_get_each_event_as_it_was_decided(memory, monkeypatch):
    decided, abridged = [], stream.abridged
    monkeypatch.setattr(stream, "abridged", lambda s, d: decided.append(d.data) or abridged(s, d))
    chat(memory)
    memory.rewind("ana", memory.seq_at("ana") // 2)
    chat(memory)
    assert [event.data for event in memory.events("ana")] == decided
    assert [step.event.data for step in memory.replay("ana")] == decided
    late = [data for data in decided[30:] if type(data).__name__ == "MemoriesReinforced"]
    assert [e.data for e in memory.events("ana", 31, types=["MemoriesReinforced"])] == late


def test_packing_a_vector_hardly_turns_it_and_packing_it_again_not_at_all():
    for row in np.random.default_rng(0).normal(size=(200, 384)):
        packed = pack(row / np.linalg.norm(row))
        assert unpack(packed) @ row / np.linalg.norm(row) > 0.9995
        assert pack(unpack(packed)) == packed


def test_a_version_1_conflict_is_upcast_to_content_and_reads_the_same_each_time():
    lines = ARCHIVES[0].read_bytes().splitlines()
    record = codec.record_of(next(line for line in lines if b'"ConflictDecided"' in line))
    event = codec.decode(record)
    assert (event.version, event.data.version, event.data.salt) == (1, 2, "")
    assert codec.decode(record) == event


def test_a_new_column_changes_a_fingerprint_only_where_it_is_not_the_default(memory, monkeypatch):
    tell(memory)
    before, rows = memory.fingerprint("ana"), fingerprint.rows_since

    def with_mood(mood):
        monkeypatch.setattr(
            fingerprint, "rows_since", lambda s: ((t, {"mood": mood} | r) for t, r in rows(s))
        )
        return memory.fingerprint("ana")

    assert with_mood(None) == before != with_mood("glad")


@pytest.fixture
def packed(memory):
    chain, rng = Chain("ana"), random.Random(0)
    for n in range(3 * BLOCK_EVENTS + 5):
        chain.turn("".join(rng.choices('ab\t\n"\\é猫', k=n)))
    memory._node.log.load(chain.records)
    return chain


def test_blocks_give_back_the_very_bytes(memory, folder, packed):
    journal = memory._node.log.journal
    assert tamper(folder, "select count(*) from events") == [(5,)]
    for after in (0, 1, BLOCK_EVENTS - 1, BLOCK_EVENTS, 3 * BLOCK_EVENTS + 2):
        assert list(journal.read("ana", after)) == packed.records[after:]
    assert journal.get("ana", [70, 0, 3, 999]) == [packed.records[69], packed.records[2]]


def test_an_erasure_reaches_into_blocks(memory, packed):
    journal, seqs = memory._node.log.journal, (1, 2, 64, 65, 100, 195)
    journal.append([erasure := packed.erasure(*seqs)])
    expected = [codec.blanked(r) if r.seq in seqs else r for r in packed.records]
    assert list(journal.read("ana")) == expected
    journal.append([packed.turn() for _ in range(BLOCK_EVENTS)])
    assert [journal.last_erasure("ana", seq) for seq in (0, erasure.seq)] == [erasure.seq, 0]
    assert memory.verify().ok


def test_an_event_that_a_block_holds_cannot_be_appended_again(memory, packed):
    with pytest.raises(DamagedLog, match="event 7 of user 'ana' is already"):
        memory._node.log.journal.append([packed.records[6]])


def test_a_fold_finds_an_event_that_was_changed_inside_a_sound_block(memory, folder, packed):
    [(body,)] = tamper(folder, "select body from blocks where first = 65")
    lines = zstandard.decompress(body).split(b"\n")
    lines[9] = lines[9].replace(b'"content":"', b'"content":"not ')
    tamper(
        folder, "update blocks set body = ? where first = 65", zstandard.compress(b"\n".join(lines))
    )
    with pytest.raises(DamagedLog, match="event 128 of user 'ana' does not match its hash"):
        memory.rebuild()


def test_verify_names_a_block_with_any_byte_changed(memory, folder, packed):
    [(body,)] = tamper(folder, "select body from blocks where first = 65")
    for place in random.Random(0).sample(range(6, len(body)), 5):
        changed = body[:place] + bytes([body[place] ^ 16]) + body[place + 1 :]
        tamper(folder, "update blocks set body = ? where first = 65", changed)
        with opened(folder) as reopened:
            assert reopened.verify().problems[0].startswith("event 65 of user 'ana' is in a block")
