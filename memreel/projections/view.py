"""One user's state, with the indexes that search it."""

import math
from collections import Counter
from collections.abc import Collection

import numpy as np

from memreel.events.base import Status, Vector
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.vectors import unpack
from memreel.text.terms import terms


class View:
    def __init__(self, state: State) -> None:
        self.state = state
        self._seq = 0
        self._terms: dict[str, set[str]] = {}
        self._counts: Counter[str] = Counter()
        self._vectors: dict[str, np.ndarray] = {}

    def _catch_up(self) -> None:
        for memory in self.state.memories.since(self._seq):
            self._counts.subtract(self._terms.get(memory.id, ()))
            self._terms[memory.id] = set(terms(memory.text))
            self._counts.update(self._terms[memory.id])
            self._vectors[memory.id] = unpack(memory.vector)
        self._seq = self.state.seq

    def similar(
        self,
        vector: Vector,
        *,
        limit: int,
        floor: float,
        statuses: Collection[Status] = ("active",),
    ) -> list[tuple[MemoryRow, float]]:
        """The memories closest to `vector`, best first, with their cosines."""
        self._catch_up()
        rows = [m for m in self.state.memories.values() if m.status in statuses]
        if not rows:
            return []
        cosines = np.stack([self._vectors[m.id] for m in rows]) @ unpack(vector)
        best = np.argsort(-cosines, kind="stable")[:limit]
        return [(rows[i], float(cosines[i])) for i in best if cosines[i] >= floor]

    def rarity(self, term: str) -> float:
        """1 for a term that no memory holds, near 0 for one that all hold."""
        self._catch_up()
        return 1 - math.log1p(self._counts[term]) / math.log(len(self._terms) + 2)
