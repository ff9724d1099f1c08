"""What sharing and redaction cost, as ratios from one run.

    python -m benchmarks.teams locomo10.json

`context` gives each of the first three conversations a stream, and asks the first one's questions
of that stream alone and of all three, with the real embedder. `add` stores the turns one by one,
with and without redaction. The two sides of a ratio take turns, so they share the machine's moods.
`redacted` counts the turns of the whole file that change, and `--show` prints them for judging.
"""

import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.command import parser_for, positive, report
from benchmarks.datasets import load
from benchmarks.datasets.shape import Conversation
from memreel import Memory
from memreel.text.secrets import redact
from tests.fakes import fake_models

STREAMS = ("ana", "team:one", "team:two")


def compared(
    plain: Callable[[str], object], dearer: Callable[[str], object], texts: Sequence[str]
) -> dict[str, float]:
    seconds: dict[Callable[[str], object], list[float]] = {plain: [], dearer: []}
    for number, text in enumerate(texts):
        for call in (plain, dearer)[:: 1 if number % 2 else -1]:
            started = time.perf_counter()
            call(text)
            seconds[call].append(time.perf_counter() - started)
    without, with_ = (median(runs) * 1000 for runs in seconds.values())
    return {"ms": round(without, 3), "ms_with": round(with_, 3), "ratio": round(with_ / without, 2)}


def context(folder: Path, chats: Sequence[Conversation]) -> dict[str, float]:
    with Memory(folder, preset="lean") as memory:
        for user_id, chat in zip(STREAMS, chats, strict=False):
            memory.add([turn.message() for turn in chat.turns], user_id)
        memory.flush()
        alone = partial(memory.context, user_id=STREAMS[0])
        questions = [one.question for one in chats[0].questions]
        return compared(alone, partial(alone, also=STREAMS[1:]), questions * 2)


def add(folder: Path, texts: Sequence[str]) -> dict[str, float]:
    with (
        Memory(folder / "off", models=fake_models(), privacy={"redact": False}) as off,
        Memory(folder / "on", models=fake_models()) as on,
    ):
        return compared(partial(off.add, user_id="ana"), partial(on.add, user_id="ana"), texts)


def redacted(texts: Sequence[str], *, show: bool) -> dict[str, Any]:
    started = time.perf_counter()
    changed = [cleaned.text for cleaned in map(redact, texts) if cleaned.kinds]
    took_us = (time.perf_counter() - started) * 1e6
    for text in changed if show else ():
        place = text.index("[redacted")
        print(repr(text[max(0, place - 80) : place + 60]))
    return {"turns": len(texts), "changed": len(changed), "us_a_turn": round(took_us / len(texts))}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--turns", type=positive, default=1000, help="to add; default: 1000")
    parser.add_argument("--only", choices=["context", "add", "redacted"], action="append")
    parser.add_argument("--show", action="store_true", help="print what was redacted")
    args = parser.parse_args()

    def run() -> dict[str, Any]:
        chats = load(args.data, args.first)
        texts = [turn.content for chat in chats for turn in chat.turns]
        with tempfile.TemporaryDirectory() as scratch:
            parts = {
                "redacted": partial(redacted, texts, show=args.show),
                "add": partial(add, Path(scratch), texts[: args.turns]),
                "context": partial(context, Path(scratch, "shared"), chats),
            }
            return {name: parts[name]() for name in args.only or parts}

    report(run)


if __name__ == "__main__":
    main()
