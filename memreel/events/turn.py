"""A turn as it is published, and its limits."""

from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, JsonValue, field_validator
from pydantic_core import to_json

from memreel.events.base import Frozen, Role, utc_now

# Content and metadata together leave room for the envelope in an event of 512 KiB.
MAX_CONTENT_BYTES = 480 * 1024
MAX_METADATA_BYTES = 16 * 1024
MAX_METADATA_DEPTH = 16
MAX_ID_CHARACTERS = 256
MAX_FUTURE = timedelta(days=7)

SYSTEM_PREFIX = "memreel:"
"""Streams under this prefix hold the rejections of records that named no user."""
TEAM_PREFIX = "team:"
"""In a stream under this prefix, one speaker can update what another said of common affairs."""
FROM_WORDS = "memreel:words:"
"""Starts a turn's or a session's id that is a hash of words. Intake salts it."""


def _mended(text: object) -> object:
    """Half an emoji, as left by a cut in UTF-16, becomes U+FFFD: no encoder takes it."""
    if isinstance(text, str) and not text.isascii():
        return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text


def _numeral(label: object) -> object:
    return str(label) if type(label) is int else label


def _visible(label: str) -> str:
    if label.isspace() or min(label, default=" ") < " ":
        raise ValueError("must not be blank or hold control characters")
    return label


def _unreserved(user_id: str) -> str:
    if user_id.startswith(SYSTEM_PREFIX):
        raise ValueError(f"must not start with {SYSTEM_PREFIX!r}, which is reserved")
    return user_id


def _shallow(metadata: object) -> object:
    level = [metadata]
    for _ in range(MAX_METADATA_DEPTH + 1):
        nests = [
            n.values() if isinstance(n, dict) else n for n in level if isinstance(n, dict | list)
        ]
        if not nests:
            return {} if metadata is None else metadata
        level = [inner for nest in nests for inner in nest]
    raise ValueError(f"is nested deeper than the limit of {MAX_METADATA_DEPTH} levels")


def _at_most(limit_bytes: int) -> AfterValidator:
    def check(value: object) -> object:
        try:
            size = len(to_json(value))
        except ValueError:
            raise ValueError("holds a lone surrogate, which is not valid Unicode") from None
        if size > limit_bytes:
            raise ValueError(f"is {size:,} bytes as JSON, over the limit of {limit_bytes:,}")
        return value

    return AfterValidator(check)


Text = Annotated[str, BeforeValidator(_mended)]
Label = Annotated[
    str,
    Field(min_length=1, max_length=MAX_ID_CHARACTERS),
    BeforeValidator(_numeral),
    AfterValidator(_visible),
]
UserId = Annotated[Label, AfterValidator(_unreserved)]
Metadata = Annotated[dict[str, JsonValue], BeforeValidator(_shallow), _at_most(MAX_METADATA_BYTES)]


class Turn(Frozen):
    """One thing that was said, by or to a user."""

    user_id: UserId = Field(description="Whose memory this goes into.")
    id: Label | None = Field(None, description="Unique for the user; makes publishing idempotent.")
    role: Role = "user"
    name: Label | None = Field(None, description="The speaker, where the role does not say.")
    content: Annotated[Text, _at_most(MAX_CONTENT_BYTES)]
    at: datetime | None = Field(None, description="When it was said; UTC unless it has an offset.")
    session_id: Label | None = None
    metadata: Metadata = Field(default_factory=dict)
    scope: Label | None = Field(None, description="A project or an agent. Others do not see it.")

    @field_validator("at")
    @classmethod
    def _plausible(cls, at: datetime | None) -> datetime | None:
        if at is None:
            return None
        at = at if at.tzinfo else at.replace(tzinfo=UTC)
        if at.year < 1000:
            raise ValueError("is before the year 1000")
        if at > utc_now() + MAX_FUTURE:
            raise ValueError(f"is more than {MAX_FUTURE.days} days in the future")
        return at
