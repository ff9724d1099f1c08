"""Which memories a new one is compared with. Only one speaker's words are ever compared."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, cast

import numpy as np

from memreel.events.vectors import unpack
from memreel.projections.index import RowStatus
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.view import View
from memreel.text.english.claims import SPEAKER, Claim, claims
from memreel.text.english.clauses import clauses
from memreel.text.english.lexicon import stems, with_kinds, with_members

NEIGHBOURS = 12
"""Taken for a memory by its meaning, and again for each of its claims by their words."""
CLAIMS_FOLLOWED = 16

_COMPARED = RowStatus.ACTIVE | RowStatus.SUPERSEDED | RowStatus.FADED


class Pair(NamedTuple):
    older: MemoryRow
    newer: MemoryRow
    similarity: float


def pairs_around(seeds: Sequence[MemoryRow], view: View, floor: float) -> list[Pair]:
    """Each pair once, ordered by when its newer memory was said."""
    found: dict[tuple[str, str], Pair] = {}
    for seed in seeds:
        for other, similarity in _neighbours(seed, view):
            older, newer = sorted((seed, other), key=when_said)
            if similarity >= floor and not _are_apart(older, newer, view.state):
                found[older.id, newer.id] = Pair(older, newer, round(similarity, 3))
    return sorted(found.values(), key=lambda pair: (when_said(pair.newer), when_said(pair.older)))


def may_merge(memory: MemoryRow) -> bool:
    """A person who pinned or restored a memory means that one, under its own id."""
    return memory.status == "active" and not (memory.pinned or memory.apart)


def when_said(memory: MemoryRow) -> tuple[datetime, int, int]:
    """The messages of one call share a time, and then their order tells."""
    return memory.at, max(memory.turns), memory.seq


def _neighbours(seed: MemoryRow, view: View) -> Iterator[tuple[MemoryRow, float]]:
    index, vector = view.index, unpack(seed.vector)
    own = index.having(_COMPARED)
    for tag in (("speaker", seed.speaker.casefold()), ("role", seed.role)):
        own &= index.among(index.tags.holding(tag))
    own[index.slots[seed.id]] = False
    masks = [own]
    for words in _search_words(seed):
        holders = np.concatenate([index.words.holding(word) for word in words])
        masks.append(own & index.among(holders))
    for mask in masks:
        slots, cosines = index.nearest(vector, mask, NEIGHBOURS)
        for slot, cosine in zip(slots.tolist(), cosines.tolist(), strict=True):
            yield cast(MemoryRow, index.rows[slot]), max(0.0, cosine)


def _search_words(seed: MemoryRow) -> list[frozenset[str]]:
    """A memory of several sentences may be far in meaning from the one that ends a line of it."""
    read = claims(seed.text, seed.speaker) if seed.role == "user" else ()
    searches = dict.fromkeys(words for claim in read if claim for words in _leads(claim) if words)
    return list(searches)[:CLAIMS_FOLLOWED]


def _leads(claim: Claim) -> Iterator[frozenset[str]]:
    yield from (stems(value.attribute.cues) for value in (*claim.values, *claim.own_values))
    if claim.subject != SPEAKER:
        yield claim.subject
    if claim.ended or claim.is_standing:
        yield with_members(with_kinds(claim.ended or claim.words - {claim.verb}))


def _are_apart(older: MemoryRow, newer: MemoryRow, state: State) -> bool:
    """A restore also holds against a later repeat of the words that it was undone against."""
    if newer.id in older.apart or older.id in newer.apart or older.turns == newer.turns:
        return True
    undone = (state.memories[key].text for key in older.apart if key in state.memories)
    words = {wording(clause.text) for text in undone for clause in clauses(text)}
    return bool(words) and any(wording(clause.text) in words for clause in clauses(newer.text))


def wording(text: str) -> str:
    return " ".join(text.casefold().replace("’", "'").split()).rstrip(".!。！ ")
