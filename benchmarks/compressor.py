"""memreel's LLMLingua-2 pass beside the `llmlingua` package: speed, and whether they agree.

    python -m benchmarks.compressor locomo10.json

All run the same model over the same chat turns, loaded before the clock starts. Agreement is the
share of words on which a compressor and the package make the same choice.
"""

import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from types import SimpleNamespace
from typing import Any
from unittest.mock import patch

from benchmarks.command import parser_for, positive, print_heading, print_row, report
from benchmarks.datasets import load
from memreel.events.base import Span
from memreel.models import hub, scorer_for
from memreel.settings.sensory import Compression

COMPRESSORS = {
    "llmlingua": Compression(compressor="llmlingua"),
    "memreel_float32": Compression(precision="float32"),
    "memreel": Compression(compressor="memreel"),
    "student": Compression(compressor="student"),
}


@contextmanager
def word_pieces_for_tiktoken() -> Iterator[None]:
    """The package downloads OpenAI's vocabulary, only to weigh each word by its length.

    With the model's own word pieces in its place, it needs no network and weighs as memreel does.
    """
    tokenizer = hub.tokenizer(Compression().model)
    pieces = SimpleNamespace(encode=lambda text: tokenizer.encode(text).ids[1:-1])
    with patch("tiktoken.encoding_for_model", return_value=pieces):
        yield


def agreement(texts: Sequence[str], ours: list[list[Span]], theirs: list[list[Span]]) -> float:
    def holds(spans: list[Span], place: int) -> bool:
        return any(start <= place < end for start, end in spans)

    same = [
        holds(one, word.start()) == holds(other, word.start())
        for text, one, other in zip(texts, ours, theirs, strict=True)
        for word in re.finditer(r"\w+|\S", text)
    ]
    return sum(same) / len(same)


def compare(texts: Sequence[str]) -> dict[str, Any]:
    figures: dict[str, dict[str, float]] = {}
    kept: dict[str, list[list[Span]]] = {}
    print_heading("Compressor", "Turns/s", "CPU ms/turn", "Agreement")
    for name, settings in COMPRESSORS.items():
        scorer = scorer_for(settings)
        with word_pieces_for_tiktoken():
            scorer.keep(["This loads the model."], settings.rate)
        started, cpu_at_start = time.perf_counter(), time.process_time()
        kept[name] = scorer.keep(texts, settings.rate)
        figures[name] = {
            "turns_per_s": round(len(texts) / (time.perf_counter() - started), 2),
            "cpu_ms_per_turn": round(1000 * (time.process_time() - cpu_at_start) / len(texts), 1),
            "agreement": round(agreement(texts, kept[name], kept["llmlingua"]), 4),
        }
        print_row(name, *figures[name].values())
    speedup = figures["memreel"]["turns_per_s"] / figures["llmlingua"]["turns_per_s"]
    return {"speedup": round(speedup, 1), "turns": len(texts), **figures}


def main() -> None:
    parser = parser_for(__doc__, first=2)
    parser.add_argument("--turns", type=positive, default=48, help="how many (default: 48)")
    args = parser.parse_args()

    def measure() -> dict[str, Any]:
        turns = [turn for chat in load(args.data, args.first) for turn in chat.turns]
        said = [turn.content for turn in turns if turn.role == "user"]
        return compare(said[:: max(1, len(said) // args.turns)][: args.turns])

    report(measure)


if __name__ == "__main__":
    main()
