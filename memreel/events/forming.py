"""Forming, as in LightMem: sensory memory, then short-term memory, then an entry.

`by` names who decided: a model with its revision, or a rule of memreel's own.
"""

from typing import Literal

from pydantic import Field

from memreel.events.anchor import Anchor
from memreel.events.base import Content, Layer, Payload, Span, Usage
from memreel.events.reading import Reading
from memreel.events.vectors import LoggedVector

SegmentEnd = Literal["topic", "session", "full", "flush"]


class TurnCompressed(Content):
    """The words of a turn that were worth keeping."""

    turn: int
    kept: tuple[Span, ...]
    tokens_before: int
    tokens_after: int
    by: str


class TurnEmbedded(Content):
    """A turn got its vector, and entered the sensory buffer."""

    version = 2

    turn: int
    vector: LoggedVector = Field(repr=False)
    by: str


class SegmentClosed(Payload):
    """A run of turns on one topic left the sensory buffer for the short-term buffer.

    `attention[i]` and `similarity[i]` score the gap after `turns[i]`; None where not measured.
    """

    turns: tuple[int, ...]
    attention: tuple[float | None, ...] = ()
    similarity: tuple[float | None, ...] = ()
    reason: SegmentEnd
    by: str


class SummaryWritten(Payload):
    """These turns left the short-term buffer. The memories made from them follow."""

    turns: tuple[int, ...]
    usage: Usage = Usage()
    by: str


class TopicNamed(Content):
    """A segment got its label.

    It is an event of its own because it draws on the whole segment: inside `MemoryFormed`, it
    would make erasing one turn destroy the memories of its neighbours.
    """

    segment: int
    topic: str


class MemoryFormed(Content):
    """A new memory. Its speaker, session and time are those of the first of `turns`."""

    version = 2

    memory_id: str
    text: str
    turns: tuple[int, ...]
    salience: float
    layer: Layer
    anchor: Anchor
    vector: LoggedVector = Field(repr=False)
    """Empty in the log if it is that of the first of `turns`."""
    by: str
    reading: Reading | None = None


class MemoriesRead(Content):
    """Memories that had no reading got one: an earlier release made them, or their text is new."""

    readings: dict[str, Reading]
