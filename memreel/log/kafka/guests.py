"""Mirroring single users: those of another server's partition, or of one that is still loading.

A user's events can be anywhere in a partition, so all of it is read. But only keys are looked at,
and nothing else is decoded, packed or stored.
"""

import threading
from collections import defaultdict
from collections.abc import Iterable

from memreel.log.kafka.follower import FAR, Follower
from memreel.log.kafka.topics import Topics


class Guests:
    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self._reached: dict[str, tuple[str, int]] = {}
        """The topic's id, and the offset before which a user's events are all in the mirror."""
        self._guard = threading.Lock()
        self._passing: dict[tuple[int, bool], threading.Lock] = defaultdict(threading.Lock)
        self._queued: dict[tuple[int, bool], dict[str, int]] = defaultdict(dict)

    def fetch(self, topics: Topics, user_id: str, end: int) -> None:
        """Those who queue share the next pass. A long pass keeps no short one waiting."""
        if (start := self._start(topics, user_id)) >= end:
            return
        lane = topics.home(user_id), end - start > FAR
        with self._guard:
            passing, queued = self._passing[lane], self._queued[lane]
            queued[user_id] = max(end, queued.get(user_id, 0))
        with self._follower.precedence.urgent(), passing:
            if self._start(topics, user_id) < end:
                with self._guard:
                    ends = {user_id: end} | queued
                    queued.clear()
                self._pass(topics, lane[0], set(ends), max(end, *ends.values()))

    def forget(self, user_ids: Iterable[str]) -> None:
        for user_id in user_ids:
            self._reached.pop(user_id, None)

    def _start(self, topics: Topics, user_id: str) -> int:
        topic_id, reached = self._reached.get(user_id, ("", 0))
        position = self._follower.mirror.position(topics.id, topics.home(user_id))
        return max(position, reached if topic_id == topics.id else 0)

    def _pass(self, topics: Topics, partition: int, user_ids: set[str], end: int) -> None:
        starts = {user_id: self._start(topics, user_id) for user_id in user_ids}
        found = self._follower.events(topics, partition, min(starts.values()), end, user_ids)
        if records := [record for _, record in found]:
            self._follower.mirror.admit(topics.id, records)
        self._reached |= {user: (topics.id, max(end, start)) for user, start in starts.items()}
