"""Fitting the compressor's student to the words that LLMLingua-2 keeps of the corpus."""

from collections.abc import Sequence
from random import Random

import numpy as np
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from memreel.models.protocols import Scorer
from memreel.models.student import BUCKETS, features

TURNS = 2400
RATE = 0.6


def train(sentences: Sequence[str], teacher: Scorer) -> dict[str, np.ndarray]:
    random = Random(0)
    turns = [" ".join(random.sample(sentences, random.randint(1, 3))) for _ in range(TURNS)]
    rows, kept = [], []
    for start in range(0, TURNS, 16):
        batch = turns[start : start + 16]
        for turn, chosen in zip(batch, teacher.keep(batch, RATE), strict=True):
            spans, own = features(turn)
            rows.append(own)
            kept += [any(a <= first < b for a, b in chosen) for first, _ in spans]
    columns = np.concatenate(rows)
    starts = np.arange(0, columns.size + 1, columns.shape[1])
    matrix = sparse.csr_matrix(
        (np.ones(columns.size), columns.ravel(), starts), (len(columns), BUCKETS)
    )
    model = LogisticRegression(C=0.5, max_iter=300, fit_intercept=False).fit(matrix, kept)
    return {"weight": model.coef_[0].astype(np.float16)}
