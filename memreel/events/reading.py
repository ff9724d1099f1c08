"""What a statement was taken to be. It tells of the words, so only `Content` may hold it."""

from typing import Literal

from memreel.events.base import Frozen

Voice = Literal["own", "supposed", "quoted", "played"]
Category = Literal[
    "identity", "constraint", "instruction", "preference", "task", "event", "knowledge", "chatter"
]


class Reading(Frozen):
    """The numbers run from 0 to 1."""

    voice: Voice
    """Whose words they are. Only the speaker's `own` end anything, or describe the speaker."""
    category: Category
    confidence: float
    """In the category."""
    about: str | None = None
    """The side of life that it is about, such as `home` or `diet`, if that is clear."""
    change: float
    """How likely it is to announce a change."""
    lasting: float
    """0 is for the moment, a half for some weeks, and 1 for years."""
    others: float = 0.0
    """How likely it is to be about someone other than the speaker."""
    legible: bool = True
    """False if the embedder cannot read its language. It is then never fused or ended."""
