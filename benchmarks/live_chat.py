"""What a live chat adds to the log: a context before each user turn, and a sleep every 20 turns.

    python -m benchmarks.live_chat locomo10.json

The turns are the short ones of the data, and the models are the real ones. In `alternating` every
other turn is the assistant's. In `user_only` each one is the user's, and so has a context. The
figure is the size of the closed log over the number of turns.
"""

import tempfile
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from benchmarks.command import parser_for, positive, report
from benchmarks.datasets import load
from memreel import Memory, copy
from memreel.events import codec
from memreel.log.embedded import LOG_FILE

SHORT_CHARACTERS = 140
TURNS_PER_SLEEP = 20
START = datetime(2025, 1, 6, 9, tzinfo=UTC)
WORKLOADS = {"alternating": ("user", "assistant"), "user_only": ("user",)}


def chat(memory: Memory, texts: Sequence[str], roles: Sequence[str]) -> None:
    for n, text in enumerate(texts):
        day, minute = divmod(n, TURNS_PER_SLEEP)
        now, role = START + timedelta(days=day, minutes=minute), roles[n % len(roles)]
        if role == "user":
            memory.context(text, "ana", now=now)
        memory.add({"role": role, "content": text}, "ana", session_id=str(day), at=now)
        if minute == TURNS_PER_SLEEP - 1:
            memory.sleep("ana", now=now)


def measure(texts: Sequence[str], roles: Sequence[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, archive = Path(scratch, "store"), Path(scratch, "backup.jsonl")
        with Memory(folder) as memory:
            chat(memory, texts, roles)
        copy(folder, archive)
        sizes: Counter[str] = Counter()
        for line in archive.read_bytes().splitlines()[1:-1]:
            sizes[codec.type_of(line)] += len(line)
        return {
            "bytes_per_turn": (folder / LOG_FILE).stat().st_size // len(texts),
            "as_json": sizes.total() // len(texts),
            "largest_as_json": {kind: size // len(texts) for kind, size in sizes.most_common(5)},
        }


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--turns", type=positive, default=400, help="default: 400")
    args = parser.parse_args()

    def run() -> dict[str, Any]:
        said = (turn.content for one in load(args.data, args.first) for turn in one.turns)
        texts = [text for text in said if len(text) <= SHORT_CHARACTERS][: args.turns]
        return {"turns": len(texts)} | {n: measure(texts, roles) for n, roles in WORKLOADS.items()}

    report(run)


if __name__ == "__main__":
    main()
