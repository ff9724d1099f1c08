"""Which memories a new one is compared with. Only one speaker's words are ever compared."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, cast

import numpy as np

from memreel.events.vectors import unpack
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.view import View
from memreel.reading.statements import statements
from memreel.text.english.terms import keywords
from memreel.text.english.words import VAGUE

NEIGHBOURS = 8
"""Taken for a memory by its meaning, again by what it is about, and again by its rarest words."""
RAREST_WORDS = 6

_COMPARED = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.FADED


class Pair(NamedTuple):
    older: MemoryRow
    newer: MemoryRow
    similarity: float
    follows: bool = False
    """Whether the newer is the next thing that the speaker said."""


def pairs_around(seeds: Sequence[MemoryRow], view: View, floor: float) -> list[Pair]:
    """Each pair once, ordered by when its newer memory was said."""
    found: dict[tuple[str, str], Pair] = {}
    for seed in seeds:
        for other, similarity, is_previous in _neighbours(seed, view.index):
            older, newer = sorted((seed, other), key=when_said)
            key, follows = (older.id, newer.id), is_previous and newer is seed
            if key in found and not follows:
                continue
            if similarity >= floor and not _are_apart(older, newer, view.state):
                found[key] = Pair(older, newer, round(similarity, 3), follows)
    return sorted(found.values(), key=lambda pair: (when_said(pair.newer), when_said(pair.older)))


def may_merge(memory: MemoryRow) -> bool:
    """A person who pinned or restored a memory means that one, under its own id."""
    return memory.status == "active" and not (memory.pinned or memory.apart)


def is_own(memory: MemoryRow) -> bool:
    """Only a user's own words end anything, or are ended."""
    return memory.role == "user" and bool(memory.reading and memory.reading.voice == "own")


def when_said(memory: MemoryRow) -> tuple[datetime, int, int]:
    """The messages of one call share a time, and then their order tells."""
    return memory.at, max(memory.turns), memory.seq


def wording(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".!。！ ")


def _neighbours(seed: MemoryRow, index: Index) -> Iterator[tuple[MemoryRow, float, bool]]:
    vector, own_slot = unpack(seed.vector), index.slots[seed.id]
    spoken = index.having(_COMPARED)
    for tag in (("speaker", seed.speaker.casefold()), ("role", seed.role)):
        spoken &= index.among(index.tags.holding(tag))
    spoken[own_slot] = False
    masks, previous = [spoken], np.flatnonzero(spoken[:own_slot])[-1:]
    if is_own(seed):
        telling = spoken & ~index.among(index.tags.holding(("category", "chatter")))
        masks += [index.among(previous), *(telling & lead for lead in _leads(seed, index))]
    for mask in masks:
        slots, cosines = index.nearest(vector, mask, NEIGHBOURS)
        for slot, cosine in zip(slots.tolist(), cosines.tolist(), strict=True):
            yield cast(MemoryRow, index.rows[slot]), max(0.0, cosine), slot in previous


def _leads(seed: MemoryRow, index: Index) -> Iterator[Mask]:
    """An update can be far in meaning from what it ends, and much small talk nearer."""
    if seed.reading and seed.reading.about:
        yield index.among(index.tags.holding(("about", seed.reading.about)))
    counts = sorted((index.words.count(word), word) for word in keywords(seed.text) - VAGUE)
    # The memory and its turn hold each word themselves.
    if rarest := [word for count, word in counts if count > 2][:RAREST_WORDS]:
        yield index.among(np.concatenate([index.words.holding(word) for word in rarest]))


def _are_apart(older: MemoryRow, newer: MemoryRow, state: State) -> bool:
    """A restore also holds against a later repeat of the words that it was undone against."""
    if newer.id in older.apart or older.id in newer.apart or max(older.turns) == max(newer.turns):
        return True
    undone = (memory.text for memory in state.known_memories(older.apart))
    words = {wording(said) for text in undone for said in statements(text)}
    return bool(words) and any(wording(said) in words for said in statements(newer.text))
