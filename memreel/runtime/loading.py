"""Loading users beside the intake, so that one who is slow to load keeps no other waiting."""

from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait

from memreel.runtime.streams import Streams

THREADS = 8
PATIENCE_S = 0.1


class Loading:
    """For the intake's thread alone."""

    def __init__(self, streams: Streams) -> None:
        self._streams = streams
        self._pool = ThreadPoolExecutor(THREADS, "memreel-load")
        self._loads: dict[str, Future[None]] = {}

    @property
    def under_way(self) -> list[str]:
        return [user_id for user_id, load in self._loads.items() if not load.done()]

    def slow(self, user_ids: Iterable[str]) -> set[str]:
        """Those who are not ready yet. A load that failed is over: intake will meet its error."""
        asked = set(user_ids)
        new = [user for user in asked - self._loads.keys() if not self._streams.is_at_hand(user)]
        self._loads |= {user_id: self._pool.submit(self._load, user_id) for user_id in new}
        wait([self._loads[user_id] for user_id in asked & self._loads.keys()], PATIENCE_S)
        for user_id in asked & self._loads.keys():
            if self._loads[user_id].done():
                del self._loads[user_id]
        return asked & self._loads.keys()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _load(self, user_id: str) -> None:
        with self._streams.hold(user_id):
            pass
