"""When to try again for a user whose step has given up."""

import threading
import time

FIRST_REST_S = 5.0
LONGEST_REST_S = 300.0


class Retries:
    """Each rest is twice as long as the last, until the user's work gets done."""

    def __init__(self) -> None:
        self._guard = threading.Lock()
        self._until: dict[str, float] = {}
        self._last_rest_s: dict[str, float] = {}

    def is_resting(self, user_id: str) -> bool:
        return user_id in self._until

    def rest(self, user_id: str) -> None:
        with self._guard:
            if user_id not in self._until:
                rest_s = min(2 * self._last_rest_s.get(user_id, FIRST_REST_S / 2), LONGEST_REST_S)
                self._last_rest_s[user_id] = rest_s
                self._until[user_id] = time.monotonic() + rest_s

    def mended(self, user_id: str) -> None:
        with self._guard:
            self._until.pop(user_id, None)
            self._last_rest_s.pop(user_id, None)

    def due(self) -> list[str]:
        """Ends their rests."""
        with self._guard:
            rested = [user_id for user_id, at in self._until.items() if at <= time.monotonic()]
            for user_id in rested:
                del self._until[user_id]
            return rested
