"""What reading a file takes and yields."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from typing import Any, Literal

from memreel.events.base import Role
from memreel.events.turn import Turn

DateOrder = Literal["day-first", "month-first"]


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a file may leave unsaid."""

    user_id: str | None = None
    session_id: str | None = None
    at: datetime | None = None
    role: Role | None = None
    speaker_column: str | None = None
    """The column or key that says who spoke, where it has a name of its own."""
    timezone: tzinfo = UTC
    """Of the times that have no offset."""
    date_order: DateOrder | None = None
    """How to read 01/02/2024. Without it, such a date is a `Problem`."""
    encoding: str = "utf-8-sig"


@dataclass(frozen=True)
class Found:
    where: str
    turn: Turn


@dataclass(frozen=True)
class Skipped:
    """Left out on purpose."""

    what: str
    count: int = 1


@dataclass(frozen=True)
class Problem:
    """Left out because it cannot be read. `where` is empty if that goes for the whole file."""

    where: str
    cause: str


Item = Found | Skipped | Problem

NOT_A_MESSAGE = Skipped("records that are not messages")


@dataclass(frozen=True)
class Record:
    """A line, a row or an item of an array, not yet understood."""

    where: str
    value: Any


@dataclass(frozen=True)
class Session:
    """Names the session of the records that follow."""

    id: str


@dataclass(frozen=True)
class Conversation:
    """Messages in the order in which they were said."""

    where: str
    messages: Sequence[Record | Skipped | Problem]
    header: dict[str, Any]
    """What the file says of the whole: its id, title, time and user, in the file's own keys."""
    is_threaded: bool = False
    """Each message names the one before it, which settles the order whatever their times say."""
