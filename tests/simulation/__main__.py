"""Run the fault simulation for many seeds. A failure prints its seed.

python -m tests.simulation --seeds 1000
"""

import argparse
import json
import logging
import sys
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.simulation.world import ACTIONS, simulate


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=100, help="how many")
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--actions", type=int, default=ACTIONS, help="the length of a run")
    parser.add_argument(
        "--sweep",
        action="store_true",
        help="in place of random faults, run each seed once for a crash at each commit point",
    )
    args = parser.parse_args()
    logging.getLogger("memreel").setLevel(logging.CRITICAL)
    runs, failed, started = [], [], time.perf_counter()

    def run(seed, crash_at=None):
        with TemporaryDirectory() as folder:
            runs.append(simulate(seed, Path(folder), actions=args.actions, crash_at=crash_at))
        return runs[-1]

    for seed in range(args.start, args.start + args.seeds):
        try:
            points = run(seed, 0 if args.sweep else None).points
            for point in range(1, points + 1) if args.sweep else ():
                run(seed, point)
        except AssertionError as failure:
            if args.seeds == 1:
                raise
            print(failure, file=sys.stderr)
            failed.append(seed)
    summary = {
        "seeds": args.seeds,
        "failed": failed,
        "runs": len(runs),
        "seconds": round(time.perf_counter() - started, 1),
        "faults": dict(sorted(sum((run.faults for run in runs), Counter()).items())),
        "events": Counter(kind for run in runs for _, kind in run.events),
    }
    print(json.dumps(summary))
    sys.exit(bool(failed))


if __name__ == "__main__":
    main()
