"""An hnswlib graph that proposes near neighbours.

A node's label is the hash of its vector. So equal vectors share a node, where hundreds of copies
would link only to each other and trap the searches that pass by. And a graph that was saved for
one state of a user is a good start for any later one.
"""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from memreel.events.base import Vector
from memreel.events.vectors import unpack
from memreel.forking import delaying_fork
from memreel.projections.keywords import Slots

LINKS = 24
BUILD_BREADTH = 128
SEARCH_BREADTH = 256
BATCH = 128
"""Vectors linked at a time. A search links one batch itself, and leaves more to a thread."""
HEAD_START_S = 0.5
"""For the search that first wants a graph, and for a program that makes only that one."""


class GraphFile(Protocol):
    def checked(self) -> Path | None:
        """Only a file that is as it was written: hnswlib crashes on a damaged one."""

    def save(self, write: Callable[[Path], object]) -> None: ...


class Graph:
    """Only ever grows: a slot whose vector changed is proposed for both, and then rescored."""

    def __init__(
        self, vectors: Iterable[tuple[int, Vector | None]], file: GraphFile | None = None
    ) -> None:
        self._slots: dict[int, list[int]] = {}
        """By the label of each linked node."""
        self._unread: Iterator[tuple[int, Vector | None]] = iter(vectors)
        self._added: deque[tuple[int, Vector | None]] = deque()
        self._file = file
        self._hnsw: Any = None
        self._builder: threading.Thread | None = None

    def __len__(self) -> int:
        return len(self._slots)

    def add(self, slot: int, vector: Vector | None) -> None:
        self._added.append((slot, vector))

    @property
    def building(self) -> bool:
        return self._builder is not None and self._builder.is_alive()

    def propose(self, vector: NDArray[np.float32], count: int) -> Slots | None:
        """The slots of about the `count` nearest vectors, or None if it cannot tell yet."""
        if self.building:
            return None
        if self._hnsw is None or len(self._added) > BATCH:
            self._builder = threading.Thread(
                target=_build, args=(weakref.ref(self),), name="memreel-graph"
            )
            self._builder.start()
            return None
        self.link_batch()
        self._hnsw.set_ef(max(count, SEARCH_BREADTH))
        try:
            labels, _ = self._hnsw.knn_query(vector, k=min(count, len(self)), num_threads=1)
        except RuntimeError:  # fewer nodes than that can be reached
            return None
        return np.array([s for label in labels[0].tolist() for s in self._slots[label]], np.intp)

    def link_batch(self) -> int | None:
        """How many nodes it made, or None when no vector was waiting."""
        waiting = list(islice(self._unread, BATCH))
        waiting = waiting or [self._added.popleft() for _ in range(min(BATCH, len(self._added)))]
        new: dict[int, Vector] = {}
        for slot, vector in waiting:
            if vector:
                self._hnsw = self._hnsw or self._opened(len(unpack(vector)))
                if (label := xxh3_64_intdigest(vector)) not in self._slots:
                    new[label] = vector
                self._slots.setdefault(label, []).append(slot)
        if new:
            if len(self) > self._hnsw.get_max_elements():
                self._hnsw.resize_index(len(self) * 3 // 2)
            rows = unpack(b"".join(new.values())).reshape(len(new), -1)
            # On one thread, the same vectors in the same order always give the same graph.
            self._hnsw.add_items(rows, np.array(list(new), np.uint64), num_threads=1)
        return len(new) if waiting else None

    def save(self) -> None:
        if self._file:
            self._file.save(lambda path: self._hnsw.save_index(str(path)))

    def _opened(self, dimensions: int) -> Any:
        with delaying_fork():
            import hnswlib

        hnsw = hnswlib.Index("ip", dimensions)
        if self._file and (path := self._file.checked()):
            try:
                hnsw.load_index(str(path))
                self._slots = {label: [] for label in hnsw.get_ids_list()}
                return hnsw
            except RuntimeError:  # another process has just replaced it
                hnsw = hnswlib.Index("ip", dimensions)
        hnsw.init_index(BATCH, M=LINKS, ef_construction=BUILD_BREADTH)
        return hnsw


def _build(wanted: weakref.ref[Graph]) -> None:
    """Gives up when the view is evicted or the program ends, so it never holds up an exit."""
    threading.main_thread().join(HEAD_START_S)
    made = 0
    while threading.main_thread().is_alive() and (graph := wanted()) is not None:
        if (count := graph.link_batch()) is None:
            if made > max(BATCH, len(graph) // 100):
                graph.save()
            return
        made += count
        del graph
