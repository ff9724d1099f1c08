"""The part of a store that a server answers for, while it answers one request."""

from collections.abc import Callable
from contextvars import ContextVar
from typing import NamedTuple


class Share(NamedTuple):
    """Where a verb would go through every user, it goes through those of these partitions."""

    partitions: frozenset[int]
    home: Callable[[str], int]
    borrowed: frozenset[str] = frozenset()
    """Others' users, whose streams their owners have just brought up to date."""


current: ContextVar[Share | None] = ContextVar("share", default=None)
"""None is the whole store."""


def covers(user_id: str) -> bool:
    return not (share := current.get()) or share.home(user_id) in share.partitions
