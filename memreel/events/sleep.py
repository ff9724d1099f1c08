"""Sleep, as in FadeMem: conflicts, then fusion, then decay.

`evidence` holds the scores behind a decision, and `rule` is one of memreel's own names for it.
"""

from typing import Literal

from pydantic import Field

from memreel.events.anchor import Anchor, AnchorChange
from memreel.events.base import Content, Layer, Payload, Usage
from memreel.events.vectors import LoggedVector

Relation = Literal["compatible", "contradictory", "subsumes", "subsumed"]
MergeKind = Literal["duplicate", "subsumption", "fusion"]


class MemorySplit(Content):
    """Part of a memory became a memory of its own, so that a conflict touches only that part."""

    version = 2

    memory_id: str
    text: str
    vector: LoggedVector = Field(repr=False)
    part_id: str
    part_text: str
    part_vector: LoggedVector = Field(repr=False)


class ConflictDecided(Content):
    """How `newer` stands to `older`, by when each was said.

    A contradiction with `superseded` false was only likely, or the older memory is pinned.
    It is `Content` because `rule` can tell what the memories were about.
    """

    version = 2

    older: str
    newer: str
    relation: Relation
    superseded: bool = False
    linked: bool = False
    """Both stay active, and the older is never shown without the newer."""
    anchor: Anchor | None = None
    """The older memory's curve from now on, if the decision moved it."""
    rule: str
    evidence: dict[str, float] = {}
    by: str


class MemoriesMerged(Content):
    """`sources` became one new memory, and stay linked to it."""

    version = 2

    memory_id: str
    sources: tuple[str, ...]
    kind: MergeKind
    text: str
    salience: float
    layer: Layer
    anchor: Anchor
    vector: LoggedVector = Field(repr=False)
    vector_of: str | None = None
    """In the log, the source that has the same vector, which is then left empty."""
    evidence: dict[str, float] = {}
    by: str


class MergeRejected(Content):
    """The preservation check refused a fusion, so its sources stay as they are.

    It is `Content` because `evidence` could confirm a guess at their words.
    """

    version = 2

    sources: tuple[str, ...]
    rule: str
    evidence: dict[str, float] = {}
    by: str


class MemoriesReviewed(Payload):
    """These memories have been through one stage of sleep, and no later sleep repeats it."""

    stage: Literal["conflicts", "fusion"]
    memory_ids: tuple[str, ...]
    usage: Usage = Usage()


class DecayTicked(Payload):
    """The user's clock moved to this event's `at`, and these curves moved with it."""

    version = 2

    anchors: dict[str, Anchor] = {}
    changes: dict[str, AnchorChange] = {}
    """How the log holds `anchors`."""


class LayerChanged(Payload):
    """A memory was promoted or demoted."""

    memory_id: str
    layer: Layer
    reason: Literal["importance", "capacity"]
    importance: float


class MemoryFaded(Payload):
    """A memory left the working set. A deep search still finds it."""

    memory_id: str
    reason: Literal["weak", "dormant", "capacity"]
    strength: float
