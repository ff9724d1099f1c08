"""Python runs one thread at a time, so mirroring stands back while a user waits for a pass."""

import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

T = TypeVar("T")

GRACE_S = 2.0


class Precedence:
    def __init__(self) -> None:
        self._urgent = 0
        self._changed = threading.Condition()

    @contextmanager
    def urgent(self) -> Iterator[None]:
        with self._changed:
            self._urgent += 1
        try:
            yield
        finally:
            with self._changed:
                self._urgent -= 1
                self._changed.notify_all()

    def yielding(self, items: Iterable[T]) -> Iterator[T]:
        """It waits no longer than it has worked, after a grace, so new users cannot starve it."""
        began, waited_s = time.monotonic(), 0.0
        for item in items:
            if self._urgent:
                now = time.monotonic()
                if (allowed_s := GRACE_S + now - began - 2 * waited_s) > GRACE_S / 10:
                    with self._changed:
                        self._changed.wait_for(lambda: not self._urgent, allowed_s)
                    waited_s += time.monotonic() - now
            yield item
