"""Settings of fusion."""

from memreel.settings.section import Presets, Section


class Fusion(Section):
    enabled: bool = True


PRESETS: Presets = {}
