"""What an erasure took, and checking later that it is still gone."""

from collections.abc import Iterator
from datetime import datetime
from typing import Literal

from pydantic import Field

from memreel.events import codec
from memreel.events.base import Frozen
from memreel.events.operation import Erased
from memreel.log.journal import Journal


class Listed(Frozen):
    """One thing that an erasure would take."""

    kind: Literal["turn", "memory", "correction", "query"]
    id: str
    at: datetime
    text: str
    speaker: str = ""


class Erasure(Frozen):
    """How much was destroyed. It is a receipt for `verify`, and holds none of the words."""

    turns: int
    events: int
    user_id: str = ""
    id: str = ""
    """The `command` of its `Erased` events. Empty if there was nothing to erase."""
    at: datetime | None = None
    head: str = Field("", pattern=r"^(\d{1,18}:\w+)?$")
    """The `seq:hash` of the last of them, which vouches for the whole stream up to there."""
    dry_run: bool = False
    listed: tuple[Listed, ...] = ()
    """In a dry run, what would go."""


def receipt(journal: Journal, user_id: str, command: str, after: int = 0) -> Erasure:
    """As the log has it."""
    events = (codec.decode(r) for r in journal.read(user_id, after) if r.type == Erased.__name__)
    parts = [
        (e, e.data) for e in events if isinstance(e.data, Erased) and e.data.command == command
    ]
    if not parts:
        return Erasure(turns=0, events=0, user_id=user_id)
    last, _ = parts[-1]
    return Erasure(
        turns=sum(len(part.turn_hashes) for _, part in parts),
        events=sum(len(part.seqs) for _, part in parts),
        user_id=user_id,
        id=command,
        at=last.recorded_at,
        head=f"{last.seq}:{last.hash}",
    )


def faults(journal: Journal, kept: Erasure) -> Iterator[str]:
    """That what an `Erased` names is blank, `verify` checks of every stream."""
    if receipt(journal, kept.user_id, kept.id) != kept:
        yield f"the log of user {kept.user_id!r} does not bear out the receipt {kept.id}"
