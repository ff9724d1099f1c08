"""What conflict resolution ends that it should, and what it ends that it should not. No LLM.

    python -m benchmarks.conflicts                          # our own pairs
    python -m benchmarks.conflicts pairs.jsonl              # yours
    python -m benchmarks.conflicts --read locomo10.json     # list what is superseded there

A pair is a line with `old`, `new` and a `label`: "update", or anything else where both stay true.
`old` is said, then `new` ten days later, with a sleep after each. An update is
caught if `old` ends superseded and `new` active; a true pair is harmed unless both stay active.

The pairs in data/ are model-written and model-labelled. Nothing is trained on them. Thresholds
may be tuned on `tuning.jsonl` and on no other, so only its misses are listed. Pairs that name a
`language` are run with the `multilingual` preset.

The peers are the obvious ways to do without training: end the older statement if the two are alike,
if the NLI model sees a contradiction, or if both hold, each at memreel's own threshold.
"""

import argparse
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import fmean
from typing import Any

from pydantic import BaseModel, ValidationError

from benchmarks.command import positive, print_heading, print_row, report
from benchmarks.datasets import Conversation, load
from benchmarks.peers import open_memreel, without_llm
from memreel import Memory, Models, Settings
from memreel.errors import InvalidInput, explain
from memreel.events.sleep import ConflictDecided

OUR_FILES = [
    Path(__file__).parent / "data" / f"{name}.jsonl"
    for name in ("unseen_pairs", "unseen_languages", "tuning", "held_out")
]
UNSEEN = ("held_out", "unseen")
START = datetime(2025, 3, 3, 12, tzinfo=UTC)


class Pair(BaseModel):
    old: str
    new: str
    label: str
    language: str | None = None

    @property
    def is_update(self) -> bool:
        return self.label == "update"


def read_pairs(path: Path) -> list[Pair]:
    try:
        lines = path.read_text(encoding="utf-8-sig").splitlines()
        pairs = [Pair.model_validate_json(line) for line in lines if line.strip()]
    except ValidationError as error:
        raise InvalidInput(f"{path} has a line that is not a pair: {explain(error)}") from None
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot read {path}: {error}") from None
    if {pair.is_update for pair in pairs} != {True, False}:
        raise InvalidInput(f'{path} needs pairs labelled "update", and others')
    return pairs


def is_handled(pair: Pair, memory: Memory, user_id: str) -> bool:
    for turn_id, at in (("old", START), ("new", START + timedelta(days=10))):
        turn = {"id": turn_id, "role": "user", "content": getattr(pair, turn_id)}
        memory.add(turn, user_id=user_id, session_id=turn_id, at=at)
        memory.sleep(user_id=user_id, now=at)
    active, ended = (
        {turn for m in memory.memories(user_id=user_id, status=status) for turn in m.turn_ids}
        for status in ("active", "superseded")
    )
    if pair.is_update:
        return "old" in ended and "new" in active
    return active == {"old", "new"} and not ended


def peers_handle(pair: Pair, models: Models, settings: Settings) -> dict[str, bool]:
    old, new = models.embedder.embed([pair.old, pair.new])
    [inference] = models.nli.infer([(pair.new, pair.old)])
    is_alike = bool(old @ new >= settings.conflicts.similarity)
    is_denied = inference.contradiction >= settings.conflicts.contradiction
    ends = {"similarity": is_alike, "nli": is_denied, "similarity_and_nli": is_alike and is_denied}
    return {peer: ends_it == pair.is_update for peer, ends_it in ends.items()}


def scores(paths: Sequence[Path]) -> dict[str, Any]:
    files = {path.stem: read_pairs(path) for path in paths}
    result = {}
    for name, pairs in files.items():
        is_english = all(pair.language in (None, "en", "english") for pair in pairs)
        settings = without_llm(**{} if is_english else {"preset": "multilingual"})
        models = Models(settings)
        with open_memreel(settings, models=models) as system:
            handled = [
                {"memreel": is_handled(pair, system.memory, f"pair-{n}")}
                | peers_handle(pair, models, settings)
                for n, pair in enumerate(pairs)
            ]
        for pair, by in zip(pairs, handled, strict=True):
            if not by["memreel"] and not name.startswith(UNSEEN):
                print(f"{'missed' if pair.is_update else 'harmed'}: {pair.old} / {pair.new}")
        result[name] = {way: _rates(pairs, [by[way] for by in handled]) for way in handled[0]}
    print_heading("Pairs", "Way", "Caught", "of", "Harmed", "of")
    for name, ways in result.items():
        for way, rates in ways.items():
            print_row(name, way, *rates.values())
    return result


def _rates(pairs: Sequence[Pair], handled: Sequence[bool]) -> dict[str, float]:
    caught = [right for pair, right in zip(pairs, handled, strict=True) if pair.is_update]
    harmed = [not right for pair, right in zip(pairs, handled, strict=True) if not pair.is_update]
    return {
        "caught": round(fmean(caught), 3),
        "updates": len(caught),
        "harmed": round(fmean(harmed), 3),
        "true_pairs": len(harmed),
    }


def supersessions(chats: Sequence[Conversation]) -> dict[str, Any]:
    """Each is printed for a reader to judge, since most sets label no updates."""
    rules = Counter[str]()
    for chat in chats:
        with open_memreel(without_llm()) as system:
            chat.live_through(system.memory)
            for rule, older, newer in _superseded(system.memory, chat.id):
                rules[rule] += 1
                print(f"{chat.id}, {rule}\n  older: {older}\n  newer: {newer}", flush=True)
    turns = sum(len(chat.turns) for chat in chats)
    return {"turns": turns, "superseded": rules.total(), "by_rule": dict(rules)}


def _superseded(memory: Memory, user_id: str) -> Iterator[tuple[str, str, str]]:
    texts = {m.id: m.text for m in memory.memories(user_id=user_id, status=None)}
    for event in memory.events(user_id=user_id):
        if isinstance(event.data, ConflictDecided) and event.data.superseded:
            yield event.data.rule, texts[event.data.older], texts[event.data.newer]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("pairs", nargs="*", type=Path, default=OUR_FILES, help="files of pairs")
    parser.add_argument("--read", metavar="DATA", help="a set of conversations")
    parser.add_argument("--first", type=positive, metavar="N", help="read only N conversations")
    args = parser.parse_args()
    report(lambda: supersessions(load(args.read, args.first)) if args.read else scores(args.pairs))


if __name__ == "__main__":
    main()
