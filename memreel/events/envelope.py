"""An event before it is logged, as it is stored, and as it is read."""

from datetime import datetime
from typing import Generic, NamedTuple, TypeVar

from pydantic import SerializeAsAny

from memreel.events.base import Frozen, Payload

P_co = TypeVar("P_co", bound=Payload, covariant=True)


class Draft(NamedTuple):
    """What a processor decided. `causes` are the seqs of every input that the decision saw."""

    data: Payload
    at: datetime
    causes: tuple[int, ...] = ()


class Record(NamedTuple):
    """An event as a log holds it: one line of JSON, and what is needed to file it."""

    user_id: str
    seq: int
    type: str
    body: bytes


class Linked(Record):
    """Its digest and hash were not stored, but worked out from the record before it."""

    __slots__ = ()


class Event(Frozen, Generic[P_co]):
    """One immutable fact in a user's stream."""

    user_id: str
    seq: int
    type: str
    version: int
    """As it was logged. `data` always has the newest version's shape."""
    at: datetime
    """When it was said, or the time that the decision was made for."""
    recorded_at: datetime
    """When the log took it. It never goes backwards within a stream."""
    causes: tuple[int, ...]
    digest: str
    hash: str
    data: SerializeAsAny[P_co] | None
    """None once it has been erased."""
