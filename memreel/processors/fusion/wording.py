"""Fusing without an LLM: the speaker's sentences in order, each once, with the days it was said.

Only a repeat is dropped. Having all the words of another sentence does not make one say the same:
"I used to live in Rome" has those of "I live in Rome".
"""

from collections.abc import Sequence

from memreel.events.base import Usage
from memreel.processors.fusion.clusters import Cluster
from memreel.processors.fusion.preservation import Proposal, checked, day_of
from memreel.settings import Settings
from memreel.text.sentences import sentences

_ENDINGS = ".!?…。！？"


def propose(clusters: Sequence[Cluster], settings: Settings) -> tuple[list[Proposal], Usage]:
    proposals = [
        checked(cluster, _fused(cluster), by="extractive", seen=cluster.memories, settings=settings)
        for cluster in clusters
    ]
    return proposals, Usage()


def _fused(cluster: Cluster) -> str:
    said: dict[str, tuple[str, list[str]]] = {}
    for memory in cluster.memories:
        for sentence in sentences(memory.text):
            _, days = said.setdefault(sentence.casefold().rstrip(".!。！"), (sentence, []))
            if day_of(memory) not in days:
                days.append(day_of(memory))
    last_day = day_of(cluster.memories[-1])
    return " ".join(_dated(sentence, days, last_day) for sentence, days in said.values())


def _dated(sentence: str, days: list[str], last_day: str) -> str:
    """A fused memory bears the date of its last source, so only other days need saying."""
    body = sentence.rstrip(_ENDINGS)
    ending = sentence[len(body) :] or ("." if body[-1].isalnum() or body[-1] == ")" else "")
    if days == [last_day] or all(day in body for day in days):
        return body + ending
    return f"{body} (said {', '.join(days)}){ending}"
