"""After an erasure nothing tells of the turn, and the rest stands as if it was never said."""

import json
import logging
import random

import pytest
from typer.testing import CliRunner

import memreel
from memreel.importers import Options, read_turns
from memreel.interfaces.cli import app
from tests.fakes import fake_models
from tests.given import day
from tests.store.support import files_holding, memory_of, opened, tell

HOMES = {"oslo": "I live in Oslo.", "rome": "I live in Rome.", "paris": "I live in Paris."}
CELLO = "I play the cello."
SAYINGS = [
    *HOMES.values(),
    CELLO,
    "I work at Acme.",
    "I work at Globex.",
    *(f"In my garden by the wall I am growing {crop}." for crop in ("beans", "leeks", "kale")),
]


def one_by_one(memory, **said):
    for n, (key, text) in enumerate(said.items()):
        tell(memory, at=day(n).isoformat(), **{key: text})


def whole_log(memory, tmp_path):
    memreel.copy(memory._node.log.folder, backup := tmp_path / "whole.jsonl")
    return backup.read_text()


def test_no_field_that_outlives_an_erasure_tells_its_subject(memory, folder, tmp_path):
    one_by_one(memory, expecting="I'm pregnant.", born="I gave birth, so I am no longer pregnant.")
    assert memory.memories("ana", "superseded")
    [rule] = {e.data.rule for e in memory.events("ana", types=["ConflictDecided"])}
    memory.sql("select 1")
    memory.erase("ana", "expecting")
    assert f'"rule":"{rule}"' not in whole_log(memory, tmp_path)
    memory.erase("ana", "born")  # its own reading names the subject too
    assert f'"{rule}"' not in whole_log(memory, tmp_path)
    assert "pregnan" not in repr(memory.sql("from events")) + repr(files_holding(folder, "pregnan"))


def test_asking_about_an_erased_user_stores_nothing(memory, folder):
    tell(memory)
    memory.erase("ana")
    last = memory.seq_at("ana")
    memory.search("Zanzibarquux", "ana")
    memory.context("Zanzibarquux", "ana")
    assert memory.seq_at("ana") == last
    assert files_holding(folder, "Zanzibarquux") == []


def test_what_an_import_leaves_behind_matches_no_other_import_of_the_words(tmp_path, monkeypatch):
    monkeypatch.setattr("memreel.runtime.node.Models", fake_models)
    messages = [{"role": "user", "content": text} for text in ("I am pregnant.", CELLO)]
    (file := tmp_path / "chat.json").write_text(json.dumps({"messages": messages}))

    def imported(store):
        done = CliRunner().invoke(
            app, ["import", str(file), "--user", "ana", "--store", str(store)]
        )
        assert done.exit_code == 0, done.output
        with opened(store) as memory:
            return memory.memories("ana")

    first, guess = imported(tmp_path / "a"), imported(tmp_path / "guess")
    with opened(tmp_path / "a") as memory, opened(tmp_path / "guess") as guessed:
        memory.erase("ana", first[0].turn_ids[0])
        guessed.erase("ana", guess[0].turn_ids[0])
        log, [erased] = whole_log(memory, tmp_path), guessed.events("ana", types=["Erased"])
    clues = [
        *erased.data.turn_hashes,
        *(x for m in guess for x in (m.id, m.session_id, *m.turn_ids)),
    ]
    assert [clue for clue in clues if clue in log] == []

    with opened(tmp_path / "a") as memory:
        memory.reprocess(tmp_path / "again", models=fake_models())
    memreel.copy(tmp_path / "a", tmp_path / "copied")
    for store in ("a", "again", "copied"):
        assert [m.text for m in imported(tmp_path / store)] == [CELLO]


def test_erasing_the_middle_of_three_homes_leaves_the_first_ended_by_the_last(memory):
    one_by_one(memory, **HOMES)
    memory.erase("ana", "rome")
    oslo, paris = memory.memories("ana", "all")
    assert (oslo.superseded_by, oslo.valid_until, paris.status) == (paris.id, paris.at, "active")


@pytest.mark.parametrize("erased", ["first", "second"])
def test_a_pin_and_a_correction_outlive_the_erasure_of_a_duplicate(memory, erased):
    one_by_one(memory, first=CELLO, second=CELLO)
    [merged] = memory.memories("ana")
    memory.correct(merged.id, "I play the viola.", "ana")
    memory.pin(merged.id, "ana")
    memory.erase("ana", erased)
    assert [(m.text, m.pinned) for m in memory.memories("ana")] == [("I play the viola.", True)]


def test_a_restore_outlives_the_erasure_of_a_duplicate_of_what_it_was_against(memory):
    one_by_one(memory, oslo=HOMES["oslo"], rome=HOMES["rome"], again=HOMES["rome"])
    memory.restore(memory_of(memory, "oslo").id, "ana")
    memory.erase("ana", "again")
    assert {m.text for m in memory.memories("ana")} == {HOMES["oslo"], HOMES["rome"]}


def test_a_rewind_past_an_erasure_is_judged_again_at_the_next_sleep(memory):
    one_by_one(memory, **HOMES)
    before = memory.seq_at("ana")
    memory.erase("ana", "rome")
    memory.rewind("ana", before)
    assert memory.sleep("ana", now=day(2)).superseded == 1
    assert [m.text for m in memory.memories("ana")] == [HOMES["paris"]]
    assert memory.sleep("ana", now=day(2)).users == 0


def test_a_merge_that_was_forgotten_and_restored_outlives_one_of_its_turns(memory):
    one_by_one(memory, first=CELLO, second=CELLO)
    [merged] = memory.memories("ana")
    memory.forget(merged.id, "ana")
    memory.restore(merged.id, "ana")
    memory.erase("ana", "first")
    assert [m.text for m in memory.memories("ana")] == [CELLO]


def test_a_correction_that_was_merged_again_outlives_one_of_its_turns(memory):
    one_by_one(memory, first=CELLO, second=CELLO)
    memory.correct(memory.memories("ana")[0].id, viola := "I play the viola.", "ana")
    tell(memory, at=day(2).isoformat(), third=viola)
    memory.erase("ana", "first")
    assert [m.text for m in memory.memories("ana")] == [viola]


def test_a_turn_is_still_named_by_the_id_that_its_importer_gave(memory, tmp_path):
    (file := tmp_path / "chat.json").write_text(json.dumps({"messages": [{"content": CELLO}]}))
    [turn] = [found.turn for found in read_turns(file, Options(user_id="ana"))]
    memory.add_turns([turn])
    assert memory.search("cello", "ana", session_id=turn.session_id)
    assert memory.why(turn.id, "ana").sources[0].content == CELLO
    assert memory.erase("ana", turn.id).turns == 1


def standing(memory):
    """Of each turn: whether it holds or until when it held, and whether it is pinned."""
    kept = (m for m in memory.memories("ana", "all") if m.status != "merged")
    return {key: (m.status, m.valid_until, m.pinned) for m in kept for key in m.turn_ids}


@pytest.mark.parametrize("seed", range(6))
def test_over_random_histories_an_erased_turn_was_never_said(seed, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "memreel")
    rng = random.Random(seed)
    history = [(rng.choice(SAYINGS), rng.random()) for _ in range(12)]
    doomed = rng.randrange(2, 10)

    def live(memory, skipping=None):
        for n, (text, roll) in enumerate(history):
            if n != skipping:
                secret = {"note": "Zanzibarquux"} if n == doomed else {}
                memory.add({"id": f"t{n}", "content": text}, "ana", at=day(n / 4), metadata=secret)
            memory.sleep("ana", now=day(n / 4))
            if n == doomed:
                continue
            if roll < 0.15:
                memory.search(f"{text} Zanzibarquux", "ana", now=day(n / 4))
            elif roll < 0.3:
                before = memory.seq_at("ana")
                memory.forget(f"t{n}", "ana")
                memory.rewind("ana", before)
        for own in memory.memories("ana"):
            if own.text == CELLO and own.turn_ids != (f"t{doomed}",):
                memory.pin(own.id, "ana")

    with opened(tmp_path / "said", worker={"snapshot_events": 5}) as memory:
        live(memory)
        memory._node.streams.save("ana")
        memory.sql("select 1")
        memory.erase("ana", f"t{doomed}")
        after, said = standing(memory), whole_log(memory, tmp_path) + repr(memory.status())
        assert memory.verify().ok
    assert "Zanzibarquux" not in said + caplog.text
    assert files_holding(tmp_path / "said", "Zanzibarquux") == []
    with opened(tmp_path / "unsaid") as memory:
        live(memory, skipping=doomed)
        assert after == standing(memory)
