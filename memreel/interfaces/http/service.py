"""What the routes of one app share: the store, and a watch on whether it is keeping up."""

import asyncio
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from math import inf
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request
from fastapi.security import HTTPBearer

from memreel.interfaces.http.metrics import Traffic
from memreel.interfaces.http.problems import Problem
from memreel.interfaces.http.reading import BoundedRoute
from memreel.log import share
from memreel.store.asynchronous import AsyncMemory

MAX_BACKLOG = 100_000
SQL_AT_ONCE = 2
"""Each query has its own copy of the tables."""
RECOUNT_WHEN_FULL_S = 1.0
RECOUNT_S = 60.0
SHARED_COUNT_WAIT_S = 1.0
"""A count needs all of a server's partitions mirrored, and a new owner takes turns before that."""


class Backlog:
    """Counting is dear, so between counts every accepted turn is taken to be still waiting."""

    def __init__(self, memory: AsyncMemory, limit: int) -> None:
        self._memory, self._limit = memory, limit
        self._counted = self._accepted = 0
        self._counted_at = -inf
        self._counting: asyncio.Future[None] | None = None
        self._begun_at = 0.0

    async def require_room(self) -> None:
        if self._is_stale():
            await self._counted_anew()
        if self._is_full():
            raise HTTPException(
                429,
                f"the backlog is at its limit of {self._limit:,} turns, and nothing of this "
                "request was stored; send it again later, or after a flush",
                {"Retry-After": str(round(RECOUNT_WHEN_FULL_S))},
            )

    @contextmanager
    def taking(self, turns: int) -> Iterator[None]:
        """Counts them from the start, or requests that arrive together would all find room."""
        self._accepted += turns
        try:
            yield
        except Exception:
            self._accepted = max(self._accepted - turns, 0)
            raise

    def recount_soon(self) -> None:
        self._counted_at = -inf

    async def _counted_anew(self) -> None:
        if not self._counting or self._counting.done():
            self._counting, self._begun_at = asyncio.ensure_future(self._count()), time.monotonic()
            self._counting.add_done_callback(lambda it: it.cancelled() or it.exception())
        counting, left_s = self._counting, self._begun_at + SHARED_COUNT_WAIT_S - time.monotonic()
        await asyncio.wait([counting], timeout=max(left_s, 0) if share.current.get() else None)
        if counting.done():
            counting.result()

    async def _count(self) -> None:
        accepted = self._accepted
        health = await self._memory.status()
        self._counted, self._counted_at = health.lag + health.pending_turns, time.monotonic()
        self._accepted = max(self._accepted - accepted, 0)

    def _is_full(self) -> bool:
        return self._counted + self._accepted >= self._limit

    def _is_stale(self) -> bool:
        age_s = time.monotonic() - self._counted_at
        return age_s >= (RECOUNT_WHEN_FULL_S if self._is_full() else RECOUNT_S)


class Service:
    def __init__(self, memory: AsyncMemory, max_backlog: int) -> None:
        self.memory = memory
        self.backlog = Backlog(memory, max_backlog)
        self.traffic = Traffic()
        self.sql_turn = asyncio.Semaphore(SQL_AT_ONCE)
        self.probe: asyncio.Future[str | None] | None = None
        self.within = cache(memory.within)
        """One for each token, as it keeps the folds behind that token's walls."""


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


async def _memory(request: Request) -> AsyncMemory:
    """The store as the caller may see it."""
    service, caller = await _service(request), request.state.caller
    return service.within(caller) if caller.streams or caller.read_only else service.memory


Shared = Annotated[Service, Depends(_service)]
Store = Annotated[AsyncMemory, Depends(_memory)]


def guarded_router(**options: Any) -> APIRouter:
    """The gate checks the token. Naming the scheme here puts it into the OpenAPI document."""
    return APIRouter(
        route_class=BoundedRoute,
        dependencies=[Depends(HTTPBearer(auto_error=False))],
        responses={
            "4XX": {"model": Problem, "description": "Refused; nothing was changed."},
            "5XX": {"model": Problem, "description": "The store or a model is not available."},
        },
        **options,
    )
