"""Topic segmentation on DialSeg711, for each rule and each signal.

    python -m benchmarks.segmentation dialseg711

DATA is the published folder, with a line of "=" between topics, or JSON Lines of
{"utterances": [...], "segments": [lengths]}. Each dialogue goes through a real store, with its
speakers as user and assistant in turn, and the segments are read from the log. Pk (Beeferman et
al. 1999) is the chance that two turns, half a mean segment apart, are wrongly joined or parted.
"""

import argparse
import re
from collections.abc import Sequence
from contextlib import ExitStack
from itertools import cycle
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from pydantic import BaseModel

from benchmarks.caching import cached_models
from benchmarks.command import positive, print_heading, print_row, report
from memreel import Memory, Models, Settings
from memreel.errors import InvalidInput
from memreel.events.forming import SegmentClosed

WITHOUT_ROLES = "cohesion_without_roles"
VARIANTS: dict[str, dict[str, Any]] = {
    "cohesion": {},
    "cohesion_similarity": {"attention": False},
    "cohesion_attention": {"similarity": False},
    WITHOUT_ROLES: {},
    "lightmem": {"rule": "lightmem"},
    "lightmem_similarity": {"rule": "lightmem", "attention": False},
    "lightmem_attention": {"rule": "lightmem", "similarity": False},
    "off": {"enabled": False},
}


class Dialogue(BaseModel):
    utterances: list[str]
    segments: list[int]


def load(path: Path) -> list[Dialogue]:
    try:
        if path.is_dir():
            return [_published(file.read_text("utf-8-sig")) for file in sorted(path.glob("*.txt"))]
        lines = path.read_text("utf-8-sig").split("\n")
        return [Dialogue.model_validate_json(line) for line in lines if line.strip()]
    except (OSError, ValueError) as error:
        raise InvalidInput(f"cannot read {path} as DialSeg711 ({type(error).__name__})") from None


def _published(text: str) -> Dialogue:
    parts = re.split(r"(?m)^=+\s*$", text)
    topics = [lines for part in parts if (lines := re.findall(r"\S.*", part))]
    utterances = [line for topic in topics for line in topic]
    return Dialogue(utterances=utterances, segments=[len(topic) for topic in topics])


def pk(truth: Sequence[int], found: Sequence[int]) -> float:
    """Both are the lengths of the segments."""
    gap = max(2, round(fmean(truth) / 2))
    real, ours = (np.arange(len(lengths)).repeat(lengths) for lengths in (truth, found))
    return float(np.mean((real[gap:] == real[:-gap]) != (ours[gap:] == ours[:-gap])))


def segment(memory: Memory, user_id: str, texts: list[str], roles: list[str]) -> list[int]:
    turns = zip(texts, cycle(roles))
    memory.add([{"role": role, "content": text} for text, role in turns], user_id)
    memory.flush(user_id)
    events = (event.data for event in memory.events(user_id))
    return [len(data.turns) for data in events if isinstance(data, SegmentClosed)]


def compare(dialogues: list[Dialogue]) -> dict[str, Any]:
    if not dialogues:
        raise InvalidInput("the data holds no dialogue")
    models = cached_models(Settings())
    found: dict[str, list[list[int]]] = {name: [] for name in VARIANTS}
    with ExitStack() as stack:
        folder, stores = Path(stack.enter_context(TemporaryDirectory())), {}
        for name, rules in VARIANTS.items():
            settings = Settings.load(segmentation=rules, summary={"enabled": False})
            store = Memory(folder / name, settings, models=Models(settings, **models))
            stores[name] = stack.enter_context(store)
        # All variants take one dialogue before the next, while the model's pass over it is fresh.
        for number, dialogue in enumerate(dialogues):
            for name, memory in stores.items():
                roles = ["user"] if name == WITHOUT_ROLES else ["user", "assistant"]
                found[name].append(segment(memory, str(number), dialogue.utterances, roles))
    truths = [dialogue.segments for dialogue in dialogues]
    scores = {name: round(fmean(map(pk, truths, own)), 3) for name, own in found.items()}
    print_heading("Variant", "Pk", f"Segments (true: {sum(map(len, truths))})")
    for name, score in scores.items():
        print_row(name, score, sum(map(len, found[name])))
    return {"pk": scores["cohesion"], "dialogues": len(dialogues), "pk_by_variant": scores}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="DialSeg711, as a folder or as JSON Lines")
    parser.add_argument(
        "--first", type=positive, default=100, metavar="N", help="how many dialogues (default: 100)"
    )
    args = parser.parse_args()
    report(lambda: compare(load(args.data)[: args.first]))


if __name__ == "__main__":
    main()
