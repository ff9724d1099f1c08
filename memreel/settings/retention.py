"""Settings of what is kept: summaries and decay."""

from memreel.settings.section import Presets, Section


class Summary(Section):
    enabled: bool = True


class Decay(Section):
    enabled: bool = True


PRESETS: Presets = {}
