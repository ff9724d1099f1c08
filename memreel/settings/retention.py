"""Settings of what is kept: summaries and decay. Greek letters are FadeMem's."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from memreel.settings.section import Presets, Section, Share

Days = Annotated[float, Field(ge=0, le=36_500)]
Rate = Annotated[float, Field(ge=0.001, le=10)]
Shape = Annotated[float, Field(ge=0.2, le=5)]


class Summary(Section):
    enabled: bool = True
    """Off, each turn becomes a memory word for word."""
    buffer_tokens: int = Field(1024, ge=1, le=16_384)
    """The size of the short-term buffer, in compressed tokens. One LLM call covers one buffer."""
    sentence_salience: Share = 0.25
    """A sentence less salient than this is left out, as long as half of its turn remains."""
    memory_characters: int = Field(500, ge=100, le=20_000)
    """A longer turn gives several memories. Code and URLs are not cut to fit."""


class Decay(Section):
    enabled: bool = True
    """Off, new memories keep their strength, and none changes layer or fades."""
    layers: bool = True
    """Off, every memory is long-term and follows a plain exponential (b = 1)."""

    relevance_weight: Share = 0.4
    """α: how much closeness to the recent conversation adds to importance."""
    frequency_weight: Share = 0.3
    """β: how much being recalled adds to importance."""
    recency_weight: Share = 0.3
    """γ: how much being new adds to importance."""
    salience_weight: Share = 1.0
    """How much what a memory says adds to importance. The paper has no such term."""
    recency_rate: Rate = 0.1
    """δ: how fast being new wears off, per day."""
    access_rate: Rate = 0.1
    """κ: how fast a recall wears off, per day."""
    context_days: Days = 7
    """The recent conversation is the last turns said within this many days."""

    promote_at: Share = 0.7
    """A memory this important enters the long-term layer."""
    demote_below: Share = 0.3
    """A memory less important than this returns to the short-term layer."""
    long_capacity: int = Field(200_000, ge=0)
    """Past this many long-term memories of one user, the weakest are demoted."""
    short_capacity: int = Field(100_000, ge=0)
    """Past this many short-term memories of one user, the weakest fade."""

    base_rate: Rate = 0.1
    """λ at an importance of zero."""
    importance_effect: float = Field(6.0, ge=0, le=10)
    """μ: how much importance slows decay."""
    long_shape: Shape = 0.8
    """b in the long-term layer. Below 1, forgetting slows with age."""
    short_shape: Shape = 1.2
    """b in the short-term layer. Above 1, forgetting quickens with age."""

    reinforcement: Share = 0.2
    """The share of its lost strength that a recall gives back."""
    reinforcement_days: Days = 7
    """Recalls within this many days of each other give back less and less."""
    reinforcement_recalls: float = Field(10, gt=0)
    """After this many such recalls, one more gives back 1/e as much."""
    suppression: float = Field(0.5, ge=0, le=10)
    """How hard a contradiction weakens the older memory."""
    suppression_days: float = Field(30, gt=0)
    """The gap in age at which a contradiction has its full force."""
    crowding: Share = 0.3
    """The share of its importance that a memory loses to an identical, compatible one."""
    fusion_bonus: Share = 0.1
    """How much the variance of their strengths adds to that of fused memories."""

    fade_below: float = Field(0.05, gt=0, lt=1)
    """A memory weaker than this fades."""
    short_dormant_days: Days = 30
    """A short-term memory fades after this long without a recall."""
    long_dormant_days: Days = 36_500
    """A long-term memory fades after this long without a recall."""
    passage_dormant_days: Days = 180
    """A passage of a long reply, or of a pasted text, fades after this long without a recall."""
    history_days: Days = 730
    """A superseded memory stays searchable at least this long after its end."""
    tolerance: float = Field(0.1, ge=0.001, le=1)
    """Importance must move this far before a sleep logs a new curve."""

    @model_validator(mode="after")
    def _has_hysteresis(self) -> Self:
        if self.demote_below > self.promote_at:
            raise ValueError("demote_below must not be above promote_at")
        return self


PRESETS: Presets = {
    "paper": {
        "decay": {
            "salience_weight": 0,
            "importance_effect": 1,
            "long_dormant_days": 30,
            "history_days": 0,
        },
    },
    "lean": {
        "summary": {"sentence_salience": 0.4},
        "decay": {"promote_at": 0.75, "demote_below": 0.45, "short_dormant_days": 14},
    },
}
