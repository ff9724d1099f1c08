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
from memreel.projections.stream import Stream
from memreel.runtime.asking import ask
from memreel.runtime.node import Node
from memreel.search import Hit


class Given(Frozen):
    """A hit, in the words that it had then."""

    id: str
    kind: Literal["memory", "turn"]
    score: float
    text: str
    """Empty if it has since been erased."""
    user_id: str = ""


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
    also: dict[str, int] = {}
    """The other streams that were read, each with the seq of its state."""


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
    pasts = _Pasts(node)
    return [
        Recalled(
            seq=event.seq,
            asked_at=event.at,
            query=recall.query,
            read_seq=recall.read_seq,
            given=given,
            now=_asked_again(node, list(read), recall.query) if compare else None,
            profile=profile,
            also={other: seq for other, seq in read.items() if other != user_id},
        )
        for event, recall in logged
        for read in [_readable(node, {user_id: recall.read_seq} | recall.also)]
        for given, profile in [pasts.words(recall, read)]
    ]


def _readable(node: Node, seqs: dict[str, int]) -> dict[str, int]:
    return {user_id: seq for user_id, seq in seqs.items() if node.rights.may_read(user_id)}


def _asked_again(node: Node, user_ids: list[str], query: Query) -> tuple[Hit, ...]:
    try:
        return ask(node, user_ids, query).hits
    except InvalidInput:  # its filter has turned out to be a misspelt operator
        return ()


class _Pasts:
    """The states that answered. Recalls mostly come in their order, so each fold just goes on."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._streams: dict[str, Stream] = {}

    def words(
        self, recall: MemoriesRecalled, read: dict[str, int]
    ) -> tuple[tuple[Given, ...], tuple[Given, ...]]:
        """Of its hits, and of its profile. Those from a stream that is not `read` are left out."""
        own, states = next(iter(read)), {u: self._at(u, seq) for u, seq in read.items()}
        given = (
            self._given(hit, states[u]) for hit in recall.hits if (u := hit.user_id or own) in read
        )
        profile = (
            self._given(Shown(id=key, kind="memory", score=0), state)
            for key in recall.profile
            for state in states.values()
            if key in state.memories
        )
        return tuple(given), tuple(profile)

    def _at(self, user_id: str, seq: int) -> State:
        self._node.log.refresh(user_id)
        seq = min(seq, self._node.log.journal.head(user_id).seq)  # a copy may lack that stream
        if user_id not in self._streams or self._streams[user_id].ledger.seq > seq:
            self._streams[user_id] = self._node.streams.fresh(user_id, seq)
        self._streams[user_id].catch_up(seq)
        return self._streams[user_id].state

    def _given(self, hit: Shown, then: State) -> Given:
        if hit.kind == "memory":
            text = memory.text if (memory := then.memories.get(hit.id)) else ""
        else:  # a turn may have been given straight from the inbox, before it was recorded
            self._node.settle(then.user_id)
            with self._node.hold(then.user_id) as present:
                turn = then.turn(hit.id) or present.state.turn(hit.id)
            text = turn.content if turn else ""
        return Given(id=hit.id, kind=hit.kind, score=hit.score, text=text, user_id=then.user_id)
