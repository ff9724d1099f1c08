"""Where a memory's forgetting curve is pinned down."""

from datetime import datetime

from typing_extensions import TypedDict

from memreel.events.base import Frozen


class Anchor(Frozen):
    """`strength · exp(-rate · days since at ^ shape)`: FadeMem's `v`, `τ`, `λ` and `b`.

    Folds copy an anchor whole and never evaluate it, so no platform's `exp` enters the state.
    """

    strength: float
    at: datetime
    rate: float
    shape: float
    importance: float
    due: datetime
    """When a sleep next has to look at this memory."""
    weight: float = 1.0
    """The share of its importance that compatible newer memories have left it."""
    fused: int = 1
    """How many memories were fused into it."""


class AnchorChange(TypedDict, total=False):
    """The fields in which an anchor differs from the one before it."""

    strength: float
    at: datetime
    rate: float
    shape: float
    importance: float
    due: datetime
    weight: float
    fused: int
