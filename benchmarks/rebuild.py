"""A rebuild against reading and parsing the same log, as the log grows to a million events."""

import argparse
import json
import sqlite3
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import positive, print_heading, print_row, report
from benchmarks.synthetic import apart, history, opened, populate, seconds

SITTINGS = 50


def parse(folder: Path) -> None:
    with closing(sqlite3.connect(folder / "log.sqlite3")) as log:
        for (body,) in log.execute("select body from events"):
            json.loads(body)


def timings(folder: Path) -> dict[str, float]:
    parse(folder)  # both then find the file in the page cache
    with opened(folder) as memory:
        middle = memory.seq_at("user-0") // 2
        return {
            "parse_s": seconds(lambda: parse(folder), 3),
            "rebuild_s": seconds(memory.rebuild),
            "as_of_s": seconds(lambda: memory.fingerprint("user-0", as_of=middle), 15),
        }


def measure(most_events: int) -> dict[str, Any]:
    print_heading("events", "parse s", "rebuild s", "ratio", "µs an event", "peak MB", "as_of ms")
    rows, users = [], 0
    with TemporaryDirectory() as scratch:
        drafts, folder = history(Path(scratch, "template"), SITTINGS), Path(scratch, "store")
        for wanted in (most_events // 10, most_events // 3, most_events):
            populate(folder, drafts, added := range(users, wanted // len(drafts) + 1))
            events = (users := added.stop) * len(drafts)
            took, peak_mb = apart(timings, folder)
            row = {
                "events": events,
                "parse_s": round(took["parse_s"], 2),
                "rebuild_s": round(took["rebuild_s"], 2),
                "ratio": round(took["rebuild_s"] / took["parse_s"], 1),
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
