"""Taking each request to the server that owns its user, between the gate and the routes.

A request is forwarded once at most. Whoever it reaches answers it, and so does this server when the
owner cannot: the mirror then gains that one user, for a while.
"""

import asyncio
import json
import time
from collections import defaultdict
from contextlib import suppress
from itertools import chain
from typing import Any
from urllib.parse import urlencode

from fastapi import HTTPException, Response
from fastapi.responses import JSONResponse
from pydantic import TypeAdapter
from starlette.routing import Match
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memreel.errors import Forbidden
from memreel.events.turn import Label
from memreel.interfaces.http import requests
from memreel.interfaces.http.gate import UNROUTED
from memreel.interfaces.http.gathering import Plan, half_done, plan_of
from memreel.interfaces.http.lending import borrow
from memreel.interfaces.http.peers import (
    PARTITIONS,
    PREFIX,
    RIGHTS,
    WATCH_EVERY_S,
    Ask,
    Peers,
    Unanswered,
)
from memreel.interfaces.http.reading import BoundedRequest

MAX_URL_CHARACTERS = 60_000

_USER: TypeAdapter[str | None] = TypeAdapter(Label | None)
_ALSO: TypeAdapter[list[str]] = TypeAdapter(requests.Also)
_Part = tuple[frozenset[int], Response]


class Forwarding:
    def __init__(self, app: ASGIApp, *, peers: Peers) -> None:
        self._app, self._peers, self._sharing = app, peers, peers.sharing

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and "caller" in scope.get("state", ()):
            answer = await self._answer(BoundedRequest(scope, receive))
            await answer(scope, receive, send)
        else:
            await self._app(scope, receive, send)
        if scope["type"] == "lifespan":
            await self._peers.close()

    async def _answer(self, request: BoundedRequest) -> Response:
        scope, (ask, fields) = request.scope, await _read(request)
        try:
            user_id = (
                None
                if ask.path.endswith("/pulse")
                else _USER.validate_python(fields.get("user_id"))
            )
            also = _ALSO.validate_python(fields.get("also", []))
            is_forwarded = ask.path.startswith(f"{PREFIX}/")
            plan = None if is_forwarded else plan_of(ask, fields, self._sharing.home)
        except (ValueError, Forbidden):  # the route words the refusal
            return await self._here(scope, ask._replace(path=ask.path.removeprefix(PREFIX)))
        if is_forwarded:
            return await self._here(scope, self._accepted(request, ask), also)
        scope[UNROUTED] = "forwarded"
        if plan:
            return await self._gathered(scope, plan)
        owner = self._peers.owner(self._sharing.home(user_id)) if user_id else None
        if owner and user_id and ask.caller.may_read(user_id) and _is_routed(scope, ask):
            with suppress(Unanswered):
                return await self._peers.ask(owner, ask)
        del scope[UNROUTED]
        is_for_all = not (user_id or ask.caller.streams or ask.path == "/metrics")
        return await self._here(scope, ask, also, is_for_all=is_for_all)

    def _accepted(self, request: BoundedRequest, ask: Ask) -> Ask:
        if request.headers.get(RIGHTS) != self._peers.seal(ask.caller):
            raise HTTPException(421, "this server has another store, or other rights for the token")
        named = set(request.headers.get(PARTITIONS, "").split(","))
        partitions = frozenset(n for n in self._sharing.partitions if str(n) in named)
        return ask._replace(path=ask.path.removeprefix(PREFIX), partitions=partitions or None)

    async def _gathered(self, scope: Scope, plan: Plan) -> Response:
        deadline = time.monotonic() + self._peers.handover_s
        parts = await self._parts(
            scope, plan, plan.partitions or self._sharing.partitions, deadline
        )
        failed = [answer for _, answer in parts if answer.status_code != 200]
        if failed and plan.partitions and len(failed) < len(parts):
            raise half_done()
        if failed:
            return failed[0]
        return JSONResponse(plan.merge([(n, json.loads(bytes(one.body))) for n, one in parts]))

    async def _parts(
        self, scope: Scope, plan: Plan, partitions: frozenset[int], deadline: float
    ) -> list[_Part]:
        """A partition that is changing hands is waited for, rather than mirrored here."""

        async def part(owner: str | None, owned: frozenset[int]) -> list[_Part]:
            if owner:
                with suppress(Unanswered):
                    return [(owned, await self._peers.ask(owner, plan.ask(owned)))]
            if owner == "" or self._peers.is_refusing(owner or "") or time.monotonic() > deadline:
                return [(owned, await self._here(scope, plan.ask(owned)))]
            await asyncio.sleep(WATCH_EVERY_S)
            return await self._parts(scope, plan, owned, deadline)

        shares = defaultdict(set)
        for partition in partitions:
            shares[self._peers.owner(partition)].add(partition)
        asked = (part(owner, frozenset(owned)) for owner, owned in shares.items())
        return list(chain(*await asyncio.gather(*asked)))

    async def _here(
        self, scope: Scope, ask: Ask, also: list[str] | None = None, *, is_for_all: bool = False
    ) -> Response:
        with self._sharing.answering():
            lent = await asyncio.gather(*(borrow(self._peers, ask, user) for user in also or ()))
            borrowed = frozenset(user for user, ok in zip(also or (), lent, strict=True) if ok)
            partitions = None if is_for_all else ask.partitions or self._peers.own()
            with self._sharing.answering(partitions, borrowed):
                return await _routed(self._app, scope, ask)


async def _read(request: BoundedRequest) -> tuple[Ask, dict[str, Any]]:
    """Within the limits of any route."""
    scope, given = request.scope, request.query_params
    path = scope["path"].removeprefix(scope.get("root_path", ""))
    query, authorization = urlencode(given.multi_items()), request.headers.get("authorization", "")
    ask = Ask(request.state.caller, authorization, request.method, path, query)
    if request.method != "POST":
        lists = ["also", "user_id"] if path.endswith("/pulse") else ["also"]
        return ask, dict(given) | {name: given.getlist(name) for name in lists if name in given}
    body = await request.body()
    fields = await request.json() if body else {}
    return ask._replace(body=body), fields if isinstance(fields, dict) else {}


def _is_routed(scope: Scope, ask: Ask) -> bool:
    """Only the paths of this app are asked of a peer, and never one of the caller's making."""
    asked = {**scope, "path": ask.path, "root_path": ""}
    matches = (route.matches(asked)[0] for route in scope["app"].routes)
    return len(ask.query) < MAX_URL_CHARACTERS and Match.FULL in matches


async def _routed(app: ASGIApp, scope: Scope, ask: Ask) -> Response:
    """The answer of this server's own routes."""
    messages: list[Message] = []

    async def receive() -> Message:
        return {"type": "http.request", "body": ask.body}

    async def send(message: Message) -> None:
        messages.append(message)

    path = scope.get("root_path", "") + ask.path
    inner = {**scope, "path": path, "raw_path": None, "query_string": ask.query.encode()}
    await app(inner, receive, send)
    if UNROUTED not in scope:
        scope["route"] = inner.get("route")
    answer = Response(b"".join(part.get("body", b"") for part in messages), messages[0]["status"])
    answer.raw_headers = messages[0]["headers"]
    return answer
