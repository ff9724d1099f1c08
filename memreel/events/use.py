"""Use: recalling memories, and editing them. `command` is the id of the command that asked."""

from typing import Literal

from pydantic import Field

from memreel.events.anchor import Anchor
from memreel.events.base import Content, Frozen, Payload
from memreel.events.query import Query
from memreel.events.vectors import LoggedVector


class Shown(Frozen):
    """One hit of a recall: a memory, or a verbatim turn."""

    id: str
    kind: Literal["memory", "turn"]
    score: float
    relevant: bool = True
    """Only then does the recall strengthen it."""
    user_id: str | None = None
    """The stream that it came from, if not the asker's own."""


class MemoriesRecalled(Content):
    """An agent asked, and was given these hits from the state at `read_seq`."""

    version = 2

    command: str
    query: Query
    hits: tuple[Shown, ...]
    read_seq: int
    profile: tuple[str, ...] = ()
    """The ids of the profile's lines, which were given as well."""
    also: dict[str, int] = {}
    """The other streams that were read, each with the seq of its state. Their words stay there."""
    scopes: tuple[str, ...] | None = None
    """Those that the asker could see, unless that was all."""


class MemoriesReinforced(Payload):
    """Recall strengthened these memories, and revived the faded among them.

    It is apart from `MemoriesRecalled` so that erasing the query leaves the strength.
    """

    version = 2

    anchors: dict[str, Anchor]
    strengths: dict[str, float] = {}
    """How the log holds `anchors`: each curve starts again from this event's `at`, this high."""


class MemoryCorrected(Content):
    """A memory's text was replaced. Its sources and metadata remain."""

    version = 2

    command: str
    memory_id: str
    text: str
    anchor: Anchor
    vector: LoggedVector = Field(repr=False)


class MemoryForgotten(Payload):
    """A memory is never to be returned again, nor are the `turns` it came from.

    `also` holds the same words, so it goes too; `released` had been fused with it, and survives.
    """

    command: str
    memory_id: str | None
    """None when a turn was named."""
    turns: tuple[int, ...]
    also: tuple[str, ...] = ()
    released: tuple[str, ...] = ()


class MemoryPinned(Payload):
    """A pinned memory is active, and neither fades nor is superseded."""

    command: str
    memory_id: str
    pinned: bool
    turns: tuple[int, ...]


class MemoryRestored(Payload):
    """A memory is active again, and the decision that ended it will not be made again.

    If it had been merged, the merged memories are `dissolved` and their other sources `released`.
    """

    command: str
    memory_id: str
    anchor: Anchor
    apart: tuple[str, ...] = ()
    dissolved: tuple[str, ...] = ()
    released: tuple[str, ...] = ()
