"""The baseline."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from benchmarks.datasets import Conversation, Turn
from benchmarks.peers.system import Verbatim, dated
from benchmarks.words import stems


class Bm25(Verbatim):
    """Keywords alone, over each turn with its date and speaker."""

    K1, B = 1.2, 0.6

    def __init__(self) -> None:
        self._postings: dict[str, dict[str, dict[int, float]]] = {}

    def remember(self, chat: Conversation) -> None:
        documents = [stems(dated(turn)) for turn in chat.turns]
        usual_length = fmean(map(len, documents))
        postings = self._postings[chat.id] = defaultdict(dict)
        for n, document in enumerate(documents):
            damping = self.K1 * (1 - self.B + self.B * len(document) / usual_length)
            for stem, count in Counter(document).items():
                postings[stem][n] = count / (count + damping)

    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]:
        scores = [0.0] * len(chat.turns)
        for stem in dict.fromkeys(stems(question)):
            holders = self._postings[chat.id].get(stem, {})
            rarity = math.log((len(scores) + 1) / (len(holders) + 0.5))
            for n, weight in holders.items():
                scores[n] += rarity * weight
        best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        return [chat.turns[n] for n in best[:limit]]
