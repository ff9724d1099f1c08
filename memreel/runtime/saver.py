"""Saving snapshots in the background, with a small share of the time."""

import threading
import time
from collections.abc import Callable

SHORTEST_REST_S = 1.0
RESTS_PER_SAVE = 20
"""After a save it rests so many times as long, so a bulk import is not saved over and over."""


class Saver:
    """Its thread lives while a user is due. When the program ends, it saves them and leaves."""

    def __init__(self, save: Callable[[str], None]) -> None:
        self._save = save
        self._due: dict[str, None] = {}
        self._guard = threading.Lock()
        self._closing = threading.Event()
        self._thread: threading.Thread | None = None
        self._rest_s = SHORTEST_REST_S

    def ask(self, user_id: str) -> None:
        with self._guard:
            self._due[user_id] = None
            if not (self._thread or self._closing.is_set()) and threading.main_thread().is_alive():
                self._thread = threading.Thread(
                    target=self._run, name="memreel-snapshots", daemon=False
                )
                self._thread.start()

    def close(self) -> None:
        with self._guard:
            self._closing.set()
            thread = self._thread
        if thread:
            thread.join()

    def _run(self) -> None:
        while user_id := self._next():
            until = time.monotonic() + self._rest_s
            while time.monotonic() < until and threading.main_thread().is_alive():
                if self._closing.wait(0.1):
                    break
            started = time.monotonic()
            self._save(user_id)
            self._rest_s = max(SHORTEST_REST_S, RESTS_PER_SAVE * (time.monotonic() - started))
            with self._guard:
                del self._due[user_id]

    def _next(self) -> str | None:
        with self._guard:
            if not self._due:
                self._thread = None
            return next(iter(self._due), None)
