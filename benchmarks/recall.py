"""Recall at several context budgets, for memreel, BM25 and mem0 in one run.

    python -m benchmarks.recall locomo10.json --plot recall.svg
    python -m benchmarks.recall PrefEval/benchmark_dataset --budgets 300
    python -m benchmarks.recall Memora/data/weekly --budgets 1000

Each conversation is added session by session, and memreel sleeps after each. Every question then
gets a context at each budget. `benchmarks.measures` defines the columns, and a set gets those that
it has the labels for. The peers keep every turn whole, and fill the budget with the best that fit.
"""

import argparse
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import get_args

from rich.console import Console
from rich.progress import track

from benchmarks import peers
from benchmarks.command import parser_for, positive, report
from benchmarks.datasets import load
from benchmarks.measures import MEASURES
from benchmarks.tally import Figures, Tally, print_table
from memreel.settings.section import Preset

BUDGETS = (250, 500, 1000, 2000, 4000)
SYSTEMS = ("memreel", "bm25", "mem0")


def _open(name: str, args: argparse.Namespace) -> AbstractContextManager[peers.System]:
    match name:
        case "memreel":
            return peers.open_memreel(peers.without_llm(preset=args.preset), deep=args.deep)
        case "mem0":
            return peers.open_mem0()
        case "hindsight":
            return peers.open_hindsight(args.hindsight)
    return nullcontext(peers.Bm25())


def _compare(args: argparse.Namespace) -> Figures:
    chats = load(args.data, args.first)
    if "mem0" in args.systems:
        peers.require_mem0()
    results: dict[str, dict[int, Figures]] = {}
    # Hindsight goes first, so that a wrong address costs no wait.
    for name in ["hindsight", *args.systems] if args.hindsight else args.systems:
        tally = Tally(args.budgets)
        with _open(name, args) as system:
            for chat in track(chats, name, console=Console(stderr=True), transient=True):
                tally.examine(system, chat)
        results[name] = {budget: tally.figures(budget) for budget in sorted(args.budgets)}
    rows = [
        {"system": name, "budget": budget} | figures
        for name, by_budget in results.items()
        for budget, figures in by_budget.items()
    ]
    print_table(("system", "budget", *MEASURES), rows)
    if args.plot:
        from benchmarks.plot import plot_recall

        plot_recall(results, args.plot)
    size = {"questions": sum(len(chat.questions) for chat in chats), "conversations": len(chats)}
    return size | {"preset": args.preset, "deep": args.deep} | results


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
    parser.add_argument("--hindsight", metavar="URL", help="also measure this Hindsight server")
    parser.add_argument("--budgets", nargs="+", type=positive, default=BUDGETS, metavar="TOKENS")
    parser.add_argument("--preset", choices=get_args(Preset), default="default")
    parser.add_argument("--deep", action="store_true", help="search faded memories and raw turns")
    parser.add_argument("--plot", type=Path, metavar="SVG", help="draw recall against budget")
    args = parser.parse_args()
    if args.plot and not args.plot.parent.is_dir():
        parser.error(f"there is no folder {args.plot.parent}")
    report(lambda: _compare(args))


if __name__ == "__main__":
    main()
