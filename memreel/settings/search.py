"""Settings of search and context."""

from memreel.settings.section import Presets, Section


class Search(Section):
    pass


PRESETS: Presets = {}
