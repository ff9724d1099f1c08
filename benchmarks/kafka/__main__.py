"""`memreel worker` on a real broker, which this starts.

intake    turns a second while no model runs, against a bare transactional copy of the same records
takeover  a new owner's time to its first user, and to a whole mirror
memory    the worker's resident memory, before and after the log grows tenfold in users
search    a process's CPU time for a search, against the same search in a folder
cost      CPU and disk for each turn through every stage, with the default models
chat      the same for a live chat through a server, and what forwarding adds
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from itertools import chain, cycle
from pathlib import Path
from statistics import median
from typing import Any

import psutil
from kafka import KafkaAdminClient

from benchmarks.command import positive, report
from benchmarks.kafka import chatting, searching, takeover
from benchmarks.kafka.rig import Rig, bytes_in, cpu_s
from memreel.interfaces.demo import sessions
from memreel.runtime.worker import SAVE_EVERY_S
from scripts.broker import Broker

Figures = dict[str, Any]
MB = 2**20
TALK = list(chain.from_iterable(sessions()))


def talk(users: range, turns_each: int) -> Iterator[dict[str, Any]]:
    """Everyone speaks in turn, which is the hardest order for a cache. A turn is four lines."""
    lines = cycle(turn["content"] for turn in TALK)
    for n in range(turns_each):
        for user in users:
            content = " ".join(next(lines) for _ in range(4))
            yield {"user_id": f"user-{user}", "id": f"turn-{n}", "content": content}


def intake(new_rig: Callable[[], Rig], rounds: int) -> Figures:
    runs = []
    for _ in range(rounds):
        bare, ours = new_rig(), new_rig()
        for rig in (bare, ours):
            rig.publish(talk(range(400), 100))
        with bare.bare_copy() as process:
            bare_rate, bare_cpu_us = pace(bare, process)
        with ours.worker() as process:
            rate, cpu_us = pace(ours, process)
        runs.append(
            {
                "bare_turns_per_s": bare_rate,
                "turns_per_s": rate,
                "ratio": rate / bare_rate,
                "bare_cpu_us_per_turn": bare_cpu_us,
                "cpu_us_per_turn": cpu_us,
            }
        )
        print(rounded(runs[-1]), flush=True)
    return rounded({name: median(run[name] for run in runs) for name in runs[0]})


def pace(rig: Rig, process: psutil.Process) -> tuple[float, float]:
    """Turns a second and CPU µs a turn, from the first commit, so that starting does not count."""
    marks = [(n, time.perf_counter(), cpu_s(process)) for n in rig.progress() if n]
    turns, seconds, cpu = (last - first for first, last in zip(marks[0], marks[-1], strict=True))
    return turns / seconds, 1e6 * cpu / turns


def new_owner(rig: Rig) -> Figures:
    rig.publish(talk(range(800), 100))
    with rig.worker():
        for _ in rig.progress():
            pass
    return rounded({"events": rig.published} | takeover.measure(rig, "user-0"))


def memory(rig: Rig, users: int) -> Figures:
    """By default the first users already fill the worker's cache."""
    with rig.worker() as worker:
        rig.publish(talk(range(users), 4))
        before = resident_mb(rig, worker)
        for start in range(users, 10 * users, users):
            rig.publish(talk(range(start, start + users), 4))
        after = resident_mb(rig, worker)
    return rounded({"users": [users, 10 * users], "mb": [before, after], "growth": after / before})


def resident_mb(rig: Rig, worker: psutil.Process) -> int:
    """Once all is consumed, and the worker has written its tables and fallen idle."""
    for _ in rig.progress():
        pass
    time.sleep(SAVE_EVERY_S + 1)
    while worker.cpu_percent(2) > 15:
        pass
    return int(worker.memory_info().rss // MB)


def cost(rig: Rig, users: int) -> Figures:
    """Each user has the demo's conversation and one sleep. A first user pays for loading models."""

    def live(user_ids: list[str]) -> None:
        rig.publish(turn | {"user_id": user_id} for user_id in user_ids for turn in TALK)
        client.sleep(now=TALK[-1]["at"])

    with rig.worker({}) as worker, rig.client() as client:
        live(["first"])
        before = cpu_s(worker)
        live([f"user-{n}" for n in range(users)])
        cpu, resident = cpu_s(worker) - before, worker.memory_info().rss
        stats = client.stats()
    return rounded(
        {
            "characters_per_turn": stats.characters_said / stats.turns,
            "cpu_ms_per_turn": 1000 * cpu / (users * len(TALK)),
            "events_per_turn": stats.events / stats.turns,
            "broker_bytes_per_turn": rig.broker_bytes() // stats.turns,
            "mirror_bytes_per_turn": bytes_in(rig.cache, "*/*.sqlite3*") // stats.turns,
            "tables_bytes_per_turn": bytes_in(rig.cache, "**/*.duckdb*") // stats.turns,
            "worker_mb": resident // MB,
        }
    )


def rounded(figures: Figures) -> Figures:
    return {k: float(f"{v:.3g}") if isinstance(v, float) else v for k, v in figures.items()}


def main() -> Figures:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--only", choices=["intake", "search", "takeover", "memory", "cost", "chat"]
    )
    parser.add_argument("--rounds", type=positive, default=3, help="the median of them counts")
    parser.add_argument("--users", type=positive, default=2500, help="before the log grows")
    arguments = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        Broker(Path(folder)) as broker,
        KafkaAdminClient(bootstrap_servers=broker.address) as admin,
    ):
        parts = {
            "intake": lambda: intake(lambda: Rig(broker, admin), arguments.rounds),
            "search": lambda: rounded(searching.compare(Rig(broker, admin), arguments.rounds)),
            "takeover": lambda: new_owner(Rig(broker, admin)),
            "memory": lambda: memory(Rig(broker, admin), arguments.users),
            "cost": lambda: cost(Rig(broker, admin), users=12),
            "chat": lambda: rounded(chatting.measure(Rig(broker, admin))),
        }
        return {name: part() for name, part in parts.items() if arguments.only in (None, name)}


if __name__ == "__main__":
    report(main)
