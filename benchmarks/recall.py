"""Recall at several context budgets, for memreel, BM25 and mem0 in one run.

    python -m benchmarks.recall locomo10.json --plot recall.svg

Each conversation is added session by session, and memreel sleeps after each. Every question then
gets a context at each budget, which `benchmarks.measures` grades. `working` is the characters that
a search goes through, over the characters said.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from statistics import fmean
from typing import Any, get_args

from benchmarks import peers
from benchmarks.command import parser_for, positive, print_heading, print_row, report
from benchmarks.datasets import Conversation, load
from benchmarks.measures import Grade, grade
from memreel.settings.section import Preset

BUDGETS = (250, 500, 1000, 2000, 4000)
SYSTEMS = ("memreel", "bm25", "mem0")

Figures = dict[str, Any]


class Tally:
    """One system's grades, conversation after conversation."""

    def __init__(self, budgets: Sequence[int]) -> None:
        self._grades: dict[int, dict[str, list[Grade]]] = {b: defaultdict(list) for b in budgets}
        self._working = self._said = 0

    def examine(self, system: peers.System, chat: Conversation) -> None:
        system.remember(chat)
        self._working += system.working_characters(chat)
        self._said += chat.characters
        said = {turn.id: turn.content for turn in chat.turns}
        for question in chat.questions:
            within = system.ask(chat, question.question)
            for budget, by_kind in self._grades.items():
                by_kind[question.kind].append(grade(question, within(budget), said, budget))

    def figures(self, budget: int) -> Figures:
        by_kind = dict(sorted(self._grades[budget].items()))
        grades = [one for kind in by_kind.values() for one in kind]
        return {
            "evidence": _mean(one.evidence for one in grades),
            "answer": _mean(one.answer for one in grades),
            "working": round(self._working / self._said, 3),
            "over_budget": sum(one.over_budget for one in grades),
            "evidence_by_kind": {k: _mean(one.evidence for one in by_kind[k]) for k in by_kind},
        }


def _mean(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return round(fmean(known), 3) if known else None


def _open(name: str, args: argparse.Namespace) -> AbstractContextManager[peers.System]:
    if name == "memreel":
        return peers.open_memreel(peers.without_llm(preset=args.preset), deep=args.deep)
    return peers.open_mem0() if name == "mem0" else nullcontext(peers.Bm25())


def _compare(args: argparse.Namespace) -> Figures:
    chats = load(args.data, args.first)
    result: Figures = {"questions": sum(len(chat.questions) for chat in chats)}
    result |= {"conversations": len(chats), "preset": args.preset, "deep": args.deep}
    if "mem0" in args.systems:
        result["mem0_has"] = peers.mem0_facts()
    print_heading("System", "Budget", "Evidence", "Answer", "Working")
    for name in args.systems:
        tally = Tally(args.budgets)
        with _open(name, args) as system:
            for chat in chats:
                tally.examine(system, chat)
        result[name] = {budget: tally.figures(budget) for budget in sorted(args.budgets)}
        for budget, figures in result[name].items():
            print_row(name, budget, figures["evidence"], figures["answer"], figures["working"])
    if args.plot:
        from benchmarks.plot import plot_recall

        plot_recall({name: result[name] for name in args.systems}, args.plot)
    return result


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=SYSTEMS)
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
