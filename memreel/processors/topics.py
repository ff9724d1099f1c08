"""Labelling a segment with the words that it keeps coming back to."""

import re
from collections import Counter
from collections.abc import Sequence

from memreel.projections.rows import TurnRow
from memreel.text.terms import terms


def topic_of(turns: Sequence[TurnRow]) -> str:
    words = (w for turn in turns for w in re.findall(r"\w{4,30}", turn.content[:2000].lower()))
    return ", ".join(word for word, _ in Counter(w for w in words if terms(w)).most_common(3))
