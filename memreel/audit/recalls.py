"""What an agent asked and was given, beside what it would be given now."""

from collections import deque
from datetime import datetime
from typing import Literal

from memreel.audit.history import events
from memreel.errors import InvalidInput
from memreel.events.base import Frozen
from memreel.events.checks import When, moment_of
from memreel.events.query import MAX_HITS, Query
from memreel.events.use import MemoriesRecalled, Shown
from memreel.projections.state import State
from memreel.runtime.asking import ask
from memreel.runtime.node import Node
from memreel.search import Hit


class Given(Frozen):
    """A hit, in the words that it had then."""

    id: str
    kind: Literal["memory", "turn"]
    score: float
    text: str


class Recalled(Frozen):
    seq: int
    asked_at: datetime
    query: Query
    read_seq: int
    """The state that answered: the `as_of` to look into it with."""
    given: tuple[Given, ...]
    now: tuple[Hit, ...] | None
    """What the same query gives today, if that was asked for."""
    profile: tuple[Given, ...] = ()


def recalls(
    node: Node, user_id: str, limit: int, since: When | None, until: When | None, *, compare: bool
) -> list[Recalled]:
    if not 1 <= limit <= MAX_HITS:
        raise InvalidInput(f"limit: must be between 1 and {MAX_HITS:,}")
    start = None if since is None else moment_of(since, "since")
    end = None if until is None else moment_of(until, "until")
    node.seq_at(user_id)
    logged = deque(
        (
            (event, event.data)
            for event in events(node, user_id, 1, None, [MemoriesRecalled.__name__], follow=False)
            if isinstance(event.data, MemoriesRecalled)
            and (start or event.at) <= event.at
            and (end is None or event.at < end)
        ),
        maxlen=limit,
    )
    given: dict[int, tuple[Given, ...]] = {}
    profiles: dict[int, tuple[Given, ...]] = {}
    with node.hold(user_id) as present:
        then = None
        for event, recall in sorted(logged, key=lambda pair: pair[1].read_seq):
            then = then or node.streams.fresh(user_id, recall.read_seq)
            then.catch_up(recall.read_seq)
            given[event.seq] = tuple(_given(hit, then.state, present.state) for hit in recall.hits)
            lines = (
                Shown(id=key, kind="memory" if key in then.state.memories else "turn", score=0)
                for key in recall.profile
            )
            profiles[event.seq] = tuple(_given(line, then.state, present.state) for line in lines)
    return [
        Recalled(
            seq=event.seq,
            asked_at=event.at,
            query=recall.query,
            read_seq=recall.read_seq,
            given=given[event.seq],
            now=_asked_again(node, user_id, recall.query) if compare else None,
            profile=profiles[event.seq],
        )
        for event, recall in logged
    ]


def _asked_again(node: Node, user_id: str, query: Query) -> tuple[Hit, ...]:
    try:
        return ask(node, user_id, query).hits
    except InvalidInput:  # its filter has turned out to be a misspelt operator
        return ()


def _given(hit: Shown, then: State, present: State) -> Given:
    if hit.kind == "memory":
        text = memory.text if (memory := then.memories.get(hit.id)) else ""
    else:  # a turn may have been given straight from the inbox, before it was recorded
        text = turn.content if (turn := then.turn(hit.id) or present.turn(hit.id)) else ""
    return Given(id=hit.id, kind=hit.kind, score=hit.score, text=text)
