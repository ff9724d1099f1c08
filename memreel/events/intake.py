"""Intake: what came through the inbox."""

from pydantic import Field, JsonValue

from memreel.events.base import Content, Payload, Role


class _Circumstances(Content):
    """All that is known of a turn but its words."""

    id: str
    role: Role
    name: str | None = None
    session_id: str | None = None
    metadata: dict[str, JsonValue] = {}
    utc_offset_minutes: int = 0
    """The speaker's zone, which decides what day "yesterday" was."""
    scope: str | None = None


class TurnRecorded(_Circumstances):
    """Someone said something. Other events name this turn by this event's `seq`."""

    version = 2

    content: str
    expired: bool = Field(False, exclude=True, repr=False)
    """Never logged: it marks what a fold puts in the place of a turn that has expired."""


class TurnExpired(_Circumstances):
    """Retention took a turn's words. This is what the memories that outlive it need of it."""

    turn: int


class StreamSalted(Payload):
    """Ids that come from words are hashed with this, so they mean nothing outside the stream."""

    salt: str


class InputRejected(Payload):
    """An inbox record was refused. Its payload is not kept."""

    position: str
    reason: str
    command: str | None = None
