"""Logs that earlier releases wrote. Each must replay to the same state for ever.

`N.jsonl` is an archive, whose lines are also what Kafka's events topic holds. `N.sqlite3` is the
same log as a folder has it, with one more turn in the inbox, and `N.json` the state. Never write
these anew: if a change fails here, it would break users' stores. The models were fakes.
"""

import json
import shutil
from pathlib import Path

import pytest

import memreel
from memreel import Memory
from memreel.events.codec import PAYLOADS
from tests.fakes import FakeEmbedder, fake_models

ARCHIVES = sorted(Path(__file__).parent.glob("*.jsonl"))


def opened(folder):
    models = fake_models(embedder=FakeEmbedder(dimensions=64))
    return Memory(folder, models=models, embedding={"model": "fake-embedder"})


def assert_replays(memory, archive):
    expected = json.loads(archive.with_suffix(".json").read_text(encoding="utf-8"))
    assert memory.users() == sorted(expected)
    for user, state in expected.items():
        seqs = list(state["fingerprints"])
        assert {seq: memory.fingerprint(user, int(seq)) for seq in seqs} == state["fingerprints"]
        found = memory.memories(user, "all", as_of=int(seqs[-1]))
        assert [[m.id, m.status, m.text] for m in found] == state["memories"]
    assert memory.verify().ok


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_an_archive_replays_to_the_same_state(archive, folder):
    memreel.copy(archive, folder)
    with opened(folder) as memory:
        assert_replays(memory, archive)


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda path: path.stem)
def test_a_folder_replays_to_the_same_state_and_its_work_is_resumed(archive, folder):
    folder.mkdir()
    shutil.copy(archive.with_suffix(".sqlite3"), folder / "log.sqlite3")
    with opened(folder) as memory:
        assert_replays(memory, archive)
        memory.sleep("ana", now="2026-06-04")
        assert {"I adopted a cat.", "I row on the Tiber."} <= {
            m.text for m in memory.memories("ana")
        }


def test_every_type_of_event_is_in_the_newest_log():
    logged = {json.loads(line).get("type") for line in ARCHIVES[-1].read_bytes().splitlines()}
    assert PAYLOADS.keys() <= logged
