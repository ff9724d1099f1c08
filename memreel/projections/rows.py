"""What is known about a user, as immutable rows. Times are UTC."""

from datetime import datetime, timedelta, timezone
from typing import Literal, NamedTuple

from pydantic import JsonValue

from memreel.events.anchor import Anchor
from memreel.events.base import Layer, Role, Span, Status, Vector
from memreel.events.reading import Reading
from memreel.events.sleep import MergeKind, Relation

TurnStage = Literal["recorded", "sensed", "segmented", "summarised"]
ReviewStage = Literal["conflicts", "fusion"]


class TurnRow(NamedTuple):
    seq: int
    id: str
    role: Role
    name: str | None
    content: str
    at: datetime
    utc_offset_minutes: int
    session_id: str | None
    metadata: dict[str, JsonValue]
    stage: TurnStage = "recorded"
    kept: tuple[Span, ...] | None = None
    """None unless it was compressed."""
    vector: Vector | None = None
    segment: int | None = None
    memory_ids: tuple[str, ...] = ()
    """The memories formed or split from it; not those merged from them."""
    forgotten: bool = False
    """A memory made from it was forgotten, so it is never returned or formed again."""
    pinned: bool = False
    """A pinned memory made from it was erased with another turn; its next memories are pinned."""
    scope: str | None = None
    expired: bool = False
    """Retention took its words, so `content` is empty. It stays for the sake of its memories."""

    @property
    def speaker(self) -> str:
        return self.name or self.role

    @property
    def place(self) -> tuple[str | None, str | None]:
        """Turns answer and frame each other only within one session and one scope."""
        return self.session_id, self.scope

    @property
    def local_at(self) -> datetime:
        return self.at.astimezone(timezone(timedelta(minutes=self.utc_offset_minutes)))

    @property
    def compressed(self) -> str:
        if self.kept is None:
            return self.content
        return " ".join(self.content[start:end] for start, end in self.kept)


class SegmentRow(NamedTuple):
    seq: int
    turns: tuple[int, ...]
    reason: str
    topic: str = ""


class MemoryRow(NamedTuple):
    id: str
    seq: int
    """The event that made it."""
    text_seq: int
    """The event that wrote its present text: the cause to cite for having read it."""
    text: str
    topic: str
    speaker: str
    role: Role
    at: datetime
    """When it was said; for a merged memory, last said."""
    utc_offset_minutes: int
    valid_from: datetime
    """When it was first said."""
    session_id: str | None
    metadata: dict[str, JsonValue]
    turns: tuple[int, ...]
    turn_ids: tuple[str, ...]
    salience: float
    layer: Layer
    anchor: Anchor
    vector: Vector
    status: Status = "active"
    pinned: bool = False
    awaits: ReviewStage | None = "conflicts"
    accesses: tuple[datetime, ...] = ()
    """The latest recalls, oldest first."""
    valid_until: datetime | None = None
    superseded_by: str | None = None
    merged_into: str | None = None
    sources: tuple[str, ...] = ()
    merge_kind: MergeKind | None = None
    apart: tuple[str, ...] = ()
    """A person undid a decision between it and these: never supersede or merge them again."""
    corrected_at: datetime | None = None
    reading: Reading | None = None
    """None until its present text has been read."""
    linked_to: tuple[str, ...] = ()
    """Later memories that probably update it. It is never shown without them."""
    scope: str | None = None
    split_from: str | None = None

    @property
    def local_at(self) -> datetime:
        return self.at.astimezone(timezone(timedelta(minutes=self.utc_offset_minutes)))


class ConflictRow(NamedTuple):
    seq: int
    decided_at: datetime
    older: str
    newer: str
    relation: Relation
    superseded: bool
    rule: str
    evidence: dict[str, float]
    decided_by: str


class RecallRow(NamedTuple):
    seq: int
    asked_at: datetime
    query: str
    hit_ids: tuple[str, ...]
    read_seq: int
