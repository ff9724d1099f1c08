"""Vectors, as they are searched."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Vector
from memreel.events.vectors import unpack
from memreel.projections.keywords import Slots
from memreel.projections.layered import Arrays

T = TypeVar("T", bound=np.generic)
Floats = NDArray[np.float32]

_COPY_COST = 3
"""Picking a row out of the matrix takes about as long as reading this many in place."""


class Matrix:
    """A vector for each slot. Equal vectors share a place; place 0 is that of no vector."""

    def __init__(self, saved: Floats | None = None, places: Slots | None = None) -> None:
        """`saved`, from a snapshot, is never copied: later vectors go after it, in `_rows`."""
        self._saved = np.zeros((0, 0), np.float32) if saved is None else saved
        self._places = np.zeros(0, np.intp) if places is None else places
        self._rows = np.zeros((0, 0), np.float32)
        self._count = 0
        self._known: dict[Vector, int] = {}

    def reserve(self, capacity: int) -> None:
        self._places = grown(self._places, capacity)

    def put(self, slot: int, vector: Vector | None) -> None:
        self._places[slot] = self.place(vector)

    def vector(self, slot: int) -> Vector | None:
        return self._read(int(self._places[slot]))

    def place(self, vector: Vector | None) -> int:
        if not vector:
            return 0
        if vector not in self._known:
            row = unpack(vector)
            if self._count == len(self._rows):
                self._rows = grown(self._rows.reshape(-1, len(row)), 16 + self._count * 3 // 2)
            self._rows[self._count] = row
            self._count += 1
            self._known[vector] = len(self._saved) + self._count
        return self._known[vector]

    def at(self, place: int) -> Vector | None:
        if vector := self._read(place):
            self._known.setdefault(vector, place)
        return vector

    def cosines(self, vector: Floats, slots: Slots) -> Floats:
        cosines, places = np.zeros(slots.shape, np.float32), self._places[slots] - 1
        for rows in (self._saved, self._rows[: self._count]):
            if len(rows):
                inside = (places >= 0) & (places < len(rows))
                cosines[inside] = _dots(rows, places[inside], vector)
                places -= len(rows)
        return cosines

    def arrays(self) -> Arrays:
        """The arguments that make this matrix again."""
        parts = [rows for rows in (self._saved, self._rows[: self._count]) if len(rows)]
        return {"saved": np.concatenate(parts or [self._saved]), "places": self._places.copy()}

    def _read(self, place: int) -> Vector | None:
        if not place:
            return None
        beyond = place - 1 - len(self._saved)
        row = self._saved[place - 1] if beyond < 0 else self._rows[beyond]
        return bytes(row.astype("<f2").tobytes())


def _dots(rows: Floats, places: Slots, vector: Floats) -> Floats:
    # A dot product for each row: in a matrix product, a row's place would move its last bit.
    if places.size * _COPY_COST > len(rows):
        return np.asarray(np.vecdot(rows, vector)[places])
    return np.asarray(np.vecdot(rows[places], vector))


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
