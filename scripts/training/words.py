"""Fitting the n-gram half of the heads, and how much each half counts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from random import Random

import numpy as np
from scipy import optimize, sparse, special
from sklearn.linear_model import LogisticRegression

from memreel.reading import corpus
from memreel.reading.corpus import Example
from memreel.reading.ngrams import ngrams
from memreel.text.clauses import clause_spans
from memreel.text.sentences import sentence_spans

LOOSENESS = 30.0
"""scikit-learn's `C`."""


def cutting_examples() -> Iterator[Example]:
    """For the heads that cut a turn into statements, which see only words."""
    random = Random(0)
    for line in corpus.lines():
        labels = {"frame": "none", "scene": "none", "part": _part(line)}
        if line.mark in "?^":
            del labels["part"]
        yield Example(line.text, labels, line.thread)
        if line.mark in ">e":  # what follows the comma in these mostly comments on the rest
            for start, end in list(clause_spans(line.text))[1:]:
                yield Example(line.text[start:end], {"part": "continuation"}, line.thread)
        elif line.mark == "*" and line.text.lower().startswith("i ") and random.random() < 0.5:
            yield Example(line.text[2:], {"part": "fact"}, line.thread)
    for text in corpus.continuations():
        yield from [Example(text, {"part": "continuation", "frame": "none"}, text)] * 2
    for text, label in corpus.scenes():
        yield from [Example(text, {"scene": label}, text)] * 5
    telling = [line for line in corpus.lines() if line.mark in "*>="]
    for frame in corpus.frames():
        for line in random.sample(corpus.fitting(frame, telling), 4):
            said = line.text + "." * (line.text[-1].isalnum() and random.random() < 0.6)
            text = frame.around(said)
            for start, end in sentence_spans(text):
                if frame.voice == "own":
                    labels = {"frame": "none"}
                    if start <= len(frame.before) < end:
                        labels["part"] = _part(line)
                elif start == 0 and frame.before.strip('"“「'):
                    labels = {"frame": "opens"}
                elif end > len(frame.before + said) + 1 and len(frame.before) < 2:
                    labels = {"frame": "closes"}
                else:
                    continue
                yield Example(text[start:end], labels, frame.around("{}"))


def _part(line: corpus.Line) -> str:
    if line.category == "chatter":
        return "continuation"
    is_fact = corpus.labels(line)["holds"] == "yes" and line.attribute != "fact"
    return "fact" if is_fact or line.mark == "o" else "event"


def labels_of(examples: Sequence[Example]) -> dict[str, list[str]]:
    found = sorted({pair for example in examples for pair in example.labels.items()})
    return {head: [label for other, label in found if other == head] for head, _ in found}


def train(
    examples: Sequence[Example], labels: dict[str, list[str]]
) -> tuple[list[str], dict[str, np.ndarray]]:
    """The n-grams that are kept, and their weights in eight bits."""
    found = [ngrams(example.text) for example in examples]
    counts = Counter(gram for grams in {frozenset(g) for g in found} for gram in grams)
    grams = sorted(gram for gram, count in counts.items() if count > 1 or " " not in gram)
    columns = {gram: n for n, gram in enumerate(grams)}
    cells = [
        (len(own) ** -0.5, row, columns[gram])
        for row, own in enumerate(found)
        for gram in own
        if gram in columns
    ]
    values, *places = zip(*cells, strict=True)
    matrix = sparse.csr_matrix((values, places), (len(found), len(grams)), np.float32)
    weights, biases = [], []
    for head, names in labels.items():
        rows = [n for n, example in enumerate(examples) if head in example.labels]
        model = LogisticRegression(C=LOOSENESS, max_iter=200, tol=1e-3 if len(names) > 9 else 1e-4)
        model.fit(matrix[rows], [examples[n].labels[head] for n in rows])
        weight, bias = np.zeros((len(names), len(grams))), np.zeros(len(names))
        seen = [names.index(name) for name in model.classes_][-len(model.coef_) :]
        weight[seen], bias[seen] = model.coef_, model.intercept_
        weights.append(weight)
        biases.append(bias)
    weight = np.vstack(weights).T
    scale = np.abs(weight).max(axis=0).clip(1e-9) / 127
    return grams, {
        "weight": np.ascontiguousarray(np.rint(weight / scale), np.int8),
        "scale": scale.astype(np.float32),
        "bias": np.concatenate(biases).astype(np.float32),
        "blend": np.zeros((3, len(scale)), np.float32),
    }


def blend(
    examples: Sequence[Example],
    words: np.ndarray,
    meaning: np.ndarray,
    labels: dict[str, list[str]],
) -> np.ndarray:
    """For each logit, the shares of the two halves and a shift, from logits of unseen examples."""
    found, start = [], 0
    for head, names in labels.items():
        rows = [n for n, example in enumerate(examples) if head in example.labels]
        own = slice(start, start := start + len(names))
        shares = np.array([1.0, 0.0])
        if rows:
            wanted = np.array([names.index(examples[n].labels[head]) for n in rows])
            halves = np.stack([words[rows, own], meaning[rows, own]], axis=-1)
            shares = optimize.minimize(_loss, [0.5, 0.3], (halves, wanted)).x
            right = ((halves @ shares).argmax(axis=1) == wanted).mean()
            print(f"{head}: {right:.3f} right of {len(rows)}, shares {shares.round(2)}")
        found.append(np.tile([*shares, 0], (len(names), 1)))
    return np.ascontiguousarray(np.vstack(found).T, np.float32)


def _loss(shares: np.ndarray, halves: np.ndarray, wanted: np.ndarray) -> float:
    return -special.log_softmax(halves @ shares, axis=1)[np.arange(len(wanted)), wanted].mean()
