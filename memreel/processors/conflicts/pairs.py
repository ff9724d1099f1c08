"""Which memories a new one is compared with: those of its scope and its speaker.

In a team's stream, what any member said of their common affairs is compared as well.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple, cast

import numpy as np

from memreel.events.turn import TEAM_PREFIX
from memreel.events.vectors import unpack
from memreel.projections.index import Index, Mask, RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.tags import scope_tag
from memreel.projections.view import View
from memreel.reading.statements import statements
from memreel.text.english.dates import without_dates
from memreel.text.english.persons import has_subject, says_i, says_my, says_we
from memreel.text.english.terms import keywords, terms
from memreel.text.english.words import VAGUE

NEIGHBOURS = 8
"""Taken for a memory by its meaning, again by what it is about, and again by its rarest words."""
RAREST_WORDS = 6
SELDOM = 12
"""A rare word is in at most this many turns and memories."""
AFFAIRS = (None, "system", "project", "tool", "routine", "fact")
"""What a team has in common. "Birthday is in May" has a subject too, and is the speaker's."""

_COMPARED = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.FADED


class Pair(NamedTuple):
    older: MemoryRow
    newer: MemoryRow
    similarity: float
    follows: bool = False
    """Whether the newer is the next thing that the speaker said."""
    named: int = 0
    """The words that they share: all if those are half of the older's, or else the rare ones."""

    @property
    def is_between_members(self) -> bool:
        return self.older.speaker.casefold() != self.newer.speaker.casefold()


def pairs_around(seeds: Sequence[MemoryRow], view: View, floor: float) -> list[Pair]:
    """Each pair once, ordered by when its newer memory was said."""
    found: dict[tuple[str, str], Pair] = {}
    for seed in seeds:
        for other, similarity, is_previous in _neighbours(seed, view.index):
            older, newer = sorted((seed, other), key=when_said)
            key, follows = (older.id, newer.id), is_previous and newer is seed
            if key in found and not follows:
                continue
            pair = Pair(older, newer, round(similarity, 3), follows, _named(older, newer, view))
            if pair.is_between_members and not _is_common_ground(older, newer):
                continue
            if similarity >= floor and not _are_apart(older, newer, view.state):
                found[key] = pair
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
    peers = index.having(_COMPARED)
    for tag in (scope_tag(seed.scope), ("role", seed.role)):
        peers &= index.among(index.tags.holding(tag))
    peers[own_slot] = False
    spoken = peers & index.among(index.tags.holding(("speaker", seed.speaker.casefold())))
    masks, previous = [spoken], np.flatnonzero(spoken[:own_slot])[-1:]
    if is_own(seed):
        telling, leads = (
            ~index.among(index.tags.holding(("category", "chatter"))),
            [*_leads(seed, index)],
        )
        masks += [index.among(previous), *(spoken & telling & lead for lead in leads)]
        if index.state.user_id.startswith(TEAM_PREFIX):
            masks += [peers & ~spoken & lead for lead in (telling, *leads)]
    for mask in masks:
        slots, cosines = index.nearest(vector, mask, NEIGHBOURS)
        for slot, cosine in zip(slots.tolist(), cosines.tolist(), strict=True):
            yield cast(MemoryRow, index.rows[slot]), max(0.0, cosine), slot in previous


def _leads(seed: MemoryRow, index: Index) -> Iterator[Mask]:
    """An update can be far in meaning from what it ends, and much small talk nearer."""
    if seed.reading and seed.reading.about:
        yield index.among(index.tags.holding(("about", seed.reading.about)))
    counts = sorted((index.words.count(word), word) for word in _specific(seed.text))
    # The memory and its turn hold each word themselves.
    if rarest := [word for count, word in counts if count > 2][:RAREST_WORDS]:
        yield index.among(np.concatenate([index.words.holding(word) for word in rarest]))


def _named(older: MemoryRow, newer: MemoryRow, view: View) -> int:
    shared = _specific(older.text) & _specific(newer.text)
    if len(shared) >= max(2, len(_specific(older.text)) / 2):
        return len(shared)
    return sum(view.index.words.count(word) <= SELDOM for word in shared)


@lru_cache(maxsize=4096)
def _specific(text: str) -> set[str]:
    return keywords(without_dates(text)) - VAGUE


def _is_common_ground(older: MemoryRow, newer: MemoryRow) -> bool:
    """The older is not about its speaker. The newer may say "I moved it", if it names the thing."""
    if _is_personal(older) or says_my(newer.text):
        return False
    shared = _specific(older.text) & _specific(newer.text)
    return bool(shared) or not _is_personal(newer)


def _is_personal(memory: MemoryRow) -> bool:
    """An LLM writes of the speaker by name, and "moved to Leeds" has no subject at all."""
    text, name = memory.text, set(terms(memory.speaker)[:1])
    if says_i(text) or says_my(text) or not name.isdisjoint(terms(text)):
        return True
    if says_we(text) or not (reading := memory.reading):
        return not says_we(text)
    return reading.others < 0.5 and not (reading.about in AFFAIRS and has_subject(text))


def _are_apart(older: MemoryRow, newer: MemoryRow, state: State) -> bool:
    """A restore also holds against a later repeat of the words that it was undone against."""
    if newer.id in older.apart or older.id in newer.apart or max(older.turns) == max(newer.turns):
        return True
    undone = (memory.text for memory in state.known_memories(older.apart))
    words = {wording(said) for text in undone for said in statements(text)}
    return bool(words) and any(wording(said) in words for said in statements(newer.text))
