"""Vectors, as they are searched."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Vector
from memreel.events.vectors import unpack
from memreel.projections.keywords import Slots

T = TypeVar("T", bound=np.generic)
Floats = NDArray[np.float32]

_COPY_COST = 3
"""Picking a row out of the matrix takes about as long as reading this many in place."""


class Matrix:
    """A vector for each slot; zero where there is none."""

    def __init__(self) -> None:
        self._rows = np.zeros((0, 0), np.float32)

    def reserve(self, capacity: int) -> None:
        self._rows = grown(self._rows, capacity)

    def put(self, slot: int, vector: Vector | None) -> None:
        if vector and not self._rows.shape[1]:
            self._rows = np.zeros((len(self._rows), len(unpack(vector))), np.float32)
        self._rows[slot] = unpack(vector) if vector else 0

    def cosines(self, vector: Floats, slots: Slots) -> Floats:
        if not self._rows.shape[1]:
            return np.zeros(slots.shape, np.float32)
        # A dot product for each row: in a matrix product, a row's place would move its last bit.
        if slots.size * _COPY_COST > len(self._rows):
            return np.asarray(np.vecdot(self._rows, vector)[slots])
        return np.asarray(np.vecdot(self._rows[slots], vector))


def grown(array: NDArray[T], length: int) -> NDArray[T]:
    """A longer copy, filled up with zeros."""
    longer = np.zeros((length, *array.shape[1:]), array.dtype)
    longer[: len(array)] = array
    return longer


def best(scores: NDArray[np.floating], count: int) -> Slots:
    """The places of the `count` highest scores, highest first. Of equals, the later one wins."""
    cutoff = np.partition(scores, -count)[-count] if count < len(scores) else -np.inf
    places = np.flatnonzero(scores >= cutoff)
    return places[np.argsort(scores[places], kind="stable")[::-1][:count]]
