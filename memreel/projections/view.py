"""One user's state, with the indexes that search it."""

import math
from typing import cast

from memreel.events.base import Status, Vector
from memreel.events.vectors import unpack
from memreel.forking import cached_property
from memreel.projections.index import Index, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.schedule import Schedule
from memreel.projections.state import State
from memreel.projections.tags import scope_tag
from memreel.text.english.terms import base_form


class View:
    """Indexes are built on first use and catch up on each. Use it under the user's lock."""

    def __init__(self, state: State, index: Index | None = None) -> None:
        self.state = state
        self._index = index or Index(state)
        self.provisional: dict[str, Vector] = {}
        """By text, the vectors that searches made for turns which have none in the log yet."""
        self.token_counts: dict[str, int] = {}
        """By line, for the lines that contexts have shown."""

    @cached_property
    def schedule(self) -> Schedule:
        return Schedule(self.state)

    @property
    def index(self) -> Index:
        self._index.catch_up()
        return self._index

    def similar(
        self,
        vector: Vector,
        *,
        limit: int,
        floor: float,
        statuses: tuple[Status, ...] = ("active",),
        beside: MemoryRow | None = None,
    ) -> list[tuple[MemoryRow, float]]:
        """The memories closest to `vector`, closest first, with their cosines.

        With `beside`, only those of that memory's scope.
        """
        index = self.index
        wanted = index.having(RowStatus(sum({RowStatus[status.upper()] for status in statuses})))
        if beside:
            wanted &= index.among(index.tags.holding(scope_tag(beside.scope)))
        slots, cosines = index.nearest(unpack(vector), wanted, limit)
        return [
            (cast(MemoryRow, index.rows[slot]), cosine)
            for slot, cosine in zip(slots.tolist(), cosines.tolist(), strict=True)
            if cosine >= floor
        ]

    def rarity(self, term: str) -> float:
        """1 for a term that no memory holds, near 0 for one that all hold."""
        holders = self.index.words.count(base_form(term))
        return 1 - math.log1p(holders) / math.log(len(self.index.rows) + 2)
