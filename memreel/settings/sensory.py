"""Settings of sensory memory: embedding, compression and topic segmentation."""

from memreel.settings.section import Presets, Section


class Embedding(Section):
    model: str = "sentence-transformers/all-MiniLM-L6-v2"


class Compression(Section):
    enabled: bool = True


class Segmentation(Section):
    enabled: bool = True


PRESETS: Presets = {}
