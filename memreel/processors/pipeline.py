"""What to do next for a user. It follows from the stream alone, so a restart resumes it."""

from collections.abc import Iterable
from datetime import datetime

from memreel.errors import ModelUnavailable
from memreel.events.base import Vector
from memreel.events.envelope import Draft
from memreel.events.operation import RequestFinished, SettingsChanged
from memreel.models import Models
from memreel.processors import (
    compress,
    conflicts,
    expiry,
    fusion,
    reading,
    segment,
    summarize,
    tick,
)
from memreel.processors.step import Step
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.settings import Settings


def plan(stream: Stream, settings: Settings, models: Models) -> Step | list[Draft]:
    """A step that needs models, or else the events that are already decided: none when idle."""
    if stream.ledger.paused:
        return []
    state, view = stream.state, stream.view
    request = next(iter(stream.ledger.requests.values()), None)
    flush_to = request.seq if request else None
    # Full buffers first, and downstream first: memories appear while a long import goes on.
    step = (
        summarize.plan(view, settings, models, flush_to, False)
        or segment.plan(state, settings, models, flush_to, False)
        or compress.plan(state, settings, models, flush_to, False)
    )
    if step or not request:
        return step or reading.plan(state, models) or []
    step = (
        compress.plan(state, settings, models, flush_to, True)
        or segment.plan(state, settings, models, flush_to, True)
        or summarize.plan(view, settings, models, flush_to, True)
        or reading.plan(state, models, request.at)
    )
    finished = [Draft(RequestFinished(command=request.command), request.at, (request.seq,))]
    if step or not request.sleep:
        return step or finished
    now = max(request.at, state.clock or request.at)
    return (
        conflicts.plan(view, settings, models, now)
        or fusion.plan(view, settings, models, now)
        or tick.plan(view, settings, now)
        or expiry.plan(stream, settings.privacy, request.command + expiry.RETENTION, now)
        or finished
    )


def require_same_embedder(state: State, settings: Settings) -> None:
    """Vectors of two models cannot be compared."""
    if state.embedder not in (None, settings.embedding.model):
        raise ModelUnavailable(
            f"user {state.user_id!r} was embedded with {state.embedder}, but the settings name "
            f"{settings.embedding.model}; set embedding.model back, or make a new store with "
            "`memreel reprocess --into`"
        )


def require_comparable(state: State, revision: str, vectors: Iterable[Vector]) -> None:
    """The settings do not tell all: a model may be passed in, or have changed under its name.

    Events that were loaded without any settings vouch only for the size of their vectors.
    """
    for vector in vectors:
        if state.vectors and (
            len(vector) != state.vectors[1] or (state.embedder and revision != state.vectors[0])
        ):
            raise ModelUnavailable(
                f"user {state.user_id!r} was embedded with {state.vectors[0]} in "
                f"{state.vectors[1] // 2} dimensions, not with {revision} in {len(vector) // 2}; "
                "go back to that model, or make a new store with `memreel reprocess --into`"
            )


def settings_news(stream: Stream, settings: Settings, now: datetime) -> list[Draft]:
    """The event that must come before a decision made under other settings than the last."""
    logged = settings.logged()
    if stream.state.embedder and stream.ledger.settings == logged:
        return []
    embedder = stream.state.embedder or settings.embedding.model
    return [Draft(SettingsChanged(embedder=embedder, settings=logged), now)]
