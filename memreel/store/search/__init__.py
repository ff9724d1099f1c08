"""From a question to hits, and from hits to a context."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from typing import Any

from memreel.events.query import Query
from memreel.events.turn import Turn
from memreel.projections.vectors import pack
from memreel.projections.view import View
from memreel.settings import Settings
from memreel.store.search.results import Context, Hit
from memreel.text.echo import CLOSING, OPENING
from memreel.text.terms import terms
from memreel.text.tokens import count_tokens

__all__ = ["Context", "Hit", "answer"]


def answer(
    query: Query,
    open_view: Callable[[], AbstractContextManager[View]],
    *,
    unrecorded: Sequence[Turn],
    now: datetime,
    settings: Settings,
    models: Any,
) -> Context:
    vector, asked = pack(models.embedder.embed_query(query.text)), set(terms(query.text))
    with open_view() as view:
        state, seq = view.state, view.state.seq
        statuses = ("active", "superseded", "faded") if query.deep else ("active", "superseded")
        hits = [
            Hit(kind="memory", score=cosine + len(asked & set(terms(m.text))), **m._asdict())
            for m, cosine in view.similar(vector, limit=200, floor=-1, statuses=statuses)
        ]
        turns = [state.turns[s] for buffer in state.buffers.values() for s in buffer]
        waiting = [t for t in unrecorded if t.id not in state.turn_seqs]
    hits += [
        Hit(
            id=t.id, kind="turn", text=t.content, turn_ids=(t.id,), status="verbatim",
            at=t.at or now, score=len(asked & set(terms(t.content))), speaker=t.name or t.role,
            role=t.role, session_id=t.session_id, metadata=t.metadata,
        )
        for t in (*turns, *waiting)
    ]  # fmt: skip
    hits.sort(key=lambda hit: -hit.score)
    if query.max_tokens is None:
        return Context(text="", hits=tuple(hits[: query.limit]), tokens=0, seq=seq)
    shown, lines, left = [], [], query.max_tokens - 7
    for hit in hits:
        line = f"[{hit.at.day} {hit.at:%B %Y}]\n{hit.speaker}: {' '.join(hit.text.split())}"
        if count_tokens(line) <= left:
            left -= count_tokens(line)
            shown.append(hit)
            lines.append(line)
    text = "\n".join([OPENING, *lines, CLOSING]) if lines else ""
    return Context(text=text, hits=tuple(shown), tokens=count_tokens(text), seq=seq)
