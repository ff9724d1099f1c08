"""One system's grades, conversation after conversation."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from benchmarks.command import print_heading, print_row
from benchmarks.datasets import Conversation
from benchmarks.measures import MEASURES, characters, grade_context, grade_store
from benchmarks.peers import System

Figures = dict[str, Any]
Samples = defaultdict[str, list[float]]


class Tally:
    def __init__(self, budgets: Sequence[int]) -> None:
        self._store = Samples(list)
        self._contexts = {budget: Samples(list) for budget in budgets}
        self._by_kind = {budget: Samples(list) for budget in budgets}
        self._working = self._said = 0

    def examine(self, system: System, chat: Conversation) -> None:
        system.remember(chat)
        kept = system.working_set(chat)
        self._working += characters(kept)
        self._said += chat.characters
        for measure, mark in grade_store(chat, kept):
            self._store[measure].append(mark)
        for question in chat.questions:
            within = system.ask(chat, question.question)
            for budget, samples in self._contexts.items():
                for measure, mark in grade_context(chat, question, within(budget), budget):
                    samples[measure].append(mark)
                    if measure == "evidence":
                        self._by_kind[budget][question.kind].append(mark)

    def figures(self, budget: int) -> Figures:
        """A measure is None where the data lacks its labels."""
        samples = self._store | self._contexts[budget] | {"working": [self._working / self._said]}
        by_kind = sorted(self._by_kind[budget].items())
        return {measure: _mean(samples[measure]) for measure in MEASURES} | {
            "over_budget": sum(samples["over_budget"]),
            "evidence_by_kind": {kind: _mean(marks) for kind, marks in by_kind},
        }


def _mean(marks: Sequence[float]) -> float | None:
    return round(fmean(marks), 3) if marks else None


def print_table(names: Sequence[str], rows: Sequence[Figures]) -> None:
    """Without the columns that no row has a figure for."""
    shown = [name for name in names if any(row.get(name) is not None for row in rows)]
    print_heading(*shown)
    for row in rows:
        print_row(*("" if row.get(name) is None else row[name] for name in shown))
