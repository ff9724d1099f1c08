"""What an erasure is to take, short of a whole user."""

from typing import Annotated

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from memreel.events.base import Frozen, Moment
from memreel.events.turn import Label, Text

MAX_MENTION_CHARACTERS = 1_000


class Selection(Frozen):
    """A turn must match every selector that is given."""

    model_config = ConfigDict(extra="forbid")

    mentioning: Annotated[Text, Field(max_length=MAX_MENTION_CHARACTERS)] | None = Field(
        None, description="These words in any letter case, and the turns that go on about them."
    )
    speaker: Label | None = Field(None, description="A name, or the role of turns without one.")
    session_id: Label | None = None
    scope: Label | None = None
    until: Moment | None = Field(None, description="Said before this time.")

    @field_validator("mentioning", "speaker", "session_id", "scope", "until", mode="before")
    @classmethod
    def _not_empty(cls, given: object, field: ValidationInfo) -> object:
        """A variable that happens to be None must not widen an erasure."""
        is_wordless = isinstance(given, str) and not any(map(str.isalnum, given))
        if given is None or given == "" or (is_wordless and field.field_name == "mentioning"):
            raise ValueError("is empty; give it a value, or leave it out")
        return given
