"""Finding memories of one speaker that are close in meaning and in time."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from memreel.processors.reading import PASSING
from memreel.projections.rows import MemoryRow
from memreel.projections.view import View
from memreel.settings.fusion import Fusion
from memreel.text.tokens import count_tokens

NEIGHBOURS = 48
"""Looked at for each new memory. Many will be another speaker's, or from another week."""

_tokens = lru_cache(maxsize=4096)(count_tokens)
"""A memory is the neighbour of many, and would be counted again for each."""


class Cluster(NamedTuple):
    memories: tuple[MemoryRow, ...]
    """In the order in which they were said."""
    similarity: float
    """The lowest cosine between the memory that it formed around and another."""


def clusters(seeds: Iterable[MemoryRow], view: View, s: Fusion) -> list[Cluster]:
    """At most one cluster around each seed. No two share a memory, so they are independent."""
    found: list[Cluster] = []
    taken: set[str] = set()
    for seed in seeds:
        if _free(seed, taken, s) and (cluster := _around(seed, view, taken, s)):
            found.append(cluster)
            taken.update(memory.id for memory in cluster.memories)
    return found


def _around(seed: MemoryRow, view: View, taken: set[str], s: Fusion) -> Cluster | None:
    members, similarity = [seed], 1.0
    near = view.similar(seed.vector, limit=NEIGHBOURS + len(taken), floor=s.similarity, beside=seed)
    untaken = ((m, cosine) for m, cosine in near if m.id != seed.id and m.id not in taken)
    for other, cosine in islice(untaken, NEIGHBOURS):
        if _coherent([*members, other], s) and _free(other, taken, s):
            members.append(other)
            similarity = cosine
    if len(members) < s.min_size:
        return None
    return Cluster(tuple(sorted(members, key=lambda m: (m.at, m.seq))), similarity)


def _free(memory: MemoryRow, taken: set[str], s: Fusion) -> bool:
    """What a person pinned or took apart stays whole, and a fusion is never fused again.

    Nor is a task, which is soon to end by itself, small talk, which would last the longer for it,
    or what the embedder cannot read.
    """
    reading = memory.reading
    return (
        memory.status == "active"
        and (not reading or (reading.legible and reading.category != "task"))
        and not (reading and reading.category == "chatter" and memory.salience <= PASSING)
        and not (memory.pinned or memory.apart or memory.linked_to or memory.id in taken)
        and memory.merge_kind != "fusion"
        and _tokens(memory.text) <= s.max_tokens
    )


def _coherent(members: Sequence[MemoryRow], s: Fusion) -> bool:
    span = max(m.at for m in members) - min(m.valid_from for m in members)
    # The smallest cluster may yet be worded more briefly; it only grows while it is sure to fit.
    brief = len(members) <= s.min_size or sum(_tokens(m.text) for m in members) <= s.max_tokens
    return (
        len({(m.speaker, m.role, m.reading and m.reading.voice) for m in members}) == 1
        and span <= timedelta(days=s.window_days)
        and len({turn for m in members for turn in m.turns}) <= s.max_turns
        and brief
    )
