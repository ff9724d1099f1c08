"""Settings of fusion."""

from pydantic import Field

from memreel.settings.section import Presets, Section


class Fusion(Section):
    enabled: bool = True
    """Fuse memories of one speaker that are close in meaning and time."""
    similarity: float = Field(0.65, gt=0, le=1)
    """The least cosine between a new memory and the others of its cluster."""
    window_days: float = Field(7, gt=0)
    """The longest time from the first memory of a cluster to its last."""
    min_size: int = Field(3, ge=2)
    """The fewest memories that make a cluster."""
    max_turns: int = Field(8, ge=2, le=64)
    """The most turns that a fused memory may cite."""
    max_tokens: int = Field(120, ge=1, le=2_000)
    """The longest fused text. A context takes a memory whole or not at all."""
    min_words_kept: float = Field(0.75, ge=0, le=1)
    """The share of each source's content words that the fused text must keep."""
    clusters_per_call: int = Field(6, ge=1)
    """How many clusters an LLM fuses, and then verifies, in one call."""
    parallel_calls: int = Field(4, ge=1)
    """How many of one user's batches may be at the LLM at once."""


PRESETS: Presets = {
    "paper": {"fusion": {"similarity": 0.75}},
    # Its embedder finds unrelated sentences of one language more alike.
    "multilingual": {"fusion": {"similarity": 0.8}},
}
