"""A rebuild against reading and parsing the same log, as the log grows to a million events.

To read is to take each event's JSON out of the log's blocks, and to parse is `json.loads`.
`ratio_to_loads` leaves the reading out. The two sides take turns, and the medians count.
"""

import argparse
import json
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import positive, print_heading, print_row, report
from benchmarks.synthetic import apart, history, opened, populate, seconds
from memreel.log.journal import Journal

SITTINGS = 50


def parse(journal: Journal) -> tuple[float, float]:
    """The seconds in all, and those in `json.loads`."""
    started, loads_s = time.perf_counter(), 0.0
    for user_id in journal.heads():
        records = list(journal.read(user_id))
        read = time.perf_counter()
        for record in records:
            json.loads(record.body)
        loads_s += time.perf_counter() - read
    return time.perf_counter() - started, loads_s


def timings(folder: Path, runs: int) -> dict[str, float]:
    with opened(folder) as memory:
        parse(journal := memory._node.log.journal)  # both then find the file in the page cache
        rounds = [(*parse(journal), seconds(memory.rebuild)) for _ in range(runs)]
        medians = map(median, zip(*rounds, strict=True))
        middle = memory.seq_at("user-0") // 2
        return dict(zip(("parse_s", "loads_s", "rebuild_s"), medians, strict=True)) | {
            "as_of_s": seconds(lambda: memory.fingerprint("user-0", as_of=middle), 15),
        }


def measure(most_events: int) -> dict[str, Any]:
    print_heading(
        "events", "parse s", "rebuild s", "ratio", "to loads", "µs an event", "peak MB", "as_of ms"
    )
    rows, users = [], 0
    with TemporaryDirectory() as scratch:
        drafts, folder = history(Path(scratch, "template"), SITTINGS), Path(scratch, "store")
        for wanted in (most_events // 10, most_events // 3, most_events):
            populate(folder, drafts, added := range(users, wanted // len(drafts) + 1))
            events = (users := added.stop) * len(drafts)
            took, peak_mb = apart(timings, folder, 3 if events < 500_000 else 1)
            row = {
                "events": events,
                "parse_s": round(took["parse_s"], 2),
                "rebuild_s": round(took["rebuild_s"], 2),
                "ratio": round(took["rebuild_s"] / took["parse_s"], 1),
                "ratio_to_loads": round(took["rebuild_s"] / took["loads_s"], 1),
                "us_per_event": round(1e6 * took["rebuild_s"] / events, 1),
                "peak_mb": peak_mb,
                "as_of_ms": round(1e3 * took["as_of_s"], 1),
            }
            print_row(*row.values())
            rows.append(row)
    return {"events_per_user": len(drafts), "sizes": rows}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--events", type=positive, default=1_000_000)
    report(lambda: measure(parser.parse_args().events))
