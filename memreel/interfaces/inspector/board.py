"""One moment of a user's memory, sorted into three columns."""

from collections.abc import Sequence
from typing import Literal, get_args

from pydantic import BaseModel

from memreel.search.results import Remembered

Column = Literal["active", "replaced", "gone"]
COLUMNS: dict[str | None, Column] = {
    "active": "active",
    "superseded": "replaced",
    "merged": "replaced",
    "faded": "gone",
    "forgotten": "gone",
}


class Pile(BaseModel):
    total: int
    memories: list[Remembered]
    """The latest first."""


def board(oldest_first: Sequence[Remembered], limit: int) -> dict[Column, Pile]:
    piles: dict[Column, list[Remembered]] = {column: [] for column in get_args(Column)}
    for memory in reversed(oldest_first):
        piles[COLUMNS[memory.status]].append(memory)
    # What was replaced last comes first, however long ago it was said.
    said_at = {memory.id: memory.at for memory in oldest_first}
    piles["replaced"].sort(
        key=lambda m: said_at.get(m.merged_into or m.superseded_by or m.id, m.at), reverse=True
    )
    return {name: Pile(total=len(pile), memories=pile[:limit]) for name, pile in piles.items()}
