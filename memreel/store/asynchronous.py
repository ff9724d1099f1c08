"""`Memory` for asyncio. Each verb runs its namesake on a thread, so there is no logic here."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from copy import copy
from functools import partial, wraps
from itertools import islice
from pathlib import Path
from typing import Any, Concatenate, Literal, ParamSpec, Self, TypeVar

from memreel.audit.changes import Replayed
from memreel.errors import InvalidInput
from memreel.events.base import Payload
from memreel.events.checks import Point
from memreel.events.envelope import Event
from memreel.forking import PerProcess
from memreel.models import Models
from memreel.runtime.rights import Rights
from memreel.settings import Settings
from memreel.store.memory import Memory

P = ParamSpec("P")
T = TypeVar("T")

Lane = Literal["add", "recall", "read", "wait"]
THREADS: dict[Lane, int] = {"add": 16, "recall": 8, "read": 8, "wait": 32}
"""A pool each, so that no number of sleeps or audits keeps an `add` or a `search` waiting."""

BATCH = 256
FOLLOW_POLL_S = 0.25


def _lanes() -> dict[Lane, ThreadPoolExecutor]:
    return {lane: ThreadPoolExecutor(size, f"memreel-{lane}") for lane, size in THREADS.items()}


def _verb(
    method: Callable[Concatenate[Memory, P], T], lane: Lane
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, T]]:
    @wraps(method)
    async def verb(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        # By name, in case `sync` is of a subclass that overrides it.
        call: Callable[P, T] = getattr(self.sync, method.__name__)
        return await self._run(lane, partial(call, *args, **kwargs))

    return verb


class AsyncMemory:
    """Takes what `Memory` takes, or an open `Memory`, which then remains its owner's to close.

    Cancelling a call ends the wait for it. A write that has begun still happens.
    """

    def __init__(
        self,
        location: str | Path | Memory,
        settings: Settings | None = None,
        *,
        models: Models | None = None,
        **overrides: Any,
    ) -> None:
        if not isinstance(location, Memory):
            self.sync = Memory(location, settings, models=models, **overrides)
        elif settings or models or overrides:
            raise InvalidInput("an open Memory already has its settings and models")
        else:
            self.sync = location
        self.settings = self.sync.settings
        self._owns, self._is_a_view = self.sync is not location, False
        self._lanes = PerProcess(_lanes)

    async def close(self) -> None:
        """Waits for the calls under way."""
        if self._is_a_view:
            return
        for lane in self._lanes.get().values():
            await asyncio.to_thread(lane.shutdown)
        if self._owns:
            await asyncio.to_thread(self.sync.close)

    def within(self, rights: Rights) -> Self:
        """The store as a caller with these rights sees it. It shares this one's threads."""
        confined = copy(self)
        confined.sync, confined._is_a_view = self.sync.within(rights), True
        return confined

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    add = _verb(Memory.add, "add")
    add_turns = _verb(Memory.add_turns, "add")
    lag = _verb(Memory.lag, "add")
    search = _verb(Memory.search, "recall")
    context = _verb(Memory.context, "recall")
    profile = _verb(Memory.profile, "recall")

    get = _verb(Memory.get, "read")
    memories = _verb(Memory.memories, "read")
    users = _verb(Memory.users, "read")
    diff = _verb(Memory.diff, "read")
    why = _verb(Memory.why, "read")
    recalls = _verb(Memory.recalls, "read")
    seq_at = _verb(Memory.seq_at, "read")
    fingerprint = _verb(Memory.fingerprint, "read")
    stats = _verb(Memory.stats, "read")
    export = _verb(Memory.export, "read")
    status = _verb(Memory.status, "read")

    flush = _verb(Memory.flush, "wait")
    sleep = _verb(Memory.sleep, "wait")
    correct = _verb(Memory.correct, "wait")
    forget = _verb(Memory.forget, "wait")
    pin = _verb(Memory.pin, "wait")
    restore = _verb(Memory.restore, "wait")
    rewind = _verb(Memory.rewind, "wait")
    erase = _verb(Memory.erase, "wait")
    sql = _verb(Memory.sql, "wait")
    verify = _verb(Memory.verify, "wait")
    rebuild = _verb(Memory.rebuild, "wait")
    reprocess = _verb(Memory.reprocess, "wait")

    async def events(
        self,
        user_id: str,
        start: Point = 1,
        stop: Point | None = None,
        *,
        types: Collection[str] | None = None,
        follow: bool = False,
    ) -> AsyncIterator[Event[Payload]]:
        """The log from `start` to `stop`, both included. With `follow`, wait for more."""
        # The waiting is done here: a thread that followed the log could not be cancelled.
        while True:
            read = partial(self.sync.events, user_id, start, stop, types=types)
            async for event in self._iterate(read):
                start = event.seq + 1
                yield event
            if not follow or stop is not None:
                return
            await asyncio.sleep(FOLLOW_POLL_S)

    def replay(
        self, user_id: str, start: Point = 1, stop: Point | None = None
    ) -> AsyncIterator[Replayed]:
        """Each event from `start` to `stop`, both included, with what it changed."""
        return self._iterate(partial(self.sync.replay, user_id, start, stop))

    async def _run(self, lane: Lane, call: Callable[[], T]) -> T:
        loop = asyncio.get_running_loop()
        return await loop.run_in_executor(self._lanes.get()[lane], copy_context().run, call)

    async def _iterate(self, begin: Callable[[], Iterator[T]]) -> AsyncIterator[T]:
        items = await self._run("read", begin)
        while batch := await self._run("read", lambda: list(islice(items, BATCH))):
            for item in batch:
                yield item
