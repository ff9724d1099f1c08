"""Settings of conflict resolution."""

from memreel.settings.section import Presets, Section


class Conflicts(Section):
    enabled: bool = True


PRESETS: Presets = {}
