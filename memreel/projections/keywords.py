"""Postings: for each key, the slots that hold it."""

from array import array
from collections.abc import Hashable, Iterable

import numpy as np
from numpy.typing import NDArray

Slots = NDArray[np.intp]
"""Positions in an index."""


class Postings:
    def __init__(self) -> None:
        self._slots: dict[Hashable, array[int]] = {}

    def add(self, slot: int, keys: Iterable[Hashable]) -> None:
        for key in keys:
            if (slots := self._slots.get(key)) is None:
                slots = self._slots[key] = array("i")
            slots.append(slot)

    def remove(self, slot: int, keys: Iterable[Hashable]) -> None:
        for key in keys:
            self._slots[key].remove(slot)

    def count(self, key: Hashable) -> int:
        return len(self._slots.get(key, ()))

    def holding(self, key: Hashable) -> Slots:
        """In no particular order."""
        return np.array(self._slots.get(key, ()), np.intp)
