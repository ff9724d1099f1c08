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
}
_PANELS = {"evidence": "Evidence turns in the context", "answer": "Answer words in the context"}


def plot_recall(results: Mapping[str, Mapping[int, Mapping[str, Any]]], path: Path) -> None:
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    panels = figure.subplots(1, len(_PANELS), sharey=True)
    for axes, (measure, title) in zip(panels, _PANELS.items(), strict=True):
        for system, by_budget in results.items():
            label, colour, marker = _STYLES[system]
            shares = [figures[measure] for figures in by_budget.values()]
            axes.plot(list(by_budget), shares, label=label, color=colour, marker=marker)
            axes.set_xscale("log")
            axes.set_xticks(list(by_budget), [f"{budget:,}" for budget in by_budget])
        axes.set(title=title, xlabel="Budget in tokens")
        axes.minorticks_off()
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylim(top=1)
    panels[0].legend(frameon=False, loc="lower right")
    # Text stays text, and the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "memreel"}):
        figure.savefig(path, metadata={"Date": None})
