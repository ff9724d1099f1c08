"""What each stage costs for one long turn of prose, and for one ten times as long.

    python -m benchmarks.long_turn locomo10.json

The prose is the data's turns, joined. Each size runs in a process of its own, whose address space
is capped, with fake models so that only memreel's own work is timed. Times are processor seconds.
"""

import resource
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path
from typing import Any

from benchmarks.command import parser_for, positive, print_heading, print_row, report
from benchmarks.datasets import load
from benchmarks.synthetic import START, apart, opened
from memreel.processors import pipeline
from memreel.processors.step import Step

MEMORY_CAP_BYTES = 4 * 2**30


def costs(text: str) -> dict[str, float]:
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_CAP_BYTES, MEMORY_CAP_BYTES))
    seconds: Counter[str] = Counter()
    plan = pipeline.plan

    def timed(work: Callable[[], Any], stage: Callable[[Any], str]) -> Any:
        started = time.thread_time()
        result = work()
        seconds[stage(result)] += time.thread_time() - started  # type: ignore[assignment]
        return result

    def timed_plan(*arguments: Any) -> Any:
        step = timed(lambda: plan(*arguments), lambda step: getattr(step, "name", "decay"))
        if not isinstance(step, Step):
            return step
        return Step(step.name, lambda: timed(step.run, lambda _: step.name), None, step.memories)

    pipeline.plan = timed_plan
    with tempfile.TemporaryDirectory() as folder, opened(Path(folder)) as memory:
        memory.add("I live in Oslo. I moved to Rome. My dog is called Bo.", "warm", at=START)
        memory.sleep("warm", now=START)
        seconds.clear()
        timed(lambda: memory.add(text, "ana", at=START), lambda _: "add")
        started = time.process_time()
        memory.sleep("ana", now=START + timedelta(days=1))
        whole = time.process_time() - started
        timed(lambda: memory.context("What did she paint?", "ana"), lambda _: "context")
    return {**seconds, "whole sleep": whole}


def run(prose: str, size: int) -> dict[str, Any]:
    (small, small_mb), (large, large_mb) = (apart(costs, prose[:n]) for n in (size // 10, size))
    print_heading("Stage", f"{size // 10:,} characters", f"{size:,}", "Ratio")
    ratios = {stage: round(large[stage] / small[stage], 1) for stage in small}
    for stage, ratio in ratios.items():
        print_row(stage, f"{small[stage]:.3f}", f"{large[stage]:.3f}", ratio)
    return {"ratios": ratios, "peak_mb": [small_mb, large_mb]}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--characters", type=positive, default=470_000, help="default: 470,000")
    args = parser.parse_args()

    def prose() -> str:
        said = " ".join(turn.content for one in load(args.data, args.first) for turn in one.turns)
        return said * (1 + args.characters // len(said))

    report(lambda: run(prose(), args.characters))


if __name__ == "__main__":
    main()
