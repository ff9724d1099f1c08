"""Settings of the Kafka log."""

from memreel.settings.section import Section


class Kafka(Section):
    pass
