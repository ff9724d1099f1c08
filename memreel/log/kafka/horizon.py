"""How far the events are known to go, so that a search need not ask the brokers.

An answer counts for `TRUSTED_S` from when its question was sent. Whoever must be seen by every
reader, as an erasure must, waits that long after the commit. No two clocks have to agree.
"""

import threading
import time
from contextlib import suppress
from math import inf
from typing import NamedTuple

from memreel.errors import StorageError
from memreel.log.kafka.cluster import in_background
from memreel.log.kafka.follower import FAR, Follower
from memreel.log.kafka.topics import Topics
from memreel.log.polling import pauses

TRUSTED_S = 0.05
"""No setting: a reader that trusted for longer than an eraser waits would show erased text."""
RENEWED_AFTER = 0.7
FOLLOWED_FOR_S = 5.0
TOPICS_CHECKED_EVERY_S = 1.0


class _Known(NamedTuple):
    topics: Topics
    end: int
    asked_at: float


class Horizon:
    """While searches keep coming, it asks and fetches ahead of them. Idle, it costs nothing."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._known: dict[int, _Known] = {}
        self._wanted_at: dict[int, float] = {}
        self._searched_at = self._round_at = self._checked_at = -inf
        self._in_a_round = threading.Lock()

    def topics(self) -> Topics:
        if (now := time.monotonic()) - self._checked_at > TOPICS_CHECKED_EVERY_S:
            self._follower.topics(check=True)
            self._checked_at = now
        return self._follower.topics()

    def end(self, topics: Topics, partition: int) -> int:
        """Past all that was committed `TRUSTED_S` ago."""
        now, known = time.monotonic(), self._known.get(partition)
        is_busy, self._searched_at = now - self._searched_at < TRUSTED_S, now
        self._wanted_at[partition] = now
        is_due = is_busy and now - self._round_at > RENEWED_AFTER * TRUSTED_S
        if is_due and self._in_a_round.acquire(blocking=False):
            self._round_at = now
            in_background(lambda: self._round(topics))
        if not (known and known.topics is topics and now - known.asked_at < TRUSTED_S):
            end = self._follower.ends(topics, [partition])[partition]
            known = self._known[partition] = _Known(topics, end, now)
        return known.end

    def outwait(self, partitions: set[int]) -> None:
        """Return once no reader anywhere trusts an end that is short of this mirror's."""
        follower, topics = self._follower, self._follower.topics()
        mirrored = {topics.events(n): follower.mirror.position(topics.id, n) for n in partitions}
        deadline = time.monotonic() + follower.cluster.timeout_s
        for _ in pauses():  # a writer's mirror is ahead of its commit marker
            if all(mirrored[p] <= end for p, end in follower.reader.stable_ends(mirrored).items()):
                break
            if time.monotonic() > deadline:
                raise StorageError("it is done, but the brokers do not show it to readers yet")
        time.sleep(TRUSTED_S)

    def close(self) -> None:
        """Waits for the round under way, and allows no other."""
        self._in_a_round.acquire(timeout=self._follower.cluster.timeout_s)

    def _round(self, topics: Topics) -> None:
        now = time.monotonic()
        wanted = [n for n, at in self._wanted_at.copy().items() if now - at < FOLLOWED_FOR_S]
        try:
            with suppress(StorageError):  # a search then asks for itself, and reports it
                for partition, end in self._follower.ends(topics, wanted).items():
                    if 0 < self._follower.mirror.position(topics.id, partition) >= end - FAR:
                        self._follower.fetch(topics, partition, end)
                    self._known[partition] = _Known(topics, end, now)
        finally:
            self._in_a_round.release()
