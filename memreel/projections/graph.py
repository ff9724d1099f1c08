"""An hnswlib graph that proposes near neighbours. It is a cache, and is never saved."""

import threading
import weakref
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memreel.events.base import Vector
from memreel.events.vectors import unpack
from memreel.projections.keywords import Slots

LINKS = 24
BUILD_BREADTH = 128
SEARCH_BREADTH = 256
BATCH = 128
"""Vectors linked at a time. A search links one batch itself, and leaves more to a thread."""


class Graph:
    """Only ever grows: a slot whose vector changed is proposed for both, and then rescored."""

    def __init__(self, vectors: Iterable[tuple[int, Vector | None]]) -> None:
        # Equal vectors share a node. Hundreds of copies would link only to each other, and trap
        # the searches that pass by.
        self._slots: dict[Vector, list[int]] = {}
        self._nodes: list[Vector] = []
        self._linked = 0
        self._hnsw: Any = None
        self._builder: threading.Thread | None = None
        for slot, vector in vectors:
            self.add(slot, vector)

    def __len__(self) -> int:
        return len(self._nodes)

    def add(self, slot: int, vector: Vector | None) -> None:
        if vector is None:
            return
        if vector not in self._slots:
            self._slots[vector] = []
            self._nodes.append(vector)
        self._slots[vector].append(slot)

    @property
    def building(self) -> bool:
        return self._builder is not None and self._builder.is_alive()

    def propose(self, vector: NDArray[np.float32], count: int) -> Slots | None:
        """The slots of about the `count` nearest vectors, or None if it cannot tell yet."""
        if self.building:
            return None
        if len(self) - self._linked > BATCH:
            self._builder = threading.Thread(
                target=_build, args=(weakref.ref(self),), name="memreel-graph"
            )
            self._builder.start()
            return None
        self.link_batch()
        self._hnsw.set_ef(max(count, SEARCH_BREADTH))
        try:
            nodes, _ = self._hnsw.knn_query(vector, k=min(count, len(self)), num_threads=1)
        except RuntimeError:  # fewer nodes than that can be reached
            return None
        near = (self._slots[self._nodes[node]] for node in nodes[0].tolist())
        return np.array([slot for slots in near for slot in slots], np.intp)

    def link_batch(self) -> bool:
        """Whether there was anything to link."""
        if not (batch := self._nodes[self._linked : self._linked + BATCH]):
            return False
        rows = unpack(b"".join(batch)).reshape(len(batch), -1)
        end = self._linked + len(batch)
        if self._hnsw is None:
            import hnswlib

            self._hnsw = hnswlib.Index("ip", rows.shape[1])
            self._hnsw.init_index(len(self), M=LINKS, ef_construction=BUILD_BREADTH)
        if end > self._hnsw.get_max_elements():
            self._hnsw.resize_index(end + end // 4)
        # On one thread, the same vectors in the same order always give the same graph.
        self._hnsw.add_items(rows, np.arange(self._linked, end), num_threads=1)
        self._linked = end
        return True


def _build(wanted: weakref.ref[Graph]) -> None:
    """Gives up when the view is evicted or the program ends, so it never holds up an exit."""
    while threading.main_thread().is_alive():
        graph = wanted()
        if graph is None or not graph.link_batch():
            return
        del graph
