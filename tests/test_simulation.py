from collections import Counter

import pytest

from memreel.log.embedded import EmbeddedLease
from memreel.log.protocol import Commit
from memreel.processors import intake
from memreel.projections import batch, columns
from memreel.runtime import steps
from tests.simulation.world import simulate


def test_nothing_is_lost_or_doubled_whatever_goes_wrong(tmp_path):
    runs = [simulate(seed, tmp_path / str(seed)) for seed in range(20)]
    faults = sum((run.faults for run in runs), Counter())
    crashes = {
        f"crash {side} {what} commits"
        for side in ("before", "after")
        for what in ("the inbox", "intake", "a step")
    }
    others = {"redelivery", "reordering", "model error", "write error", "full disk"}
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


@pytest.mark.parametrize(
    ("plant", "seeds", "complaint"),
    [
        (
            consume_before_appending,
            (1, 2, 3, 4, 6, 7, 8, 9),
            "lost turns|rewound or erased|never ended",
        ),
        (forget_known_ids, (1, 2, 3, 4, 6, 7, 8, 9), "doubled"),
        (commit_stale_results, range(21, 200), "erased|twice|no memory"),
        (save_only_new_rows, range(0, 50, 5), "rebuilt table"),
    ],
)
def test_a_planted_bug_is_caught_and_its_seed_named(plant, seeds, complaint, tmp_path, monkeypatch):
    plant(monkeypatch)
    with pytest.raises(AssertionError, match=rf"seed \d+: .*({complaint})"):
        [simulate(seed, tmp_path / str(seed)) for seed in seeds]
