"""The words that every event and command is built from."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

Role = Literal["user", "assistant", "system", "tool"]
Layer = Literal["short", "long"]
Status = Literal["active", "superseded", "merged", "faded", "forgotten"]

Vector = bytes
"""A unit vector as little-endian float16; base64 on the wire."""

Span = tuple[int, int]
"""A half-open range of characters."""


def utc(moment: datetime) -> datetime:
    """The same instant in UTC. A time without a zone is taken to be UTC already."""
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def utc_now() -> datetime:
    return datetime.now(UTC)


def _bounded(moment: datetime) -> datetime:
    # Leaves room for the arithmetic of decay and of time zones at both ends of the calendar.
    if not 1000 <= moment.year <= 9000:
        raise ValueError("the year must be between 1000 and 9000")
    return utc(moment)


Moment = Annotated[datetime, AfterValidator(_bounded)]
"""A time that a caller gave, in UTC."""


class Frozen(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        allow_inf_nan=False,
        ser_json_bytes="base64",
        val_json_bytes="base64",
        defer_build=True,  # a command that reads three event types should not pay for thirty
    )


class Payload(Frozen):
    """The `data` of an event; the class's name is the event's `type`.

    Unless it is `Content`, a payload holds only ids, numbers and memreel's own words. It
    outlives an erasure, and a fold ignores the ids in it that it does not know.
    """

    version: ClassVar[int] = 1


class Content(Payload):
    """A payload that holds a user's words or something made from them. Erasure blanks it."""

    salt: str = Field(default_factory=lambda: secrets.token_hex(12), repr=False)
    """Keeps the digest that stays behind from confirming a guess at the erased text."""


class Usage(Frozen):
    """What a decision cost at an LLM."""

    calls: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            calls=self.calls + other.calls,
            prompt_tokens=self.prompt_tokens + other.prompt_tokens,
            completion_tokens=self.completion_tokens + other.completion_tokens,
        )
