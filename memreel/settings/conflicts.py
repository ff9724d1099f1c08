"""Settings of conflict resolution."""

from memreel.settings.section import Presets, Section


class Conflicts(Section):
    enabled: bool = True
    """Off, nothing is superseded and no duplicates merge."""
    nli_model: str = "cross-encoder/nli-deberta-v3-xsmall"
    """A three-way NLI classifier on the Hugging Face Hub, or its folder. It checks the rules."""


PRESETS: Presets = {}
