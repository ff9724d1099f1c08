"""From a question to hits, and from hits to a context."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime

from memreel.events.query import Query
from memreel.events.turn import Turn
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.models.reranker import Reranker
from memreel.processors.pipeline import require_comparable
from memreel.projections.view import View
from memreel.search.context import compose
from memreel.search.filters import require_operators
from memreel.search.overlay import overlay, unembedded
from memreel.search.question import read
from memreel.search.ranking import rank
from memreel.search.results import Context, Hit
from memreel.search.scored import Scored, best_first
from memreel.settings import Settings

__all__ = ["Context", "Hit", "answer"]

FEWEST_RANKED = 20
"""More than a small `limit` asks for, because superseded hits still have to move down."""
TOKENS_PER_HIT = 16
"""Few lines are shorter, so a budget says how many hits to rank."""
RERANKER_WEIGHT = 0.1
MOST_REMEMBERED_LINES = 4096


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
            require_operators([], query.filters)
            return Context(text="", hits=(), tokens=0, seq=view.state.seq)
        known, texts = view.provisional, unembedded(view.state, unrecorded)
    provisional = {
        text: known.get(text) or pack(models.embedder.embed([text])[0]) for text in texts
    }
    vector, revision = models.embedder.embed_query(query.text), models.embedder.revision

    asked = query.limit if query.max_tokens is None else query.max_tokens // TOKENS_PER_HIT
    reranked = settings.search.reranked_hits if models.reranker else 0
    count = max(asked, reranked, FEWEST_RANKED)
    with open_view() as view:
        require_comparable(view.state, revision, [pack(vector)])
        view.provisional, seq = provisional, view.state.seq
        indexes = [view.index, *overlay(view.state, unrecorded, now)]
        require_operators(indexes, query.filters)
        question = read(query.text, vector, indexes, now, provisional)
        ranked = best_first(one for index in indexes for one in rank(index, question, query, count))
    if models.reranker:
        ranked[:reranked] = _reranked(ranked[:reranked], query.text, models.reranker)

    if query.max_tokens is None:
        # Only a reranker can have put a hit above the one that it is linked to.
        ids = {one.row.id for one in ranked[: query.limit]}
        text, tokens = "", 0
        shown = [one for one in ranked[: query.limit] if ids.issuperset(one.linked_to)]
    else:
        counter = _remembering(models.tokens.count, view.token_counts)
        text, shown, tokens = compose(ranked, query.max_tokens, question.keywords, counter)
    return Context(text=text, hits=tuple(one.as_hit() for one in shown), tokens=tokens, seq=seq)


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
