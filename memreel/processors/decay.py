"""FadeMem's formulas (arXiv 2601.18642). Time is in days, and `s` holds the constants.

Only a recall, an edit or a merge moves a curve's start `(v, τ)`. A sleep changes just `λ` and `b`,
so how often a user sleeps has no bearing on how much is forgotten.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from math import exp, inf, log
from statistics import pvariance

from memreel.events.anchor import Anchor
from memreel.events.base import Layer
from memreel.projections.rows import MemoryRow
from memreel.settings.retention import Decay

DAY = timedelta(days=1)


def days(start: datetime, end: datetime) -> float:
    """Never negative: a turn may be dated later than the sleep that meets it."""
    return max(0.0, (end - start) / DAY)


def frequency(accesses: Iterable[datetime], now: datetime, s: Decay) -> float:
    """`f = Σ exp(-κ · days since each access)`"""
    return sum(exp(-s.access_rate * days(at, now)) for at in accesses)


def importance(relevance: float, f: float, age: float, s: Decay) -> float:
    """`I = α·rel + β·f/(1+f) + γ·exp(-δ·age)`"""
    return (
        s.relevance_weight * relevance
        + s.frequency_weight * f / (1 + f)
        + s.recency_weight * exp(-s.recency_rate * age)
    )


def with_salience(importance: float, salience: float, s: Decay) -> float:
    """The one term that is not the paper's, and the only one that does not wear off."""
    return min(1.0, importance + s.salience_weight * salience)


def layer_for(importance: float, present: Layer, s: Decay) -> Layer:
    """Between the two thresholds a memory stays where it is."""
    if importance >= s.promote_at or not s.layers:
        return "long"
    return "short" if importance < s.demote_below else present


def rate(importance: float, fused: int, s: Decay) -> float:
    """`λ = λ₀·exp(-μ·I)`, divided by `1 + ln(size)` for a fused memory."""
    return s.base_rate * exp(-s.importance_effect * importance) / (1 + log(fused))


def shape(layer: Layer, s: Decay) -> float:
    """`b`: forgetting slows with age in the long-term layer, and quickens in the other."""
    if not s.layers:
        return 1.0
    return s.long_shape if layer == "long" else s.short_shape


def strength(anchor: Anchor, now: datetime) -> float:
    """`v(t) = v(τ)·exp(-λ·(t-τ)^b)`"""
    return anchor.strength * exp(-anchor.rate * days(anchor.at, now) ** anchor.shape)


def days_until(level: float, anchor: Anchor) -> float:
    """How long after `τ` the curve falls to `level`: the inverse of `strength`."""
    if anchor.strength <= level:
        return 0.0
    if not anchor.rate:
        return inf
    return float((log(anchor.strength / level) / anchor.rate) ** (1 / anchor.shape))


def formed(salience: float, at: datetime, s: Decay) -> tuple[Layer, Anchor]:
    """The layer and the curve of a new memory."""
    initial = with_salience(importance(relevance=0, f=0, age=0, s=s), salience, s)
    layer = layer_for(initial, "short", s)
    start = Anchor(strength=1, at=at, rate=1, shape=1, importance=0, due=at)
    return layer, bent(start, initial, layer, s)


def bent(anchor: Anchor, importance: float, layer: Layer, s: Decay) -> Anchor:
    """The curve from the same start, for another importance or layer."""
    return _with(
        anchor,
        importance=importance,
        rate=rate(importance, anchor.fused, s) if s.enabled else 0.0,
        shape=shape(layer, s),
    )


def reinforced(memory: MemoryRow, now: datetime, s: Decay) -> Anchor:
    """A recall: `v += Δ·(1-v)·exp(-n/N)`, after `n` recalls in the last few days."""
    n = sum(days(at, now) <= s.reinforcement_days for at in memory.accesses)
    v = strength(memory.anchor, now)
    v += s.reinforcement * (1 - v) * exp(-n / s.reinforcement_recalls)
    if memory.status == "faded":
        v = max(v, s.reinforcement)  # or one that was recalled a lot would fade again at once
    return _with(memory.anchor, strength=v, at=max(now, memory.anchor.at), due=now)


def renewed(memory: MemoryRow, now: datetime, s: Decay) -> Anchor:
    """A person restored or corrected the memory, so it starts afresh."""
    fresh = _with(memory.anchor, strength=1.0, at=max(now, memory.anchor.at), due=now, weight=1.0)
    _, new = formed(memory.salience, now, s)
    return bent(fresh, new.importance, memory.layer, s)


def suppressed(memory: MemoryRow, newer_at: datetime, now: datetime, s: Decay) -> Anchor:
    """A contradiction: `v · exp(-ρ · clip(age gap / W, 0, 1))`"""
    gap = min(1.0, days(memory.at, newer_at) / s.suppression_days)
    weakened = memory.anchor.strength * exp(-s.suppression * gap)
    return _with(memory.anchor, strength=weakened, due=now)


def crowded(memory: MemoryRow, similarity: float, now: datetime, s: Decay) -> Anchor:
    """A compatible newer memory: `I · (1 - ω·sim)`, by the closest one so far."""
    weight = min(memory.anchor.weight, 1 - s.crowding * similarity)
    return _with(memory.anchor, weight=weight, due=now)


def fused(memories: Sequence[MemoryRow], now: datetime, s: Decay) -> Anchor:
    """A merge: `v = max(vᵢ) + ε·var(vᵢ)`, at most 1, from when the last source was anchored."""
    anchors = [memory.anchor for memory in memories]
    at = max(anchor.at for anchor in anchors)
    strengths = [strength(anchor, at) for anchor in anchors]
    v = min(1.0, max(strengths) + s.fusion_bonus * pvariance(strengths))
    lead = max(memories, key=lambda memory: (memory.layer == "long", memory.anchor.importance))
    size = sum(anchor.fused for anchor in anchors)
    start = _with(lead.anchor, strength=v, at=at, due=now, weight=1.0, fused=size)
    return bent(start, lead.anchor.importance, lead.layer, s)


def _with(anchor: Anchor, **changes: float | datetime) -> Anchor:
    """Four digits are short in the log, and hide the last bit of a platform's `exp`."""
    rounded = {k: float(f"{v:.4g}") if isinstance(v, float) else v for k, v in changes.items()}
    return anchor.model_copy(update=rounded)
