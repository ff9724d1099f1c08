"""Settings of the optional LLM."""

from memreel.settings.section import Section


class Llm(Section):
    model: str | None = None
