"""A thread pool on which jobs with one key never overlap."""

import threading
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor, wait

Job = Callable[[], bool | None]
"""Returns true to be run again."""


class Jobs:
    def __init__(self, threads: int) -> None:
        self._pool = ThreadPoolExecutor(threads, "memreel-step")
        self._guard = threading.Lock()
        self._running: dict[Hashable, Future[None]] = {}
        self._asked_again: dict[Hashable, Job] = {}
        self._closed = False

    def run(self, key: Hashable, job: Job) -> None:
        """Run it soon or, if this key is under way, once more after that."""
        with self._guard:
            if key in self._running:
                self._asked_again[key] = job
            elif not self._closed:
                self._running[key] = self._pool.submit(self._run, key, job)

    def close(self, timeout_s: float) -> None:
        with self._guard:
            self._closed = True
            futures = list(self._running.values())
        self._pool.shutdown(wait=False, cancel_futures=True)
        wait([future for future in futures if not future.cancelled()], timeout_s)

    def _run(self, key: Hashable, job: Job) -> None:
        again = None
        try:
            again = job if job() else None
        finally:
            with self._guard:
                del self._running[key]
                again = self._asked_again.pop(key, again)
        if again:
            self.run(key, again)  # at the back of the queue, so a long import starves nobody
