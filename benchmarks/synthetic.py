"""Stores of any size, formed by the real pipeline with fake models, and what they cost to use."""

import resource
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from datetime import datetime, timedelta
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from typing import Any, TypeVar

from memreel import Memory
from memreel.events.envelope import Draft
from memreel.interfaces import demo
from memreel.log.embedded import EmbeddedLog
from memreel.projections.stream import Stream
from tests.fakes import fake_models

T = TypeVar("T")

START = datetime.fromisoformat("2015-01-01T09:00Z")


def opened(folder: Path) -> Memory:
    return Memory(folder, models=fake_models())


def sittings() -> Iterator[list[dict[str, Any]]]:
    """The demo's sittings, one a day, for ever. Each round's words are new, so little merges."""
    days = count()
    for round_ in count():
        for sitting in demo.sessions():
            day = next(days)
            yield [
                {
                    "role": turn["role"],
                    "content": _reworded(turn["content"], round_),
                    "session_id": str(day),
                    "at": START + timedelta(days=day, minutes=minute),
                }
                for minute, turn in enumerate(sitting)
            ]


def live(memory: Memory, user_id: str, sitting: list[dict[str, Any]]) -> None:
    memory.add(sitting, user_id)
    memory.sleep(user_id, now=sitting[-1]["at"])


def populate(folder: Path, drafts: list[Draft], users: range) -> None:
    """Give each of many users the same history, on a chain of their own."""
    with closing(EmbeddedLog(folder)) as log:
        log.load(
            record
            for user in users
            for record in Stream(f"user-{user}", log.journal.read).seal(drafts, START)
        )


def history(folder: Path, length: int) -> list[Draft]:
    """The events of one user after so many sittings."""
    with opened(folder) as memory:
        for _, sitting in zip(range(length), sittings(), strict=False):
            live(memory, "template", sitting)
        return [Draft(e.data, e.at, e.causes) for e in memory.events("template") if e.data]


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The median of so many runs."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        work()
        runs.append(time.perf_counter() - started)
    return median(runs)


def apart(work: Callable[..., T], *arguments: Any) -> tuple[T, int]:
    """The result of a call in a new process, and that process's peak memory in MB."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result(), pool.submit(_peak_mb).result()


def _peak_mb() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024


def _reworded(text: str, round_: int) -> str:
    suffix = "".join(chr(ord("a") + int(digit)) for digit in str(round_)) if round_ else ""
    words = (word + suffix if len(word) > 4 and word.isalpha() else word for word in text.split())
    return " ".join(words)
