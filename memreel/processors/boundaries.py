"""Where a run of turns changes topic. A cut at `i` falls between turns `i - 1` and `i`."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from memreel.models.protocols import Floats

AGREEMENT_TURNS = 3
"""LightMem's two signals agree on a boundary when they are this close."""
ATTENTION_WEIGHT = 0.1
"""Beside similarity, attention only settles close calls: it tells topics apart far less well."""
LONE_ATTENTION_WEIGHT = 2.5
USUAL_SIMILARITY = 0.3
"""Of two turns in one chat. It stands in where similarity is switched off."""
CENTRING_ROUNDS = 5
"""In a triangle, centring the rows moves the columns, so the two take turns."""


class Signals(NamedTuple):
    may_open: Sequence[bool]
    """Whether each turn may open a topic. A reply belongs with what it answers."""
    attention: Floats | None = None
    """Row `i` shares out the attention that turn `i` pays to earlier turns."""
    similarity: Floats | None = None
    """The cosine of each pair of turns."""


def by_intersection(signals: Signals, threshold: float) -> list[int]:
    """LightMem: dissimilar neighbours near a peak of attention; failing any, all of them."""
    places = [i for i, may_open in enumerate(signals.may_open) if i and may_open]
    peaks = [] if signals.attention is None else _peaks(signals.attention, places)
    if signals.similarity is None:
        return peaks
    gaps = [i for i in places if signals.similarity[i, i - 1] < threshold]
    agreed = [i for i in gaps if any(abs(i - peak) <= AGREEMENT_TURNS for peak in peaks)]
    return agreed or gaps


def _peaks(attention: Floats, places: list[int]) -> list[int]:
    paid = [attention[i, i - 1] for i in places]
    return [places[n] for n in range(1, len(places) - 1) if paid[n - 1] < paid[n] > paid[n + 1]]


def by_cohesion(signals: Signals, cut_cost: float) -> list[int]:
    """The cuts that give the most cohesion for their cost, found by dynamic programming.

    A segment's cohesion is the length of the sum of its vectors, which is the root of the sum of
    its pairs' cosines. It weighs every turn against all others, so a "Thanks!" is no boundary.
    """
    if signals.attention is None and signals.similarity is None:
        return []
    sums = np.pad(_affinity(signals).cumsum(0).cumsum(1), (1, 0))
    within = sums.diagonal()[:, None] + sums.diagonal() - sums - sums.T
    cohesion = np.sqrt(within.clip(0))
    count = len(signals.may_open)
    starts = np.flatnonzero([True, *signals.may_open[1:]])
    best, last_start = np.zeros(count + 1), np.zeros(count + 1, int)
    for stop in range(1, count + 1):
        options = starts[starts < stop]
        totals = best[options] + cohesion[options, stop] - cut_cost
        best[stop], last_start[stop] = totals.max(), options[totals.argmax()]
    cuts = [count]
    while cut := int(last_start[cuts[-1]]):
        cuts.append(cut)
    return cuts[:0:-1]


def _affinity(signals: Signals) -> NDArray[np.float64]:
    excess = _excess(signals.attention)
    if signals.similarity is None:
        usual = np.maximum(np.eye(len(signals.may_open)), USUAL_SIMILARITY)
        return np.asarray(usual + LONE_ATTENTION_WEIGHT * excess)
    return np.asarray(signals.similarity.astype(float) + ATTENTION_WEIGHT * excess)


def _excess(attention: Floats | None) -> NDArray[np.float64]:
    """Log attention between two turns, beyond what the one usually pays and the other draws."""
    if attention is None:
        return np.zeros(1)
    is_paid = attention > 0
    excess = np.log(np.where(is_paid, attention, 1), dtype=float)
    for axis in (1, 0) * CENTRING_ROUNDS:
        counts = is_paid.sum(axis, keepdims=True).clip(1)
        excess -= is_paid * excess.sum(axis, keepdims=True) / counts
    return np.asarray(excess + excess.T)
