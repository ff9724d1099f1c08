"""What a search returns."""

from datetime import datetime
from typing import Literal

from pydantic import JsonValue

from memreel.events.base import Frozen, Role, Status


class Hit(Frozen):
    """A memory, or a turn as it was said."""

    id: str
    kind: Literal["memory", "turn"]
    text: str
    turn_ids: tuple[str, ...]
    status: Status | Literal["verbatim"]
    at: datetime
    score: float
    speaker: str
    role: Role
    session_id: str | None = None
    metadata: dict[str, JsonValue] = {}
    topic: str = ""
    valid_until: datetime | None = None
    signals: dict[str, float] = {}
    """Why it scored as it did: these add up to `score`."""


class Context(Frozen):
    """Text for a prompt, and the hits that it shows, best first."""

    text: str
    hits: tuple[Hit, ...]
    tokens: int
    seq: int
    """The last event of the state that was read."""

    def __str__(self) -> str:
        return self.text
