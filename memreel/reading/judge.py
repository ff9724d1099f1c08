"""How likely one statement is to end another, from their readings. It runs no language model."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from math import log, log1p
from typing import Any, NamedTuple

import numpy as np
from safetensors.numpy import load_file

from memreel.models.protocols import Floats
from memreel.reading.heads import WEIGHTS, Scores
from memreel.text.english.terms import keywords
from memreel.text.english.words import VAGUE
from memreel.text.tokens import count_tokens

ONE_AT_A_TIME = frozenset(
    {"home", "job", "boss", "study", "partner", "household", "name", "age", "vehicle", "commute"}
    | {"diet", "children"}
)
"""Attributes of which a person mostly has one value. The judge learns what that is worth."""

_NUMBER = re.compile(r"\d+")


class Statement(NamedTuple):
    """A text as it is compared."""

    text: str
    scores: Scores
    direction: Floats
    """Its vector, from the corpus's centre."""
    attributes: Floats
    words: frozenset[str]

    @classmethod
    def of(cls, text: str, scores: Scores, offset: Floats) -> "Statement":
        attributes = [share * (name != "none") for name, share in scores["attribute"].items()]
        return cls(
            text,
            scores,
            offset / (np.linalg.norm(offset) or 1),
            np.array(attributes, np.float32),
            frozenset(keywords(text) - VAGUE),
        )


def features(older: Statement, newer: Statement) -> list[float]:
    old, new = older.scores, newer.scores
    both = older.attributes * newer.attributes
    shared = len(older.words & newer.words)
    numbers = [set(_NUMBER.findall(one.text)) for one in (older, newer)]
    found = [
        float(older.direction @ newer.direction),
        float(both.sum()),
        float(np.sqrt(both).sum()),
        competing(older, newer),
        sum(share * new["category"][name] for name, share in old["category"].items()),
        abs(old["subject"]["other"] - new["subject"]["other"]),
        min(shared, 4) / 4,
        shared / max(1, len(older.words)),
        shared / max(1, len(newer.words)),
        float(all(numbers) and numbers[0] != numbers[1]),
        float(bool(numbers[0]) != bool(numbers[1])),
        float(newer.words <= older.words),
        float(older.words <= newer.words),
    ]
    for one in (older, newer):
        scores = one.scores
        found += [
            *(_log_odds(scores[head]["yes"]) for head in ("change", "holds", "adds")),
            scores["change"]["yes"],
            scores["holds"]["yes"],
            scores["subject"]["other"],
            scores["voice"]["supposed"],
            scores["attribute"]["none"],
            scores["language"]["other"],
            log1p(min(count_tokens(one.text), 30)) / 3,
            *scores["category"].values(),
        ]
    return found


def competing(older: Statement, newer: Statement) -> float:
    """How likely both are to be about one attribute that has one value at a time."""
    both = older.attributes * newer.attributes
    return float(both @ _one_at_a_time(tuple(older.scores["attribute"])))


def odds(rows: Sequence[Sequence[float]], tensors: Mapping[str, Any] | None = None) -> Floats:
    """The log-odds of an ending for each row of `features`, by one hidden layer."""
    w = tensors or _shipped()
    hidden = np.maximum(0, np.array(rows, np.float32) @ w["hidden"] + w["hidden_bias"])
    return np.asarray(hidden @ w["output"] + w["output_bias"])


def _log_odds(share: float) -> float:
    return log((share + 0.01) / (1.01 - share)) / 4


@cache
def _one_at_a_time(attributes: tuple[str, ...]) -> Floats:
    return np.array([name in ONE_AT_A_TIME for name in attributes], np.float32)


@cache
def _shipped() -> dict[str, Any]:
    return load_file(WEIGHTS / "judge.safetensors")
