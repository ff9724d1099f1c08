"""What an `add`, a turn, a sleep and many users cost. The models are fakes: it times the store.

python -m benchmarks.scale
"""

import argparse
import sqlite3
from contextlib import closing
from itertools import islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import positive, report
from benchmarks.synthetic import apart, history, live, opened, populate, seconds, sittings
from memreel import Memory

ADDS = 400
TEXT = "My sister Marta teaches chemistry in Braga, and her birthday is on 12 November."
SITTINGS = 50
SITTINGS_TIMED = 40


def adding(folder: Path) -> dict[str, float]:
    """In turns, so that the disk's moods and the worker's threads slow both alike."""
    with opened(folder) as memory, closing(sqlite3.connect(folder / "bare.sqlite3")) as bare:
        bare.executescript(
            "pragma journal_mode = wal; pragma synchronous = full; create table turns (body)"
        )

        def insert() -> None:
            with bare:
                bare.execute("insert into turns values (?)", [TEXT])

        def add() -> None:
            memory.add(TEXT, "ana")

        pairs = []
        for _ in range(ADDS):
            pairs.append((seconds(insert), seconds(add)))
            while memory.lag():  # a chat leaves the worker time between turns
                pass
    bare_s, add_s = map(median, zip(*pairs, strict=True))
    return {"bare_ms": _ms(bare_s), "add_ms": _ms(add_s), "ratio": round(add_s / bare_s, 2)}


def growing(folder: Path) -> dict[str, Any]:
    """Two users, one with ten times the history, go through the same further sittings."""
    lengths = {"short": SITTINGS, "long": 10 * SITTINGS}
    talk = list(islice(sittings(), lengths["long"] + SITTINGS_TIMED))
    with opened(folder) as memory:
        for user_id, length in lengths.items():
            for sitting in talk[lengths["long"] - length : lengths["long"]]:
                live(memory, user_id, sitting)
        turns = {user_id: memory.stats(user_id).turns for user_id in lengths}
        costs = [
            [_cost(memory, user_id, sitting) for user_id in lengths]
            for sitting in talk[lengths["long"] :]
        ]
        said, logged = memory.stats().turns, _logged_bytes(folder)
    result: dict[str, Any] = {"log_bytes_per_turn": logged // said}
    for user_id, own in zip(lengths, zip(*costs, strict=True), strict=True):
        turn_s, sleep_s = map(median, zip(*own, strict=True))
        result[user_id] = {
            "turns": turns[user_id],
            "turn_ms": _ms(turn_s),
            "sleep_ms": _ms(sleep_s),
        }
    return result


def _cost(memory: Memory, user_id: str, sitting: list[dict[str, Any]]) -> tuple[float, float]:
    forming_s = seconds(lambda: (memory.add(sitting, user_id), memory.flush(user_id)))
    return forming_s / len(sitting), seconds(lambda: memory.sleep(user_id, sitting[-1]["at"]))


def _logged_bytes(folder: Path) -> int:
    with closing(sqlite3.connect(folder / "log.sqlite3")) as log:
        bodies = "select body from events union all select body from blocks"
        return int(log.execute(f"select sum(length(body)) from ({bodies})").fetchone()[0])


def crowd(folder: Path, users: int) -> dict[str, int]:
    populate(folder / "store", drafts := history(folder / "template", 1), range(users))
    _, peak_mb = apart(_visit_everyone, folder / "store")
    return {"users": users, "events": users * len(drafts), "peak_mb": peak_mb}


def _visit_everyone(folder: Path) -> None:
    with opened(folder) as memory:
        for user_id in memory.users():
            memory.add(TEXT, user_id)
            if not memory.search("When is Marta's birthday?", user_id):
                raise RuntimeError(f"nothing was found for {user_id}")
        memory.status()


def _ms(duration_s: float) -> float:
    return round(1000 * duration_s, 2)


def main() -> dict[str, Any]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["add", "history", "users"])
    parser.add_argument("--users", type=positive, default=10_000)
    args = parser.parse_args()
    parts = {"add": adding, "history": growing, "users": lambda folder: crowd(folder, args.users)}
    with TemporaryDirectory() as scratch:
        chosen = (name for name in parts if args.only in (None, name))
        return {name: parts[name](Path(scratch, name)) for name in chosen}


if __name__ == "__main__":
    report(main)
