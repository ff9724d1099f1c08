"""Waiting on another process, which cannot wake us."""

import time
from collections.abc import Iterator


def pauses(longest_s: float = 0.05) -> Iterator[None]:
    """Yield at once, and then for ever after pauses that grow from a millisecond."""
    pause_s = 0.001
    while True:
        yield
        time.sleep(pause_s)
        pause_s = min(pause_s * 1.3, longest_s)
