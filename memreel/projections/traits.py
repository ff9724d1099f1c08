"""What filters and scores read of a row besides its text: an array for each, by slot."""

from typing import get_args

import numpy as np

from memreel.events.reading import Category
from memreel.projections.vectors import grown

CATEGORIES = (None, *get_args(Category))


class Traits:
    """Times are seconds since the epoch, and days are ordinals of the speaker's own date."""

    def __init__(self) -> None:
        self.status = np.zeros(1, np.uint8)
        self.embedded = np.zeros(1, np.bool_)
        self.length = np.zeros(1, np.float32)
        """In keywords."""
        self.asks = np.zeros(1, np.bool_)
        """It ends on a question."""

        self.at = np.zeros(1, np.float64)
        self.first_said = np.zeros(1, np.float64)
        """With `last_said`, the span of all the turns whose words it holds."""
        self.last_said = np.zeros(1, np.float64)
        self.valid_until = np.zeros(1, np.float64)
        self.day = np.zeros(1, np.int32)
        self.first_day = np.zeros(1, np.int32)
        """With `last_day`, the period that a memory's text names, or 0."""
        self.last_day = np.zeros(1, np.int32)

        self.turn = np.zeros(1, np.intp)
        """The slot of the turn that said it; for a turn, its own."""
        self.before = np.zeros(1, np.intp)
        """With `after`, the slots of a turn's neighbours in its sitting."""
        self.after = np.zeros(1, np.intp)
        self.merged_into = np.zeros(1, np.intp)
        self.sitting = np.zeros(1, np.intp)
        """The slot of the first turn of an unbroken stretch of one session."""
        self.segment = np.zeros(1, np.intp)
        """The slot of the first turn of its topic's segment; until that closes, its own."""

        self.salience = np.zeros(1, np.float32)
        """For a turn, that of its most salient memory."""
        self.curve = np.zeros((1, 4), np.float64)
        """A memory's anchor: strength, time, rate and shape."""

        self.pinned = np.zeros(1, np.bool_)
        self.category = np.zeros(1, np.uint8)
        """Its place in `CATEGORIES`. This and the rest are a memory's reading."""
        self.confidence = np.zeros(1, np.float32)
        self.change = np.zeros(1, np.float32)
        self.lasting = np.zeros(1, np.float32)
        self.others = np.zeros(1, np.float32)

    def __len__(self) -> int:
        return len(self.status)

    def reserve(self, capacity: int) -> None:
        for name, column in vars(self).items():
            setattr(self, name, grown(column, capacity))
