"""Fitting the judge of pairs to readings that were made without the pair's own thread."""

from collections.abc import Sequence
from random import Random

import numpy as np
from sklearn.neural_network import MLPClassifier

from memreel.reading.corpus import Line
from scripts.training import pairs
from scripts.training.pairs import Pair

NETWORKS = 4
"""Their mean is one wider network, and steadier than any of them."""
HIDDEN = 24


def drawn(lines: list[Line]) -> list[Pair]:
    """As they were written, and the English ones again in another hand."""
    random = Random(0)
    found = [*pairs.written(lines), *pairs.implied(lines, random)]
    found = [pair for pair in found if pair.kind != "^"]
    for is_english in (True, False):
        alike = [line for line in lines if line.is_english == is_english]
        found += pairs.strangers(alike, random, each=4)
    texts = sorted({text for pair in found if pair.line.is_english for text in pair[:2]})
    again = {text: pairs.retyped(text, random) for text in texts}
    return found + [
        pair._replace(older=again[pair.older], newer=again[pair.newer])
        for pair in found
        if pair.line.is_english
    ]


def train(rows: np.ndarray, ends: Sequence[bool]) -> dict[str, np.ndarray]:
    mean, spread = rows.mean(axis=0), rows.std(axis=0) + 0.05
    networks = [
        MLPClassifier(
            (HIDDEN,),
            alpha=0.15,
            max_iter=15,
            learning_rate_init=6e-3,
            batch_size=512,
            random_state=seed,
        ).fit((rows - mean) / spread, ends)
        for seed in range(NETWORKS)
    ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    tensors = {
        "hidden": hidden,
        "hidden_bias": np.concatenate([n.intercepts_[0] for n in networks]) - mean @ hidden,
        "output": np.concatenate([n.coefs_[1][:, 0] for n in networks]) / NETWORKS,
        "output_bias": np.mean([n.intercepts_[1] for n in networks], axis=0),
    }
    return {name: np.ascontiguousarray(tensor, np.float32) for name, tensor in tensors.items()}
