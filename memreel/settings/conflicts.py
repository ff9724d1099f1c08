"""Settings of conflict resolution."""

from pydantic import Field

from memreel.settings.section import Presets, Section, Share


class Conflicts(Section):
    enabled: bool = True
    """Off, nothing is superseded and no duplicates merge."""
    nli_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    """A DeBERTa-v3 NLI classifier on the Hugging Face Hub, or its folder.

    memreel has taught the presets' models what an update is. Any other can only veto one.
    """
    candidate_similarity: Share = 0.0
    """Memories less alike than this are never compared. An update can be far from what it ends."""
    similarity: Share = 0.7
    """Two memories this alike that do not conflict are recorded as compatible."""
    sure: Share = 0.65
    """An update this likely ends the older statement."""
    likely: Share = 0.2
    """An update this likely links the two, so that the older is never shown without the newer."""
    contradiction: Share = 0.5
    """How sure an NLI model other than the presets' must be of a contradiction."""
    entailment: Share = 0.9
    """How sure it must be that one memory says all that another does, before they merge."""
    llm_similarity: Share = 0.6
    """An LLM judges doubtful updates, and pairs this alike that the embedder cannot read."""
    pairs_per_call: int = Field(24, ge=1, le=256)
    """How many pairs one LLM call judges."""
    parallel_calls: int = Field(4, ge=1, le=64)
    """How many such calls one user's sleep makes at once."""


PRESETS: Presets = {
    "paper": {"conflicts": {"candidate_similarity": 0.7, "llm_similarity": 0.7}},
    "multilingual": {"conflicts": {"nli_model": "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"}},
}
