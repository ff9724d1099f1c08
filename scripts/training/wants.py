"""Fitting what reads a message: what it wants, and the projection towards what bears on it."""

import json
from collections.abc import Mapping, Sequence

import numpy as np
from safetensors.numpy import save_file

from memreel.models.protocols import Embedder, Floats
from memreel.reading import corpus
from memreel.reading.corpus import Example
from memreel.reading.heads import Heads, discriminants
from memreel.reading.wants import MESSAGES, Bearing, unit
from scripts.training import words
from scripts.training.pairs import FOLDS, fold

RIDGE, LIST_RIDGE = 4.0, 1.0


def train(embedders: Mapping[str, Embedder]) -> None:
    examples = corpus.messages()
    labels = words.labels_of(examples)
    vectors = {name: one.embed([e.text for e in examples]) for name, one in embedders.items()}
    folds = np.array([fold(example.thread) for example in examples])

    def among(chosen: np.ndarray) -> list[Example]:
        return [examples[n] for n in np.flatnonzero(chosen)]

    unseen, by_words, by_meaning = [], [], []
    for k in range(FOLDS):
        blind = Heads(labels, *words.train(among(folds != k), labels))
        for own in vectors.values():
            weight, bias, _ = discriminants(among(folds != k), own[folds != k], labels)
            unseen += among(folds == k)
            by_words += [blind.logits(example.text) for example in among(folds == k)]
            by_meaning += list(own[folds == k] @ weight + bias)
    grams, tensors = words.train(examples, labels)
    tensors["blend"] = words.blend(unseen, np.array(by_words), np.array(by_meaning), labels)

    (MESSAGES / "embedders").mkdir(parents=True, exist_ok=True)
    names = json.dumps({"labels": labels, "grams": grams}, ensure_ascii=False)
    (MESSAGES / "words.json").write_text(names, encoding="utf-8")
    save_file(tensors, MESSAGES / "words.safetensors")
    for name, embedder in embedders.items():
        weight, bias, _ = discriminants(examples, vectors[name], labels)
        tastes = _projection(corpus.bearings(), embedder, RIDGE)
        items = _projection(corpus.gatherings(), embedder, LIST_RIDGE)
        bearing = Bearing(weight, bias, *tastes, *items)
        halves = {key: np.ascontiguousarray(v, np.float16) for key, v in bearing._asdict().items()}
        save_file(halves, MESSAGES / "embedders" / f"{name}.safetensors")


def _projection(
    groups: Sequence[corpus.Group], embedder: Embedder, ridge: float
) -> tuple[Floats, Floats]:
    """Ridge regression from each request to the mean of its group's statements."""
    requests = embedder.embed([text for group in groups for text in group.requests])
    means = np.array([embedder.embed(group.statements).mean(axis=0) for group in groups])
    targets = unit(means - means.mean(axis=0)).repeat([len(g.requests) for g in groups], axis=0)
    centre = requests.mean(axis=0)
    seen = requests - centre
    return centre, np.linalg.solve(seen.T @ seen + ridge * np.eye(len(centre)), seen.T @ targets)
