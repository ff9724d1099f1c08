"""The envelopes around the library's results. Every response is an object, so it can grow."""

from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from pydantic import BaseModel, Field

from memreel.audit.changes import Change
from memreel.audit.recalls import Recalled
from memreel.interfaces.http.requests import Paged
from memreel.processors.intake import AddResult
from memreel.search import Hit

T = TypeVar("T")

PAGING = Paged.model_fields.keys()


class Page(BaseModel, Generic[T]):
    items: Sequence[T]
    next_cursor: int | None = Field(description="Null on the last page.")

    @classmethod
    def of(cls, everything: Sequence[T], asked: Paged, **more: Any) -> Self:
        end = asked.cursor + asked.limit
        following = end if end < len(everything) else None
        return cls(items=everything[asked.cursor : end], next_cursor=following, **more)


class Changes(Page[Change]):
    """How to get from the state at seq `before` to that at seq `after`."""

    before: int
    after: int


class Added(BaseModel):
    turn_ids: list[str]
    redacted: dict[str, int] = Field({}, description="By kind, any secrets that were not stored.")


class AddedTurns(BaseModel):
    results: list[AddResult]
    redacted: dict[str, int]


class Position(BaseModel):
    seq: int


class Found(BaseModel):
    hits: list[Hit]


class Forgotten(BaseModel):
    memory_ids: list[str]


class Recalls(BaseModel):
    items: list[Recalled]


class Fingerprint(BaseModel):
    fingerprint: str
    seq: int


class Rows(BaseModel):
    rows: list[dict[str, Any]]


class Alive(BaseModel):
    ok: bool = True
