"""Snapshots are a cache: whatever happens to them, the answers are those of a full fold."""

import random
import shutil
import time

import pytest

from memreel.errors import DamagedLog, MemreelError
from memreel.projections import graph, index, snapshot
from memreel.projections import stream as stream_module
from memreel.projections.stream import Stream
from memreel.runtime import array_files
from tests.store.support import FACTS, files_holding, memory_of, opened, output_of, tamper, tell

SAYINGS = [
    *(f"I live in {city}." for city in ("Oslo", "Rome", "Lima")),
    *(
        f"I am training for the Berlin marathon {how}."
        for how in ("with Tom", "on hills", "at dawn")
    ),
    "I work at Acme. My sister Marta teaches in Braga.",
    "I work at Globex.",
    "我住在北京。",
]
METADATA = [{}, {"rank": 1}, {"rank": 1.5, "tags": ["a", None]}, {"big": 2**80}]


def files(folder, kind="state"):
    return sorted(folder.glob(f"projections/snapshots/*/{kind}-*"))


def full_fold(memory, to):
    stream = Stream("ana", memory._node.log.journal.read)
    stream.catch_up(to)
    return stream


def answers(memory, as_of=None):
    asked = {"now": "2026-01-01", "reinforce": False, "as_of": as_of, "deep": True}
    contexts = [memory.context(text, "ana", **asked) for text in ("sister", "Where do I live?")]
    return memory.fingerprint("ana", as_of), memory.memories("ana", "all", as_of), contexts


@pytest.fixture
def folded(monkeypatch):
    """The seqs that get folded."""
    seqs, apply = [], stream_module.apply
    monkeypatch.setattr(stream_module, "apply", lambda s, e: seqs.append(e.seq) or apply(s, e))
    return seqs


@pytest.fixture
def saved(folder):
    """A store with a snapshot and a tail, and what it answers."""
    with opened(folder, worker={"snapshot_events": 10}) as memory:
        tell(memory)
    with opened(folder) as memory:
        tell(memory, at="2025-04-01T12:00:00", bees="I keep bees.")
        expected = answers(memory)
    assert len(files(folder)) == 1
    return expected


def act(memory, rng, day):
    at = f"2025-{1 + day // 10:02}-{1 + day % 10:02}T12:00:00+02:00"
    ids = [m.id for m in memory.memories("ana", "all")] or ["none"]
    actions = {
        lambda: memory.add(
            {"id": f"t{day}", "content": rng.choice(SAYINGS)},
            "ana",
            rng.choice([None, "s"]),
            at,
            rng.choice(METADATA),
        ): 10,
        lambda: memory.sleep("ana", at): 6,
        lambda: memory.search(rng.choice(SAYINGS), "ana", now=at): 3,
        lambda: memory.correct(rng.choice(ids), "I keep bees.", "ana"): 1,
        lambda: rng.choice([memory.forget, memory.pin, memory.restore])(rng.choice(ids), "ana"): 2,
        lambda: memory.rewind(
            "ana", rng.randint(memory.seq_at("ana") // 2, memory.seq_at("ana"))
        ): 1,
        lambda: memory.erase("ana", f"t{rng.randint(0, day)}"): 2,
    }
    try:
        rng.choices(list(actions), list(actions.values()))[0]()
    except MemreelError as refusal:
        assert not isinstance(refusal, DamagedLog)  # noqa: PT017


@pytest.mark.parametrize("seed", range(4))
def test_a_snapshot_and_its_tail_equal_a_full_fold(folder, seed, monkeypatch):
    monkeypatch.setattr(array_files, "MAPPED_FROM_BYTES", 1 if seed % 2 else 2**30)
    rng, restored = random.Random(seed), 0
    for life in range(6):
        with opened(folder) as memory:
            tell(memory, **{f"life{life}": rng.choice(SAYINGS)})
            for day in range(8 * life, 8 * life + 8):
                act(memory, rng, day)
                if rng.random() < 0.3:
                    memory._node.streams.save("ana")
            last = memory.seq_at("ana")
            for seq in (last, rng.randint(1, last)):
                stream = memory._node.streams.fresh("ana", seq)
                restored += bool(stream.saved_seq)
                whole = full_fold(memory, seq)
                assert snapshot.are_alike(stream, whole)
                since = rng.randint(0, seq)
                touched = [{m.id for m in s.state.memories.since(since)} for s in (stream, whole)]
                assert touched[0] == touched[1]
    assert restored
    with opened(folder) as memory:
        assert memory.verify().problems == []


def test_a_cold_user_and_a_past_near_a_snapshot_fold_only_the_tail(folder, saved, folded):
    seq = int(files(folder)[0].name.split("-")[1])
    with opened(folder) as memory:
        assert answers(memory) == saved
        past = answers(memory, as_of=seq + 2)
    assert min(folded) == seq + 1
    shutil.rmtree(folder / "projections")
    with opened(folder) as memory:
        assert answers(memory, as_of=seq + 2) == past


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:-100]),
        lambda path: path.write_bytes(path.read_bytes().replace(b"Marta", b"Marie")),
        lambda path: path.rename(path.with_name(path.name.replace("state-", "state-1"))),
        lambda path: (path.unlink(), path.mkdir()),
    ],
)
def test_a_harmed_snapshot_changes_no_answer(folder, saved, harm):
    harm(files(folder)[0])
    with opened(folder) as memory:
        assert answers(memory) == saved
        assert memory.verify().ok


def test_a_snapshot_of_other_code_or_of_another_log_is_not_used(
    folder, saved, folded, monkeypatch, tmp_path
):
    with opened(other := tmp_path / "other") as memory:
        tell(memory, **{key: text.replace("Marta", "Marie") for key, text in FACTS.items()})
        expected = answers(memory)
    shutil.copytree(folder / "projections/snapshots", other / "projections/snapshots")
    with opened(other) as memory:
        assert answers(memory) == expected
    monkeypatch.setattr(snapshot, "fold_version", lambda: "a later release")
    folded.clear()
    with opened(folder) as memory:
        assert answers(memory) == saved
    assert min(folded) == 1


def test_erasure_removes_snapshots_and_one_that_comes_back_is_not_used(folder, saved, tmp_path):
    [path] = files(folder)
    kept, seq = path.read_bytes(), int(path.name.split("-")[1])
    assert path.name in files_holding(folder, "Marta")
    with opened(folder) as memory:
        memory.erase("ana", "sister")
        assert files_holding(folder, "Marta") == []
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(kept)
    with opened(folder) as memory:
        assert "Marta" not in repr(answers(memory, as_of=seq))


def test_a_snapshot_taken_before_an_erasure_is_not_written_after_it(memory, folder):
    tell(memory)
    with memory._node.hold("ana") as stream:
        taken = stream.ledger.seq, stream.ledger.hash, snapshot.saved(stream)
    memory.erase("ana", "sister")
    memory._node.streams.snapshots.save("ana", *taken)
    assert files_holding(folder, "Marta") == []


def test_verify_finds_a_snapshot_that_is_not_the_logs_and_a_rebuild_mends_it(folder):
    with opened(folder) as memory:
        tell(memory)
        sister = memory_of(memory, "sister").id
        with memory._node.hold("ana") as stream:
            stream.state.update_memories([sister], text="My sister is Marie.")
        memory._node.streams.save("ana")
    with opened(folder) as memory:
        assert "a snapshot of user 'ana' differs" in " ".join(memory.verify().problems)
        memory.rebuild()
        assert memory.verify().ok


def test_damage_behind_a_snapshot_halts_the_user_once_verify_has_seen_it(folder, saved):
    tamper(folder, "update events set body = replace(body, 'Marta', 'Marie') where seq = 2")
    with opened(folder) as memory:
        assert "event 2 of user 'ana'" in memory.verify().problems[0]
    with opened(folder) as memory, pytest.raises(DamagedLog):
        memory.memories("ana")


def test_only_a_few_are_kept_and_the_newest_among_them(memory, folder):
    for n in range(8):
        tell(memory, **{f"goats{n}": f"I own {n} goats."})
        memory._node.streams.save("ana")
    seqs = memory._node.streams.snapshots.seqs("ana")
    assert (len(seqs), seqs[-1]) == (4, memory.seq_at("ana"))


def test_a_program_that_never_closes_still_leaves_its_snapshot(folder):
    output_of(folder, "tell(opened(folder, worker={'snapshot_events': 10}))")
    assert files(folder)


def test_a_graph_is_saved_loaded_checked_and_erased(folder, monkeypatch):
    monkeypatch.setattr(index, "EXACT_UP_TO", 50)
    monkeypatch.setattr(graph, "BATCH", 8)
    monkeypatch.setattr(graph, "HEAD_START_S", 0)
    saves, save = [], graph.Graph.save
    monkeypatch.setattr(graph.Graph, "save", lambda self: saves.append(1) or save(self))

    def nearest():
        with opened(folder) as memory, memory._node.hold("ana") as stream:
            vector = stream.state.turn("t7").vector
            stream.view.similar(vector, limit=3, floor=0)
            while stream.view.index.building:
                time.sleep(0.01)
            return [m.text for m, _ in stream.view.similar(vector, limit=1, floor=0)]

    with opened(folder) as memory:
        memory.add([{"id": f"t{n}", "content": f"I own goat{n}."} for n in range(80)], "ana")
        memory.flush()
    assert nearest() == nearest() == ["I own goat7."]
    assert len(saves) == 1  # the second run had nothing to link
    [path] = files(folder, "memory_graph")
    whole = path.read_bytes()
    path.write_bytes(whole[:96] + b"\xff" * (len(whole) - 96))  # hnswlib would load this
    assert (nearest(), len(saves)) == (["I own goat7."], 2)
    with opened(folder) as memory:
        memory.erase("ana", "t3")
    assert files(folder, "memory_graph") == []
