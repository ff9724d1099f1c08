"""A store among several servers: who owns each partition, and dropping what others own.

The workers' consumer group is the only authority. A server puts its address into its client id,
and reads everyone's back with their assignments. Any process can answer for any user, so a view
that is out of date costs time, and never a wrong answer.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from memreel.diagnostics import logger
from memreel.errors import StorageError
from memreel.events.envelope import Record
from memreel.log import share
from memreel.log.kafka.cluster import ADVERTISING
from memreel.log.kafka.follower import Follower
from memreel.log.kafka.guests import Guests
from memreel.log.kafka.use import PartitionUse

LOOK_EVERY_S = 0.5
SHEDS_PER_KEEP = 4


class Sharing:
    def __init__(self, follower: Follower, guests: Guests, on_shed: Callable[[], None]) -> None:
        self.owners: dict[int, str] = {}
        """Each owner's address, which is empty for a mere worker. Some may have no owner."""
        self.members: set[str] = set()
        self._follower, self._guests, self._on_shed = follower, guests, on_shed
        self._borrowed: dict[str, tuple[str, int]] = {}
        self._under_way: dict[object, float] = {}
        self._swept: set[int] = set()
        """Others' partitions that have no user here but the guests of this process."""
        self._closing = threading.Event()
        self._look()
        self._thread = threading.Thread(target=self._run, name="memreel-kafka-owners", daemon=True)
        self._thread.start()

    @property
    def store_id(self) -> str:
        return self._follower.topics().id

    @property
    def partitions(self) -> frozenset[int]:
        return frozenset(self._follower.topics().every)

    def home(self, user_id: str) -> int:
        return self._follower.topics().home(user_id)

    @contextmanager
    def answering(
        self, partitions: frozenset[int] | None = None, borrowed: frozenset[str] = frozenset()
    ) -> Iterator[None]:
        """For one request, by default of the whole store. Nothing that it reads is dropped."""
        part = None if partitions is None else share.Share(partitions, self.home, borrowed)
        self._under_way[request := object()] = time.monotonic()
        before = share.current.set(part)
        try:
            yield
        finally:
            share.current.reset(before)
            del self._under_way[request]

    def borrowed_to(self, user_id: str) -> int:
        """The seq up to which a stream is here, of those that its owner has lent."""
        self._follower.use.of[self.home(user_id)].note(user_id)
        store_id, seq = self._borrowed.get(user_id, ("", 0))
        return seq if store_id == self.store_id else 0

    def take_borrowed(self, store_id: str, records: list[Record]) -> None:
        """The next events of one stream."""
        self._follower.mirror.admit(store_id, records)
        self._borrowed[records[-1].user_id] = store_id, records[-1].seq

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _run(self) -> None:
        keep_s, shed_at = self._follower.cluster.settings.keep_others_s, time.monotonic()
        while not self._closing.wait(LOOK_EVERY_S):
            try:
                self._look()
                if (now := time.monotonic()) - shed_at > keep_s / SHEDS_PER_KEEP:
                    shed_at = now
                    self._shed(min([now - keep_s, *self._under_way.copy().values()]))
            except (StorageError, OSError) as error:
                logger.info("owners not checked", reason=str(error))

    def _look(self) -> None:
        """The group shows no assignments while it rebalances, and its members keep most of them."""
        topics = self._follower.topics()
        members = self._follower.cluster.members(topics.group)
        owners = {n: _address(member) for member in members for n in _assigned(member)}
        self.members = set(map(_address, members))
        kept = {n: owner for n, owner in self.owners.items() if owner in self.members}
        self.owners = kept | owners

    def _shed(self, idle_since: float) -> None:
        """Drop what other servers own and nobody here has read since then."""
        follower, owners = self._follower, self.owners
        others = {n for n, owner in owners.items() if owner not in ("", follower.address)}
        for partition in owners.keys() - others:
            with (use := follower.use.of[partition]).guard:
                self._forget_guests(use, idle_since)
        self._swept &= others
        if not (due := [n for n in others if self._has_leftovers(n, idle_since)]):
            return
        with follower.use.exclusive() as is_alone:
            if not is_alone:
                return
            residents = defaultdict(set)
            for user_id in follower.mirror.heads():
                residents[self.home(user_id)].add(user_id)
            for partition in due:
                self._drop(partition, residents[partition], idle_since)
        self._on_shed()

    def _has_leftovers(self, partition: int, idle_since: float) -> bool:
        use = self._follower.use.of[partition]
        return not (use.leases or use.whole_at > idle_since) and (
            partition not in self._swept
            or self._follower.mirror.position(self.store_id, partition) > 0
            or any(at < idle_since for at in use.guests_at.copy().values())
        )

    def _drop(self, partition: int, residents: set[str], idle_since: float) -> None:
        use = self._follower.use.of[partition]
        with use.guard:
            if use.leases or use.whole_at > idle_since:
                return
            self._forget_guests(use, idle_since)
            self._follower.drop(partition, residents - use.guests_at.keys())
        self._swept.add(partition)

    def _forget_guests(self, use: PartitionUse, idle_since: float) -> None:
        gone = [user_id for user_id, at in use.guests_at.items() if at < idle_since]
        self._guests.forget(gone)
        for user_id in gone:
            del use.guests_at[user_id]
            self._borrowed.pop(user_id, None)


def _address(member: dict[str, Any]) -> str:
    client_id: str = member["client_id"]
    return client_id.removeprefix(ADVERTISING) if client_id.startswith(ADVERTISING) else ""


def _assigned(member: dict[str, Any]) -> list[int]:
    assignment = member["member_assignment"]
    topics = assignment["assigned_partitions"] if isinstance(assignment, dict) else ()
    return [partition for topic in topics for partition in topic["partitions"]]
