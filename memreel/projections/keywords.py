"""Postings: for each key, the slots that hold it."""

from array import array
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

from memreel.projections.layered import Layered

Slots = NDArray[np.intp]
"""Positions in an index."""


class Postings:
    def __init__(self) -> None:
        self.slots: Layered[Hashable, array[int]] = Layered()

    def add(self, slot: int, keys: Iterable[Hashable]) -> None:
        own = self.slots.own
        for key in keys:
            (own.get(key) or self._changeable(key)).append(slot)

    def remove(self, slot: int, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self._changeable(key).remove(slot)

    def count(self, key: Hashable) -> int:
        return len(self.slots.get(key, ()))

    def holding(self, key: Hashable) -> Slots:
        """In no particular order."""
        return np.array(self.slots.get(key, ()), np.intp)

    def _changeable(self, key: Hashable) -> "array[int]":
        if key not in self.slots.own:
            self.slots[key] = array("i", self.slots.get(key, ()))
        return self.slots[key]
