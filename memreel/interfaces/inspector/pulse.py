"""What an open page asks every few seconds: whether anything has happened.

Pages poll, because a browser keeps only six connections to a server, and a seventh tab that held
one open would starve the others. All pages share one look at the log, which loads no user.
"""

import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import inf
from typing import Generic, TypeVar

from pydantic import BaseModel

from memreel.log import journal
from memreel.runtime.node import Node
from memreel.runtime.rights import Rights, Scopes

T = TypeVar("T")

SHARED_FOR_S = 1.0
USERS_SHARE_OF_TIME = 0.02
"""Listing the users of a large store is slow, so it is done that much less often."""
MOST_STREAMS = 1024


class Head(BaseModel):
    """How a stream stands. Whatever a page shows of it holds until this changes."""

    seq: int
    erasure: int
    """The seq of the last one. Words that were read before it must leave the page."""
    erased: bool
    """The whole user was, and has said nothing since."""
    unrecorded: int
    """Turns in the inbox."""


class _Recent(Generic[T]):
    def __init__(self, read: Callable[[], T], share_of_time: float = 1.0) -> None:
        self._read, self._share_of_time = read, share_of_time
        self.due = -inf

    def __call__(self) -> T:
        if (started := time.monotonic()) >= self.due:
            self._value = self._read()
            spent_s = time.monotonic() - started
            self.due = started + max(SHARED_FOR_S, spent_s / self._share_of_time)
        return self._value


class Watch:
    """For one thread at a time."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self._look = _Recent(self._refreshed)
        self._last_erasure = lru_cache(MOST_STREAMS)(
            lambda user_id, _: node.log.journal.last_erasure(user_id)
        )
        self.users = _Recent(lambda: frozenset(node.users()), USERS_SHARE_OF_TIME)

    def heads(self, user_ids: Iterable[str], rights: Rights, *, fresh: bool) -> dict[str, Head]:
        if fresh:
            self._look.due = -inf
        return {user_id: self._head(user_id, rights.readable(user_id)) for user_id in user_ids}

    def _refreshed(self) -> Callable[[str], tuple[Counter[str | None], journal.Head]]:
        def read(user_id: str) -> tuple[Counter[str | None], journal.Head]:
            waiting = Counter(turn.scope for turn in self._node.unrecorded(user_id))
            self._node.log.refresh(user_id)
            return waiting, self._node.log.journal.head(user_id)

        return lru_cache(MOST_STREAMS)(read)

    def _head(self, user_id: str, scopes: Scopes) -> Head:
        waiting, head = self._look()(user_id)
        return Head(
            seq=head.seq,
            erasure=self._last_erasure(user_id, head),
            erased=bool(head.erased),
            unrecorded=sum(waiting[scope] for scope in ((None, *scopes) if scopes else waiting)),
        )
