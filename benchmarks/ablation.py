"""What each stage adds: recall with one thing changed at a time, and under each preset.

    python -m benchmarks.ablation locomo10.json
    python -m benchmarks.ablation PrefEval/benchmark_dataset --budget 300

The method is that of `benchmarks.recall`, at one budget and with no LLM. `kept` is the share of
tokens that compression kept. The last columns count the events that show a stage at work.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

from rich.console import Console
from rich.progress import track

from benchmarks.caching import cached_models
from benchmarks.command import parser_for, positive, report
from benchmarks.datasets import Conversation, load
from benchmarks.measures import MEASURES
from benchmarks.peers import open_memreel, without_llm
from benchmarks.tally import Figures, Tally, print_table
from memreel import Models
from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.events.forming import SegmentClosed, TurnCompressed
from memreel.events.sleep import ConflictDecided, MemoriesMerged, MemoryFaded, MergeRejected
from memreel.models.student import Student

OFF = {"enabled": False}
VARIANTS: dict[str, dict[str, Any]] = {
    "default": {},
    "llmlingua": {"compression": {"compressor": "memreel"}},
    "compression-0.4": {"compression": {"rate": 0.4}},
    "compression-0.8": {"compression": {"rate": 0.8}},
    "no-compression": {"compression": OFF},
    "attention-alone": {"segmentation": {"similarity": False}},
    "no-segmentation": {"segmentation": OFF},
    "no-summaries": {"summary": OFF},
    # The long-term layer forgets as the short-term one does.
    "one-layer": {"decay": {"long_shape": 1.2, "long_dormant_days": 180}},
    "no-decay": {"decay": OFF},
    "no-conflicts": {"conflicts": OFF},
    "no-fusion": {"fusion": OFF},
    "lean": {"preset": "lean"},
    "paper": {"preset": "paper"},
}
DECISIONS = ("segments", "superseded", "fusions", "refused", "faded")
COLUMNS = ("variant", *MEASURES, "multi_hop", "kept", *DECISIONS)


def ablate(chats: Sequence[Conversation], names: Sequence[str], budget: int) -> Figures:
    tallies = {name: Tally([budget]) for name in names}
    work = {name: Counter[str]() for name in names}
    for chat in track(chats, "Conversations", console=Console(stderr=True), transient=True):
        shared = cached_models(without_llm())
        for name, tally in tallies.items():
            settings = without_llm(**VARIANTS[name])
            is_taught = isinstance(Models(settings).scorer, Student)
            models = Models(settings, **shared | ({"scorer": None} if is_taught else {}))
            with open_memreel(settings, models=models) as system:
                tally.examine(system, chat)
                work[name] += _work(system.memory.events(chat.id))
    result: Figures = {"budget": budget, "questions": sum(len(chat.questions) for chat in chats)}
    for name, counts in work.items():
        result[name] = figures = tallies[name].figures(budget)
        figures["multi_hop"] = figures["evidence_by_kind"].get("multi-hop")
        figures["kept"] = round(counts["kept"] / counts["read"], 3) if counts["read"] else 1.0
        figures.update({decision: counts[decision] for decision in DECISIONS})
    print_table(COLUMNS, [{"variant": name} | result[name] for name in work])
    return result


def _work(events: Iterable[Event[Payload]]) -> Counter[str]:
    counts: Counter[str] = Counter()
    for event in events:
        match event.data:
            case TurnCompressed(tokens_before=read, tokens_after=kept):
                counts.update(read=read, kept=kept)
            case SegmentClosed():
                counts["segments"] += 1
            case ConflictDecided(superseded=True):
                counts["superseded"] += 1
            case MemoriesMerged(kind="fusion"):
                counts["fusions"] += 1
            case MergeRejected():
                counts["refused"] += 1
            case MemoryFaded():
                counts["faded"] += 1
    return counts


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=list(VARIANTS))
    parser.add_argument("--budget", type=positive, default=1000, help="tokens of context")
    args = parser.parse_args()
    report(lambda: ablate(load(args.data, args.first), args.variants, args.budget))


if __name__ == "__main__":
    main()
