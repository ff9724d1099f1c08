from collections import Counter

import pytest

from memreel.events import upcasting
from memreel.log import blocks
from memreel.log.embedded import EmbeddedLease
from memreel.log.protocol import Commit
from memreel.processors import intake
from memreel.projections import batch, columns, fold
from memreel.projections.ledger import Ledger
from memreel.runtime import snapshots, steps
from tests.simulation.world import simulate


@pytest.mark.slow
def test_nothing_is_lost_or_doubled_whatever_goes_wrong(tmp_path):
    runs = [simulate(seed, tmp_path / str(seed)) for seed in range(20)]
    faults = sum((run.faults for run in runs), Counter())
    crashes = {
        f"crash {side} {what} commits"
        for side in ("before", "after")
        for what in ("the inbox", "intake", "a step")
    }
    others = {"redelivery", "reordering", "model error", "write error", "full disk"}
    others |= {"snapshot", "damaged snapshot"}
    assert faults.keys() >= crashes | others
    logged = {kind for run in runs for _, kind in run.events}
    assert logged >= {"Erased", "Rewound", "MemoryForgotten", "MemoriesMerged", "StepFailed"}


def test_a_crash_at_any_one_commit_point_is_survived(tmp_path):
    points = simulate(1, tmp_path / "0", actions=8, crash_at=0).points
    assert points > 10
    for point in range(1, points + 1):
        faults = simulate(1, tmp_path / str(point), actions=8, crash_at=point).faults
        assert sum(n for name, n in faults.items() if name.startswith("crash")) == 1


def test_a_seed_repeats_itself(tmp_path):
    assert simulate(2, tmp_path / "a") == simulate(2, tmp_path / "b")


def consume_before_appending(monkeypatch):
    write = EmbeddedLease._write

    def in_two_transactions(lease, commit):
        write(lease, Commit(consumed=commit.consumed))
        write(lease, Commit(records=commit.records))

    monkeypatch.setattr(EmbeddedLease, "_write", in_two_transactions)


def forget_known_ids(monkeypatch):
    monkeypatch.setattr(intake, "add_result", lambda *_: "added")


def commit_stale_results(monkeypatch):
    monkeypatch.setattr(steps, "_still_holds", lambda *_: True)


def save_only_new_rows(monkeypatch):
    def new_rows(state, seq):
        return [(table, row) for table, row in columns.rows_since(state) if row["seq"] > seq]

    monkeypatch.setattr(batch, "rows_since", new_rows)


def rewind_nothing(monkeypatch):
    monkeypatch.setattr(Ledger, "in_force", lambda *_: True)


def erase_only_plain_rows(monkeypatch):
    blank = blocks.blank

    def outside_blocks(connection, user_id, seqs):
        rows = connection.execute("select seq from events where user_id = ?", [user_id])
        blank(connection, user_id, {seq for (seq,) in rows} & set(seqs))

    monkeypatch.setattr(blocks, "blank", outside_blocks)


def forget_nothing(monkeypatch):
    monkeypatch.setattr(fold, "_forget", lambda *_: None)


def trust_any_snapshot(monkeypatch):
    monkeypatch.setattr(snapshots, "_checksum", lambda _: "0")


def keep_snapshots_after_erasure(monkeypatch):
    monkeypatch.setattr(snapshots.Snapshots, "discard", lambda *_: None)


def upcast_wrongly(monkeypatch):
    step = {("ConflictDecided", 1): lambda data: data | {"salt": "", "superseded": False}}
    monkeypatch.setattr(upcasting, "_STEPS", step)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plant", "seeds", "complaint"),
    [
        (
            consume_before_appending,
            (1, 2, 3, 4, 6, 7, 8, 9),
            "lost turns|rewound or erased|never ended",
        ),
        (forget_known_ids, (1, 2, 3, 4, 6, 7, 8, 9), "doubled"),
        (commit_stale_results, range(35, 200), "erased|twice|no memory|is back"),
        (save_only_new_rows, range(0, 50, 5), "rebuilt table"),
        (rewind_nothing, range(100), "rewound"),
        (erase_only_plain_rows, range(3, 100, 4), "erased"),
        (forget_nothing, range(3, 200, 4), "forgotten, and is back"),
        (trust_any_snapshot, range(200), "lost turns|states differ"),
        (keep_snapshots_after_erasure, range(100), "state-.* holds words"),
        (upcast_wrongly, [3], "past has changed"),
    ],
)
def test_a_planted_bug_is_caught_and_its_seed_named(plant, seeds, complaint, tmp_path, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=rf"seed \d+: .*({complaint})"):
        [simulate(seed, tmp_path / str(seed)) for seed in seeds]
