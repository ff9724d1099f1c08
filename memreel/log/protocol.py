"""What memreel needs of a log: an inbox, the events, and one writer for each user."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import NamedTuple, Protocol

from memreel.errors import StorageError
from memreel.events.envelope import Record
from memreel.log.journal import Journal


class Entry(NamedTuple):
    """A turn or a command on its way into the inbox. `body` is its JSON."""

    user_id: str
    id: str
    body: bytes


class Delivery(NamedTuple):
    """An inbox record. It may come from any producer, so nothing in `body` is trusted."""

    position: str
    """`partition:offset`."""
    body: bytes | None
    received_at: datetime


@dataclass
class Commit:
    """What one transaction does: all of it, or none."""

    records: list[Record] = field(default_factory=list)
    """An `Erased` among them also blanks the events that it names."""
    consumed: list[Delivery] = field(default_factory=list)
    """The next deliveries of the lease, in order. If it is `in_order`, without a gap."""
    forwarded: list[Entry] = field(default_factory=list)
    """Inputs that came to the wrong lease, to be published again to the right one."""
    held: list[Delivery] = field(default_factory=list)
    """Those of `consumed` whose user's stream is damaged: set aside, and not lost."""


class LeaseLost(StorageError):
    """Another writer may have taken over, and the last commit may or may not have happened."""


class Lease(Protocol):
    """The right to write for a share of the users, whose streams are current in the journal."""

    @property
    def system_stream(self) -> str:
        """Where the records that name no user are rejected."""

    @property
    def in_order(self) -> bool:
        """Whether a delivery must be consumed before those of other users that follow it."""

    def owns(self, user_id: str) -> bool: ...

    def commit(self, commit: Commit) -> None:
        """Thread-safe. On return the records are durable and in the journal.

        Any `StorageError` ends the lease. A later poll may bring a new one, which delivers
        again whatever was not consumed.
        """


class Writer(Protocol):
    """A candidate for leases. One thread polls and closes it."""

    def poll(self, timeout_s: float, later: Collection[str] = ()) -> dict[Lease, list[Delivery]]:
        """Every lease now held, with its next deliveries. Waits only when there are none.

        What is not consumed comes again. A log that can, leaves out the users in `later`.
        """

    def close(self) -> None: ...


class Backlog(NamedTuple):
    waiting: int
    held: int


class Log(Protocol):
    """Thread-safe. Every call ends in bounded time, and fails with a `StorageError`."""

    @property
    def journal(self) -> Journal:
        """The events on this machine: the log itself, or a mirror of the partitions asked about."""

    @property
    def projections(self) -> Path:
        """The folder for what is derived."""

    def refresh(self, user_id: str | None = None) -> None:
        """Bring the journal up to all that is committed for a user, or for everyone."""

    def follow(self, user_id: str) -> None:
        """Like `refresh`, but it may lack what others committed a moment ago."""

    def await_followers(self, user_ids: Collection[str]) -> None:
        """Return once `follow`, on any machine, brings all that this journal has of these users."""

    def publish(self, entries: Sequence[Entry]) -> None:
        """Put entries in the inbox, in order, and return once they are durable."""

    def offer(self, entry: Entry) -> None:
        """Like `publish`, but without waiting: a crash may lose it. `close` sends what is left."""

    def waiting(
        self, user_id: str | None = None, ids: Collection[str] | None = None
    ) -> list[Entry]:
        """Unconsumed entries, oldest first: at least those that this object published.

        An entry is here or, after a `refresh` that follows this call, in the journal.
        """

    def drain(self, timeout_s: float, user_id: str | None = None) -> bool:
        """Wait until the inbox, or at least one user's part of it, is consumed as it is now.

        False if it stood still too long.
        """

    def backlog(self) -> Backlog: ...

    def load(self, records: Iterable[Record]) -> None:
        """Append another store's streams as they are. No writer may be at work on these users."""

    def writer(self) -> Writer: ...

    def close(self) -> None: ...
