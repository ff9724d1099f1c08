"""The figure for the docs."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure

_STYLES = {
    "memreel": ("memreel", "#0072b2", "o"),
    "bm25": ("BM25", "#777777", "s"),
    "mem0": ("mem0", "#d55e00", "^"),
    "hindsight": ("Hindsight", "#009e73", "D"),
}
_PANELS = {
    "evidence": "Evidence turns in the context",
    "answer": "Answer words in the context",
    "noise": "Budget spent when nothing is needed",
    "junk": "Hits not worth remembering",
    "stale": "Contexts that are stale",
}


def plot_recall(results: Mapping[str, Mapping[int, Mapping[str, Any]]], path: Path) -> None:
    """A panel for each measure that the data has the labels for."""
    rows = [figures for by_budget in results.values() for figures in by_budget.values()]
    measures = [name for name in _PANELS if any(row[name] is not None for row in rows)]
    figure = Figure(figsize=(4 * len(measures), 3.2), layout="constrained")
    [panels] = figure.subplots(1, len(measures), sharey=True, squeeze=False)
    for axes, measure in zip(panels, measures, strict=True):
        for system, by_budget in results.items():
            label, colour, marker = _STYLES[system]
            shares = [figures[measure] for figures in by_budget.values()]
            axes.plot(list(by_budget), shares, label=label, color=colour, marker=marker)
            axes.set_xscale("log")
            axes.set_xticks(list(by_budget), [f"{budget:,}" for budget in by_budget])
        axes.set(title=_PANELS[measure], xlabel="Budget in tokens")
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylim(top=1)
    panels[0].legend(frameon=False, loc="lower right")
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "memreel"}):
        figure.savefig(path, metadata={"Date": None})
