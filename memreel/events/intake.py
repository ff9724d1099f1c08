"""Intake: what came through the inbox."""

from pydantic import JsonValue

from memreel.events.base import Content, Payload, Role


class TurnRecorded(Content):
    """Someone said something. Other events name this turn by this event's `seq`."""

    id: str
    role: Role
    name: str | None = None
    content: str
    session_id: str | None = None
    metadata: dict[str, JsonValue] = {}
    utc_offset_minutes: int = 0
    """The speaker's zone, which decides what day "yesterday" was."""


class StreamSalted(Payload):
    """Ids that come from words are hashed with this, so they mean nothing outside the stream."""

    salt: str


class InputRejected(Payload):
    """An inbox record was refused. Its payload is not kept."""

    position: str
    reason: str
    command: str | None = None
