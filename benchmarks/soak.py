"""A long run of forked workers on one folder, with kills, erasures and a disk that fills.

    python -m benchmarks.soak --minutes 20

It needs Linux's `unshare`, to mount a small disk that no other process sees. The models are fakes.
One worker is never killed, and its memory is measured. The exit status is 1 if a turn was lost or
doubled, an erased one is left, `verify` fails, or that memory grew.
"""

import argparse
import json
import logging
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import count
from multiprocessing import get_context
from multiprocessing.process import BaseProcess
from pathlib import Path
from statistics import median
from typing import Any

import psutil

from memreel import Memory, MemreelError
from tests.fakes import fake_models

DISK_MB = 400
WORKERS = 4
USERS_AT_A_TIME, NEW_USER_EVERY_S = 6, 20
KILL_EVERY_S, FILL_EVERY_S, FULL_FOR_S = 15, 60, 8
PAUSE_S = 0.3
MOST_GROWTH = 1.1
SAYINGS = ("I live in Oslo.", "I moved to Rome.", "I am training for a marathon.", "I keep bees.")
SETTINGS: dict[str, Any] = {"cached_rows": 1_000, "snapshot_events": 200, "stall_timeout_s": 60}


def work(memory: Memory, notes: Path, started: float) -> None:
    """With the `Memory` that it inherited. `notes` is on another disk, and outlives a kill."""
    rng, name = random.Random(), os.urandom(4).hex()
    said: list[tuple[str, str]] = []
    with notes.open("a", buffering=1) as told:
        for n in count():
            newest = int((time.monotonic() - started) / NEW_USER_EVERY_S)
            user, turn = f"user-{newest + rng.randrange(USERS_AT_A_TIME)}", f"{name}x{n}x"
            try:
                memory.add(
                    {"id": turn, "content": f"{rng.choice(SAYINGS)} My code is {turn}."}, user
                )
                told.write(f"added {user} {turn}\n")
                said = [*said[-50:], (user, turn)]
                memory.context(rng.choice(SAYINGS), user)
                if (roll := rng.random()) < 0.05:
                    memory.sleep(user)
                elif roll < 0.06:
                    user, turn = said.pop(rng.randrange(len(said)))
                    told.write(f"erasing {user} {turn}\n")
                    memory.erase(user, turn)
                    told.write(f"erased {user} {turn}\n")
            except MemreelError as error:
                told.write(f"refused {user} {type(error).__name__}\n")
            time.sleep(PAUSE_S)


def fill(filler: Path) -> None:
    with suppress(OSError), filler.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(2**20))


def torment(disk: Path, notes: Path, seconds: int) -> tuple[Counter[str], list[int]]:
    started, faults, resident_mb = time.monotonic(), Counter[str](), []
    with Memory(disk / "store", models=fake_models(), worker=SETTINGS) as memory:
        memory.users()

        def forked() -> BaseProcess:
            worker = get_context("fork").Process(target=work, args=(memory, notes, started))
            worker.start()
            return worker

        workers = [forked() for _ in range(WORKERS)]
        for second in range(1, seconds + 1):
            time.sleep(max(0, started + second - time.monotonic()))
            faults["crashes"] += sum(not worker.is_alive() for worker in workers)
            resident_mb.append(psutil.Process(workers[0].pid).memory_info().rss >> 20)
            if second % KILL_EVERY_S == 0:
                workers[n := random.randrange(1, WORKERS)].kill()
                workers[n].join()
                workers[n] = forked()
                faults["kills"] += 1
            if (place := second % FILL_EVERY_S) == FILL_EVERY_S // 3:
                fill(disk / "filler")
                faults["full_disks"] += 1
            elif place == FILL_EVERY_S // 3 + FULL_FOR_S:
                (disk / "filler").unlink()
        for worker in workers:
            worker.kill()
            worker.join()
    (disk / "filler").unlink(missing_ok=True)
    return faults, resident_mb


def audit(store: Path, notes: Path) -> dict[str, Any]:
    lines = [line.split() for line in notes.read_text().splitlines()]
    added, erasing, erased = (
        {(user, turn) for what, user, turn in lines if what == wanted}
        for wanted in ("added", "erasing", "erased")
    )
    with Memory(store, models=fake_models()) as memory:
        memory.flush()
        logged = Counter(
            (user, event.data.id)  # type: ignore[attr-defined]
            for user in memory.users()
            for event in memory.events(user, types=["TurnRecorded"])
            if event.data
        )
        problems = memory.verify().problems
        backup = repr([[*memory.events(user)] for user in memory.users()]).encode()
    files = [backup, *(path.read_bytes() for path in store.rglob("*") if path.is_file())]
    return {
        "acknowledged": len(added),
        "erased": len(erased),
        "refused": Counter(kind for what, _, kind in lines if what == "refused"),
        "lost": len(added - erasing - logged.keys()),
        "doubled": sum(times > 1 for times in logged.values()),
        "left_behind": sum(any(turn.encode() in file for file in files) for _, turn in erased),
        "problems": problems,
    }


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--apart", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if not args.apart:
        again = [sys.executable, "-m", "benchmarks.soak", "--apart", *sys.argv[1:]]
        os.execvp("unshare", ["unshare", "--map-root-user", "--mount", *again])
    logging.getLogger("memreel").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        (disk := Path(scratch, "disk")).mkdir()
        notes = Path(scratch, "notes")
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={DISK_MB}m", "none", disk], check=True)
        try:
            faults, resident_mb = torment(disk, notes, int(60 * args.minutes))
            found = audit(disk / "store", notes)
        finally:
            subprocess.run(["umount", "--lazy", disk], check=True)
    size = len(resident_mb) // 4
    quarters = [median(resident_mb[n * size : (n + 1) * size]) for n in range(4)]
    print(json.dumps(found | faults | {"resident_mb_by_quarter": quarters}))
    failures = [found[key] for key in ("lost", "doubled", "left_behind", "problems")]
    sys.exit(any([*failures, faults["crashes"], quarters[3] > MOST_GROWTH * quarters[1]]))


if __name__ == "__main__":
    main()
