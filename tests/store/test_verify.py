import random

import duckdb
import pytest

from memreel import Memory
from memreel.errors import DamagedLog, UpgradeNeeded
from memreel.events import codec
from memreel.events.base import Payload, utc_now
from memreel.events.envelope import Draft
from tests.store.support import opened, tamper, tell

BODY = "select cast(body as blob) from events where user_id = 'ana' and seq = ?"
REWRITE = "update events set body = cast(? as text) where user_id = 'ana' and seq = ?"


@pytest.fixture
def told(folder):
    with opened(folder) as memory:
        tell(memory)
        tell(memory, "bo")
    return folder


def problems(folder, **options):
    with opened(folder) as memory:
        verdict = memory.verify(**options)
    assert verdict.ok == (not verdict.problems)
    return " ".join(verdict.problems)


def test_changing_any_byte_of_a_record_breaks_its_link(memory):
    tell(memory)
    record = next(memory._node.log.journal.read("ana"))
    for place, byte in enumerate(record.body):
        body = record.body[:place] + bytes([byte ^ 1]) + record.body[place + 1 :]
        with pytest.raises(DamagedLog, match="event 1 of user 'ana'"):
            codec.follow(record._replace(body=body), seq=0, previous=codec.GENESIS)


def test_verify_names_whichever_event_had_a_byte_changed(told):
    chance = random.Random(1)
    with opened(told) as memory:
        for seq in range(1, memory.seq_at("ana") + 1):
            [(body,)] = tamper(told, BODY, seq)
            changed = bytearray(body)
            changed[chance.randrange(len(body))] ^= 1 << chance.randrange(8)
            tamper(told, REWRITE, bytes(changed), seq)
            [problem] = memory.verify().problems
            assert problem.startswith(f"event {seq} of user 'ana' ")
            tamper(told, REWRITE, body, seq)
        assert memory.verify().ok


@pytest.mark.parametrize("which", ["1", "5", "(select max(seq) from events)"])
def test_verify_names_a_missing_event(told, which):
    [(seq,)] = tamper(
        told, f"delete from events where user_id = 'ana' and seq = {which} returning seq"
    )
    assert problems(told).startswith(f"event {seq} of user 'ana' is missing")


def test_verify_rejects_a_blank_that_no_erasure_names(told):
    [(body,)] = tamper(told, BODY, 2)
    tamper(told, REWRITE, codec.blanked(codec.record_of(body)).body, 2)
    assert "event 2 of user 'ana' is blank, but no erasure names it" in problems(told)


def test_kept_heads_expose_a_log_that_was_written_anew(told, tmp_path):
    with opened(told) as memory:
        heads = memory.verify().heads
        tell(memory, bees="I keep bees.")
    assert problems(told, heads=heads) == ""
    with opened(tmp_path / "forged") as forged:
        tell(forged)
    assert "'ana' no longer has the kept head" in problems(tmp_path / "forged", heads=heads)


def test_verify_finds_edited_tables_and_a_rebuild_mends_them(told):
    with duckdb.connect(told / "projections" / "memreel.duckdb") as tables:
        tables.execute("update memories set text = 'edited' where user_id = 'bo'")
    assert problems(told).startswith("the tables of user 'bo' differ")
    with opened(told) as memory:
        memory.rebuild()
    assert problems(told) == ""


def test_verify_finds_a_live_state_that_has_drifted(memory):
    tell(memory)
    with memory._node.hold("ana") as stream:
        row = next(iter(stream.state.memories.values()))
        stream.state.memories[row.id] = row._replace(vector=bytes(len(row.vector)))
    assert "the live state of user 'ana' differs" in memory.verify().problems[0]


@pytest.mark.parametrize("kept_bytes", [0, 100, 12_288])
def test_a_damaged_projection_is_rebuilt_by_itself(told, kept_bytes):
    path = told / "projections" / "memreel.duckdb"
    whole = path.read_bytes()
    path.write_bytes(whole[:kept_bytes].ljust(len(whole), b"\x55"))
    with opened(told) as memory:
        assert memory.sql("select count(*) as n from memories") == [{"n": 6}]


def test_a_damaged_stream_is_reported_and_never_written_to_and_loses_no_new_turn(told):
    [(body,)] = tamper(told, BODY, 2)
    tamper(told, REWRITE, body.replace(b"Marta", b"Marie"), 2)
    count = "select count(*) from events where user_id = 'ana'"
    before = tamper(told, count)
    with opened(told) as memory:
        with pytest.raises(DamagedLog, match="event 2 of user 'ana'"):
            memory.search("sister", "ana")
        memory.add("I keep bees.", "ana")
        assert tell(memory, "bo", bees="I keep bees.").formed == 1
        assert memory.status().held == 1
    assert tamper(told, count) == before
    tamper(told, REWRITE, body, 2)
    with opened(told) as memory:
        memory.flush()
        assert memory.search("bees", "ana")[0].text == "I keep bees."


def test_a_file_that_is_no_log_is_reported_and_left_alone(folder):
    folder.mkdir()
    (folder / "log.sqlite3").write_bytes(garbage := b"not a database " * 500)
    with pytest.raises(DamagedLog, match="restore it from a backup"):
        Memory(folder)
    assert (folder / "log.sqlite3").read_bytes() == garbage


class DreamHad(Payload):
    pass


def test_an_event_of_a_later_release_stops_the_reader_with_advice(told):
    with opened(told) as memory:
        node = memory._node
        node.log.load(node.past("ana").seal([Draft(DreamHad(), utc_now())], utc_now()))
        with pytest.raises(UpgradeNeeded, match=r"DreamHad.*upgrade memreel"):
            memory.memories("ana")
