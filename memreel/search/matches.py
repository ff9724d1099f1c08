"""Which of a question's keywords each row holds."""

import numpy as np
from numpy.typing import NDArray

from memreel.projections.index import Index
from memreel.projections.keywords import Slots
from memreel.projections.vectors import Floats

USUAL_LENGTH = 15
"""Keywords in a usual text. BM25 takes the mean, which one pasted document would throw off."""
LENGTH_EFFECT = 0.2
"""BM25's `b`."""
LONGEST = 10 * USUAL_LENGTH
"""A longer text loses no more, or a document could not be found by a word that only it holds."""


class Matches:
    def __init__(self, index: Index, shares: dict[str, float]) -> None:
        self._shares = np.array(list(shares.values()), np.float32)
        self._bits = np.uint64(1) << np.arange(len(shares), dtype=np.uint64)
        self.held: NDArray[np.uint64] = np.zeros(len(index.traits), np.uint64)
        """By slot, a bit for each keyword."""
        self.scores: Floats = np.zeros(len(index.traits), np.float32)
        """By slot, the share of the keywords that it holds, less if it is long."""
        for bit, (word, share) in zip(self._bits, shares.items(), strict=True):
            holders = index.words.holding(word)
            self.held[holders] |= bit
            self.scores[holders] += share
        length = np.minimum(index.traits.length, LONGEST) / USUAL_LENGTH
        self.scores /= 1 - LENGTH_EFFECT + LENGTH_EFFECT * length

    def together(self, *groups: Slots) -> Floats:
        """For each place, the share of the keywords held by any of the groups' slots there."""
        held = np.bitwise_or.reduce(self.held[np.array(groups)])
        return np.asarray(np.vecdot((held[:, None] & self._bits) > 0, self._shares))

    def adds_to(self, slot: int, others: list[int]) -> bool:
        """Whether a row holds a keyword that none of the others does."""
        return bool(self.held[slot] & ~np.bitwise_or.reduce(self.held[others]))
