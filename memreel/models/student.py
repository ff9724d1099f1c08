"""A linear imitation of LLMLingua-2, for when no LLM will read what compression leaves.

It rates a word by itself and its neighbours, from weights that `scripts/training` fits to the real
model's choices.
"""

import re
from collections.abc import Sequence
from functools import cache
from math import ceil
from pathlib import Path
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from memreel.events.base import Span
from memreel.models.protocols import Floats
from memreel.text.tokens import CJK

WEIGHTS = Path(__file__).parent / "weights" / "student.safetensors"
BUCKETS = 1 << 16

_WORD = re.compile(rf"[{CJK}]|[^\W{CJK}]+|\S")


class Student:
    revision = "memreel/llmlingua-2-student"

    def keep(self, texts: Sequence[str], rate: float) -> list[list[Span]]:
        return [_best_words(text, rate) for text in texts]

    def attention(self, texts: Sequence[str], *, joint: bool) -> None:
        """It has none."""


def features(text: str) -> tuple[list[Span], NDArray[np.intp]]:
    """Where each word is, and a row of the weights that count for it."""
    found = list(_WORD.finditer(text))
    words = ["<", *(word[0].casefold() for word in found), ">"]
    rows = [
        [
            crc32(f"{n} {feature}".encode(errors="replace")) % BUCKETS
            for n, feature in enumerate(
                (own, before, after, before + own, own + after, own[-3:], _shape(word[0]))
            )
        ]
        for word, before, own, after in zip(found, words, words[1:], words[2:], strict=False)
    ]
    return [word.span() for word in found], np.array(rows, np.intp)


def _shape(word: str) -> tuple[int, bool, bool, bool]:
    return min(len(word), 9), word.istitle(), word.isalpha(), word.isdigit()


def _best_words(text: str, rate: float) -> list[Span]:
    spans, rows = features(text)
    if not spans:
        return []
    order = np.argsort(-_weights()[rows].sum(axis=1), kind="stable")
    return [spans[n] for n in sorted(order[: ceil(rate * len(spans))])]


@cache
def _weights() -> Floats:
    return load_file(WEIGHTS)["weight"].astype(np.float32)
