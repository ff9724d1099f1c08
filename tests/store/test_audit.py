from datetime import UTC, datetime

import pytest

from memreel.audit import sql
from memreel.errors import InvalidInput, NotFound, UnknownUser
from memreel.events import codec
from tests.store.support import FACTS, memory_of, tell, texts

BEES = "I keep bees on the roof."


def test_as_of_a_seq_or_a_time_is_what_the_store_knew_then(memory):
    tell(memory)
    seq, moment, then = memory.seq_at("ana"), datetime.now(UTC), memory.fingerprint("ana")
    tell(memory, at="2025-03-05T12:00:00", bees=BEES)
    last = memory.seq_at("ana")
    for point in (seq, str(seq), moment, moment.isoformat()):
        assert memory.fingerprint("ana", as_of=point) == then
        assert BEES not in memory.context("bees", "ana", as_of=point, deep=True).text
        assert BEES not in texts(memory.memories("ana", as_of=point))
    assert memory.seq_at("ana") == last, "a search of the past must not be logged"


def test_valid_at_is_what_was_true_then(memory):
    tell(memory, at="2022-01-01T12:00:00", oslo="I live in Oslo.")
    tell(memory, at="2022-06-01T12:00:00", rome="I live in Rome.")
    assert texts(memory.memories("ana")) == "I live in Rome."
    assert texts(memory.memories("ana", valid_at="2022-03-01")) == "I live in Oslo."
    assert texts(memory.search("live", "ana", valid_at="2022-03-01")) == "I live in Oslo."
    assert memory.memories("ana", valid_at="2021-01-01") == []


def test_a_point_that_does_not_exist_says_what_does(memory):
    tell(memory)
    with pytest.raises(NotFound, match=f"no seq 999; the events are 1 to {memory.seq_at('ana')}"):
        memory.memories("ana", as_of=999)
    with pytest.raises(NotFound, match="the first event was recorded at"):
        memory.search("cello", "ana", as_of="2020-01-01")
    with pytest.raises(UnknownUser, match="no user 'anna'; the users are ana"):
        memory.diff("anna", 1)
    with pytest.raises(InvalidInput, match="a seq or an ISO 8601 time"):
        memory.fingerprint("ana", as_of="Tuesday")


def test_asking_about_a_stranger_makes_no_user(memory):
    assert memory.search("anything", "nobody") == memory.memories("nobody") == []
    assert [*memory.events("nobody")] == memory.users() == []


def test_events_can_be_cut_to_a_range_and_to_types(memory):
    tell(memory)
    assert [event.seq for event in memory.events("ana", 2, 4)] == [2, 3, 4]
    assert [e.data.id for e in memory.events("ana", types=["turnrecorded"])] == [*FACTS]
    with pytest.raises(InvalidInput, match=r"no event type 'Turn'.*TurnRecorded"):
        memory.events("ana", types=["Turn"])


def test_following_the_log_gives_events_as_they_come(memory):
    tell(memory)
    coming = memory.events("ana", memory.seq_at("ana") + 1, follow=True)
    memory.add(BEES, "ana")
    assert next(coming).data.content == BEES


def chain(reason):
    return [reason.type, *(chain(reason.because[0]) if reason.because else [])]


def test_why_leads_from_a_memory_back_to_its_turn(memory):
    tell(memory)
    why = memory.why(memory_of(memory, "cello").id, "ana")
    stages = ["MemoryFormed", "SummaryWritten", "SegmentClosed", "TurnCompressed", "TurnRecorded"]
    assert chain(why.reasons[-1]) == stages
    assert [(source.id, source.content) for source in why.sources] == [("cello", FACTS["cello"])]
    assert "by fake-scorer" in str(why)
    assert FACTS["peanuts"] not in str(why)


def test_why_names_the_successor_and_the_evidence(memory):
    tell(memory, oslo="I live in Oslo.")
    tell(memory, at="2025-04-01T12:00:00", rome="I live in Rome.")
    why = memory.why(memory_of(memory, "oslo").id, "ana")
    assert "superseded by" in why.verdict
    assert "I live in Rome." in why.verdict
    [decision] = [reason for reason in why.reasons if reason.type == "ConflictDecided"]
    assert decision.evidence
    assert decision.by


def test_why_reaches_every_turn_of_a_long_run_of_merges(memory):
    for day in range(1, 15):
        tell(memory, at=f"2025-03-{day:02}T12:00:00", **{f"day{day}": FACTS["cello"]})
    [merged] = memory.memories("ana")
    tree = str(memory.why(merged.id, "ana"))
    assert all(tree.count(f"(turn day{day})") == 1 for day in range(1, 15))


def test_why_tells_how_a_memory_went(memory):
    tell(memory, **FACTS, bus="Ugh, the bus is late again.")
    memory.sleep("ana", now="2025-09-01")
    ids = {key: memory_of(memory, key).id for key in (*FACTS, "bus")}
    memory.forget(ids["sister"], "ana")
    memory.erase("ana", "peanuts")
    before = memory.seq_at("ana")
    tell(memory, at="2025-09-02T12:00:00", bees=BEES)
    ids["bees"] = memory_of(memory, "bees").id
    memory.rewind("ana", before)

    verdicts = {"bus": "faded", "sister": "forgotten", "peanuts": "erased", "bees": "rewind"}
    for key, word in verdicts.items():
        assert word in memory.why(ids[key], "ana").verdict
    strengths = [strength for _, strength in memory.why(ids["bus"], "ana").curve]
    assert strengths[0] == 1
    assert strengths[-1] < 0.05
    assert ids["cello"] in memory.why("cello", "ana").verdict
    with pytest.raises(NotFound, match="no memory 'm0'"):
        memory.why("m0", "ana")


def test_recalls_show_what_was_given_then_beside_what_is_given_now(memory):
    tell(memory)
    [hit] = memory.search("allergic", "ana", 1, now="2025-03-04", role="user")
    memory.search("cello", "ana", now="2025-03-06")
    memory.search("not logged", "ana", reinforce=False)
    memory.correct(hit.id, "I am allergic to cashews.", "ana")
    assert [recall.query.text for recall in memory.recalls("ana")] == ["allergic", "cello"]
    [recall] = memory.recalls("ana", since="2025-03-04", until="2025-03-05")
    assert (texts(recall.given), texts(recall.now)) == (hit.text, "I am allergic to cashews.")


def test_replay_adds_up_to_the_diff(memory):
    tell(memory)
    start = memory.seq_at("ana")
    cello = memory_of(memory, "cello").id
    memory.correct(cello, "I play the viola.", "ana")
    memory.rewind("ana", start)
    corrected, rewound = memory.replay("ana", start + 1)
    assert corrected.changes == memory.diff("ana", start, start + 1).changes
    assert corrected.changes[0].fields["text"] == (FACTS["cello"], "I play the viola.")
    assert rewound.changes[0].fields["text"] == ("I play the viola.", FACTS["cello"])
    assert not memory.diff("ana", start)


def test_every_type_of_event_has_its_own_words():
    from memreel.audit import wording

    source = wording.__loader__.get_source(wording.__name__)
    assert [name for name in codec.PAYLOADS if f".{name}():" not in source] == []


def test_sql_reads_the_tables_or_one_users_rows(memory):
    tell(memory)
    tell(memory, "bo", bees=BEES)
    query = "select user_id, count(*) as n from memories group by all order by 1"
    assert memory.sql(query) == [{"user_id": "ana", "n": 3}, {"user_id": "bo", "n": 1}]
    assert memory.sql(query, "bo") == [{"user_id": "bo", "n": 1}]
    assert memory.sql("select 1 as a, 2 as a") == [{"a": 1, "a_": 2}]
    [row] = memory.sql("select strength(m, timestamp '2025-06-01') as v from memories m", "bo")
    assert row["v"] == pytest.approx(memory.memories("bo", now="2025-06-01")[0].strength, abs=1e-3)


@pytest.mark.parametrize(
    "query",
    [
        "delete from turns",
        "select 1; delete from turns",
        "copy turns to '{folder}/out.csv'",
        "select * from read_blob('{folder}/log.sqlite3')",
        "select * from '{folder}/turns.csv'",
        "select * from glob('{folder}/*')",
        "attach '{folder}/projections/memreel.duckdb'",
        "import database '{folder}'",
        "set enable_external_access = true",
        "select * from source.turns",
        "select from where",
        "",
    ],
)
def test_sql_can_neither_write_nor_reach_files(memory, folder, query):
    tell(memory)
    (folder / "turns.csv").write_text("a\n1\n")
    with pytest.raises(InvalidInput):
        memory.sql(query.format(folder=folder))
    assert len(memory.sql("from turns")) == len(FACTS)
    assert not (folder / "out.csv").exists()


def test_sql_has_limits(memory, monkeypatch):
    with pytest.raises(InvalidInput, match="100,000 rows"):
        memory.sql("from range(1e12::bigint)")
    monkeypatch.setattr(sql, "TIMEOUT_S", 0.2)
    with pytest.raises(InvalidInput, match="ran past the limit"):
        memory.sql("select max(hash(range)) from range(1e13::bigint)")
