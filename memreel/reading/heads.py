"""Linear heads over a text's n-grams, and over its embedding. A text's scores are their sum.

The n-gram half is the same for every embedder. The other half has a closed form, so that it can be
fitted to a new embedder in the time that it takes to embed the corpus.
"""

import json
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from memreel.models.protocols import Floats
from memreel.reading.corpus import Example
from memreel.reading.ngrams import ngrams

WEIGHTS = Path(__file__).parent / "weights"
CARRIES_OVER = 0.35
"""An embedder reads other languages if, taught in English, it names this share of attributes."""
SHRINKAGE = 0.35
"""How far the spread within classes is drawn towards a sphere: there are few sentences for each."""


class Scores(dict[str, dict[str, float]]):
    """By head, the probability of each label."""

    def best(self, head: str) -> str:
        return max(self[head], key=self[head].__getitem__)


class Meaning(NamedTuple):
    """The half that belongs to one embedder."""

    weight: Floats
    bias: Floats
    centre: Floats
    """The corpus's mean vector. Around it, the cosines of different embedders are alike."""
    is_multilingual: NDArray[np.bool_]


class Heads:
    def __init__(
        self, labels: Mapping[str, Sequence[str]], grams: Sequence[str], tensors: Mapping[str, Any]
    ) -> None:
        self.labels = labels
        self._rows = {gram: row for row, gram in enumerate(grams)}
        self._weight = tensors["weight"].astype(np.float32) * tensors["scale"]
        self._bias, self._blend = tensors["bias"], tensors["blend"]
        self._sizes = [len(names) for names in labels.values()]
        self._starts = np.cumsum([0, *self._sizes[:-1]])

    def logits(self, text: str) -> Floats:
        grams = ngrams(text)
        # In order, so that the sum does not depend on how this process hashes strings.
        rows = sorted(self._rows[gram] for gram in grams if gram in self._rows)
        return np.asarray(self._weight[rows].sum(axis=0) / len(grams) ** 0.5 + self._bias)

    def scores(self, text: str, meaning: Floats | None = None) -> Scores:
        """`meaning` is the logits of the embedder's half. Without it, the words alone are read."""
        logits = self.logits(text)
        if meaning is not None:
            logits = self._blend[0] * logits + self._blend[1] * meaning + self._blend[2]
        peaks = np.repeat(np.maximum.reduceat(logits, self._starts), self._sizes)
        powers = np.exp(logits - peaks)
        totals = np.repeat(np.add.reduceat(powers, self._starts), self._sizes)
        shares = iter((powers / totals).tolist())
        return Scores(
            {head: dict(zip(names, shares, strict=False)) for head, names in self.labels.items()}
        )


@cache
def shipped(folder: Path = WEIGHTS) -> Heads:
    names = json.loads((folder / "words.json").read_bytes())
    return Heads(names["labels"], names["grams"], load_file(folder / "words.safetensors"))


def short_name(revision: str) -> str:
    """An embedder's half is filed under this: its name, without its owner and its commit."""
    return revision.partition("@")[0].rpartition("/")[2]


def fit(
    examples: Sequence[Example], vectors: Floats, labels: Mapping[str, Sequence[str]]
) -> Meaning:
    """An embedder that reads only English learns only from English."""
    is_english = np.array([example.is_english for example in examples])
    english = [example for example in examples if example.is_english]
    names = labels["attribute"]
    weight, bias, _ = discriminants(english, vectors[is_english], {"attribute": names})
    right = [
        names[int(np.argmax(vector @ weight + bias))] == example.labels["attribute"]
        for example, vector in zip(examples, vectors, strict=True)
        if not example.is_english and "attribute" in example.labels
    ]
    if np.mean(right) >= CARRIES_OVER:
        return Meaning(*discriminants(examples, vectors, labels), np.array([True]))
    return Meaning(*discriminants(english, vectors[is_english], labels), np.array([False]))


def discriminants(
    examples: Sequence[Example], vectors: Floats, labels: Mapping[str, Sequence[str]]
) -> tuple[Floats, Floats, Floats]:
    """Linear discriminant analysis, for each head."""
    centre = vectors.mean(axis=0)
    weights, biases = [], []
    for head, names in labels.items():
        rows = [n for n, example in enumerate(examples) if head in example.labels]
        if not rows or head == "language":
            weights.append(np.zeros((len(centre), len(names)), np.float32))
            biases.append(np.zeros(len(names), np.float32))
            continue
        classes = np.array([names.index(examples[n].labels[head]) for n in rows])
        members = np.eye(len(names), dtype=np.float32)[classes]
        seen = vectors[rows] - centre
        means = members.T @ seen / members.sum(axis=0).clip(1)[:, None]
        within = seen - means[classes]
        spread = within.T @ within / len(rows)
        sphere = np.eye(len(centre), dtype=np.float32) * (spread.trace() / len(centre) + 1e-9)
        weight = np.linalg.solve((1 - SHRINKAGE) * spread + SHRINKAGE * sphere, means.T)
        weights.append(weight)
        biases.append(-(means.T * weight).sum(axis=0) / 2 - centre @ weight)
    return np.ascontiguousarray(np.hstack(weights)), np.concatenate(biases), centre
