"""From a question to hits, and from hits to a context."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime

from memreel.events.base import Vector
from memreel.events.query import Query
from memreel.events.turn import Turn
from memreel.models import Models
from memreel.projections.rows import MemoryRow
from memreel.projections.vectors import pack
from memreel.projections.view import View
from memreel.settings import Settings
from memreel.store.search.context import compose
from memreel.store.search.overlay import overlay, unembedded
from memreel.store.search.question import read
from memreel.store.search.ranking import Scored, rank
from memreel.store.search.results import Context, Hit

__all__ = ["Context", "Hit", "answer"]

TOKENS_PER_HIT = 16
"""Few lines are shorter, so a budget says how many hits to rank."""
FEWEST_RANKED = 20
RERANKER_WEIGHT = 0.1


def answer(
    query: Query,
    open_view: Callable[[], AbstractContextManager[View]],
    *,
    unrecorded: Sequence[Turn],
    now: datetime,
    settings: Settings,
    models: Models,
) -> Context:
    """The view is opened twice, so that no model runs while the user's lock is held."""
    with open_view() as view:
        if not (view.state.turns or unrecorded):
            return Context(text="", hits=(), tokens=0, seq=view.state.seq)
        texts, known = unembedded(view.state, unrecorded), view.provisional
    provisional = _vectors_for(texts, known, models)
    vector = models.embedder.embed_query(query.text)

    count = query.limit if query.max_tokens is None else query.max_tokens // TOKENS_PER_HIT
    count = max(count, settings.search.reranked_hits if models.reranker else FEWEST_RANKED)
    with open_view() as view:
        view.provisional, seq = provisional, view.state.seq
        indexes = [view.index, *overlay(view.state, unrecorded, now)]
        question = read(query.text, vector, indexes, now, provisional)
        ranked = _best_first([one for i in indexes for one in rank(i, question, query, count)])
    if models.reranker:
        ranked = _reranked(ranked, query.text, settings.search.reranked_hits, models)

    if query.max_tokens is None:
        return Context(text="", hits=tuple(map(_hit, ranked[: query.limit])), tokens=0, seq=seq)
    counter = _remembering(models.tokens.count, view.token_counts)
    text, shown, tokens = compose(ranked, query.max_tokens, question.keywords, counter)
    return Context(text=text, hits=tuple(map(_hit, shown)), tokens=tokens, seq=seq)


def _vectors_for(texts: list[str], known: dict[str, Vector], models: Models) -> dict[str, Vector]:
    return {text: known.get(text) or pack(models.embedder.embed([text])[0]) for text in texts}


def _best_first(found: list[Scored]) -> list[Scored]:
    return sorted(found, key=lambda one: (-one.score, -one.row.seq))


def _reranked(ranked: list[Scored], text: str, count: int, models: Models) -> list[Scored]:
    assert models.reranker
    head = ranked[:count]
    odds = models.reranker.score(text, [f"{one.row.speaker}: {one.text}" for one in head])
    lowest = min(odds, default=0)
    gains = (RERANKER_WEIGHT * (one - lowest) for one in odds)
    head = [one.plus("reranker", gain) for one, gain in zip(head, gains, strict=True)]
    return _best_first(head) + ranked[count:]


def _remembering(count: Callable[[str], int], counts: dict[str, int]) -> Callable[[str], int]:
    def counted(line: str) -> int:
        if (tokens := counts.get(line)) is None:
            tokens = counts[line] = count(line)
        return tokens

    return counted


def _hit(one: Scored) -> Hit:
    row = one.row
    is_memory = isinstance(row, MemoryRow)
    return Hit(
        id=row.id,
        kind="memory" if is_memory else "turn",
        text=one.text,
        turn_ids=row.turn_ids if isinstance(row, MemoryRow) else (row.id,),
        status=row.status if isinstance(row, MemoryRow) else "verbatim",
        at=row.at,
        score=one.score,
        speaker=row.speaker,
        role=row.role,
        session_id=row.session_id,
        metadata=row.metadata,
        topic=row.topic if isinstance(row, MemoryRow) else "",
        valid_until=one.valid_until,
        signals=one.signals,
    )
