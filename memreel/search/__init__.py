"""From a question to hits, and from hits to a context."""

from collections import ChainMap
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from functools import cache
from typing import NamedTuple

from memreel.events.query import Query
from memreel.events.turn import Turn
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.models.reranker import Reranker
from memreel.processors.pipeline import require_comparable
from memreel.projections.view import View
from memreel.search import profile
from memreel.search.context import Page
from memreel.search.filters import require_operators
from memreel.search.message import Part, parts_of
from memreel.search.overlay import overlay, unembedded
from memreel.search.question import read
from memreel.search.ranking import rank
from memreel.search.results import Context, Hit
from memreel.search.scored import Scored, best_first
from memreel.settings import Settings

__all__ = ["Context", "Hit", "Source", "answer", "introduce", "is_used"]

FEWEST_RANKED = 20
"""More than a small `limit` asks for, because superseded hits still have to move down."""
TOKENS_PER_HIT = 16
"""Few lines are shorter, so a budget says how many hits to rank."""
RERANKER_WEIGHT = 0.1
USED = 0.4
"""A less relevant hit is shown on the off chance, which is no reason to remember it longer."""
MOST_REMEMBERED_LINES = 4096


class Source(NamedTuple):
    """A stream to read. Of several, the first is the asker's own."""

    open_view: Callable[[], AbstractContextManager[View]]
    unrecorded: Sequence[Turn] = ()
    guest: str | None = None
    """Who asks, if it is not their own."""


class _Found(NamedTuple):
    ranked: list[Scored]
    profile: list[Scored]
    keywords: dict[str, float]
    seq: int
    token_counts: dict[str, int]


def answer(
    query: Query, sources: Sequence[Source], now: datetime, settings: Settings, models: Models
) -> Context:
    asked = query.limit if query.max_tokens is None else query.max_tokens // TOKENS_PER_HIT
    reranked = settings.search.reranked_hits if models.reranker else 0
    count = max(asked, reranked, FEWEST_RANKED)
    parts = cache(lambda: parts_of(query.text, models.embedder))
    found = [_search(source, query, parts, count, now, models) for source in sources]
    if not any(stream.ranked or stream.profile for stream in found):
        return Context(text="", hits=(), tokens=0, seq=found[0].seq)
    ranked = best_first(one for stream in found for one in stream.ranked)
    if models.reranker:
        ranked[:reranked] = _reranked(ranked[:reranked], query.text, models.reranker)
    if query.max_tokens is None:
        # Only a reranker can have put a hit above the one that it is linked to.
        ids = {one.row.id for one in ranked[: query.limit]}
        shown = [one for one in ranked[: query.limit] if ids.issuperset(one.linked_to)]
        return Context(text="", hits=_hits(shown), tokens=0, seq=found[0].seq)
    return _composed(found, ranked, query.max_tokens, query.max_tokens // 3, models)


def introduce(query: Query, sources: Sequence[Source], now: datetime, models: Models) -> Context:
    """The profile alone, with the whole budget."""
    found = []
    for source in sources:
        with source.open_view() as view:
            require_operators([view.index], query.filters)
            lines = profile.of(view.index, query, source.guest)
            found.append(_Found([], lines, {}, view.state.seq, view.token_counts))
    context = _composed(found, [], query.max_tokens or 0, query.max_tokens or 0, models)
    return context.model_copy(update={"hits": context.profile})


def is_used(hit: Hit) -> bool:
    return hit.relevance >= USED


def _search(
    source: Source,
    query: Query,
    read_parts: Callable[[], list[Part]],
    count: int,
    now: datetime,
    models: Models,
) -> _Found:
    """The view is opened twice, so that no model runs while the user's lock is held."""
    with source.open_view() as view:
        if not (view.state.turns or source.unrecorded):
            require_operators([], query.filters)
            return _Found([], [], {}, view.state.seq, view.token_counts)
        known, texts = view.provisional, unembedded(view.state, source.unrecorded)
    provisional = {
        text: known.get(text) or pack(models.embedder.embed([text])[0]) for text in texts
    }
    parts, revision = read_parts(), models.embedder.revision
    with source.open_view() as view:
        require_comparable(view.state, revision, [pack(parts[0].vector)])
        view.provisional = provisional
        indexes = [view.index, *overlay(view.state, source.unrecorded, now)]
        require_operators(indexes, query.filters)
        questions = [read(part, indexes, now, provisional, source.guest) for part in parts]
        ranked = [one for index in indexes for one in rank(index, questions, query, count)]
        lines = profile.of(view.index, query, source.guest) if query.profile else []
        return _Found(ranked, lines, questions[0].keywords, view.state.seq, view.token_counts)


def _composed(
    found: Sequence[_Found], ranked: list[Scored], budget: int, profile_budget: int, models: Models
) -> Context:
    own = found[0]
    page = Page(budget, _remembering(models.tokens.count, own.token_counts), len(found) > 1)
    lines = profile.in_turn(line for stream in found for line in stream.profile)
    introduced = page.introduce(lines, profile_budget)
    shown = page.fill(ranked, dict(ChainMap(*(stream.keywords for stream in found))))
    return Context(
        text=page.text,
        hits=_hits(shown),
        tokens=page.tokens,
        seq=own.seq,
        profile=_hits(introduced),
        left_out=tuple(line.row.id for line in lines if not page.shows(line)),
    )


def _hits(found: Iterable[Scored]) -> tuple[Hit, ...]:
    return tuple(one.as_hit() for one in found)


def _reranked(found: list[Scored], text: str, reranker: Reranker) -> list[Scored]:
    """No hit loses, so all of these stay above those that the reranker did not read."""
    odds = reranker.score(text, [f"{one.row.speaker}: {one.text}" for one in found])
    lowest = min(odds, default=0)
    return best_first(
        one.plus("reranker", RERANKER_WEIGHT * (own - lowest))
        for one, own in zip(found, odds, strict=True)
    )


def _remembering(count: Callable[[str], int], counts: dict[str, int]) -> Callable[[str], int]:
    """Tokenizing every line anew would take longer than the rest of a search."""

    def counted(line: str) -> int:
        if (tokens := counts.get(line)) is None:
            if len(counts) >= MOST_REMEMBERED_LINES:
                counts.clear()
            tokens = counts[line] = count(line)
        return tokens

    return counted
