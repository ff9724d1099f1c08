"""The inspector's routes. They only read, serve its page alone, and may change with it."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import lru_cache
from pathlib import Path
from typing import Annotated, cast, get_args
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from memreel.events.query import MAX_ALSO, WORTH_SHOWING, Filters
from memreel.events.reading import Category
from memreel.events.turn import Label
from memreel.interfaces import inspector
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Caller, Reader
from memreel.interfaces.http.service import Service, Shared, Store, guarded_router
from memreel.interfaces.inspector import sight
from memreel.interfaces.inspector.board import Board, Only, board, scopes
from memreel.interfaces.inspector.outline import REPLAYED_UP_TO, outline
from memreel.interfaces.inspector.pulse import Head, Watch
from memreel.interfaces.inspector.timeline import Replay, Stop
from memreel.runtime.rights import Scopes
from memreel.store.arguments import FilterArguments, query_of

PULSE_TIMEOUT_S = 4
"""Less than the page waits, so that it can tell a log that is away from a server that is."""
REPLAYS_KEPT = 16

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_PAGE = Path(inspector.__file__).with_name("page")
_FILES = {
    "/" if file.name == "index.html" else f"/inspector/{file.relative_to(_PAGE).as_posix()}": file
    for file in _PAGE.rglob("*")
    if file.suffix in _MEDIA_TYPES
}
PAGE_PATHS = _FILES.keys()
"""These hold no data, and need no token: a browser cannot send one when it opens a page."""

page = APIRouter(include_in_schema=False)
router = guarded_router(prefix="/inspector", include_in_schema=False)


def _offer(path: str) -> None:
    file = _FILES[path]

    @page.get(path)
    def read() -> Response:
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[file.suffix])


for _path in PAGE_PATHS:
    _offer(_path)


class _Pages:
    """What the open pages of one app share."""

    def __init__(self, service: Service) -> None:
        self.watch = Watch(service.memory.sync._node)
        self.watcher = ThreadPoolExecutor(1, "memreel-pulse")
        self.replay = lru_cache(REPLAYS_KEPT)(Replay)
        """By node too, as each token's has its own walls."""


_PAGES: WeakKeyDictionary[Service, _Pages] = WeakKeyDictionary()


async def _pages(service: Shared) -> _Pages:
    return _PAGES.get(service) or _PAGES.setdefault(service, _Pages(service))


Pages = Annotated[_Pages, Depends(_pages)]


class Streams(requests.Fields):
    user_id: list[Label] = Field([], max_length=MAX_ALSO + 2)
    fresh: bool = False


class Pulse(BaseModel):
    heads: dict[str, Head]
    writable: dict[str, Scopes]
    users: str
    """It changes when the users whom the token can reach do."""
    categories: tuple[Category, ...] = get_args(Category)
    worth_showing: float = WORTH_SHOWING


class Timeline(BaseModel):
    stops: list[Stop]
    scopes: list[str]
    is_outline: bool = False


class Moment(requests.AsOf):
    limit: int = Field(50, ge=1, le=requests.MAX_PAGE)
    category: Category | None = None
    scope: Label | None = None
    only: Only | None = None


class Message(requests.Context):
    about: tuple[Label, Label] | None = Field(None, description="A stream, and an id in it.")


class PastRecall(requests.OneUser):
    seq: int = Field(ge=1, lt=2**53)
    about: tuple[Label, Label] | None = None


@router.get("/pulse")
async def pulse(query: Annotated[Streams, Query()], caller: Reader, pages: Pages) -> Pulse:
    def take() -> Pulse:
        heads = pages.watch.heads(query.user_id, caller, fresh=query.fresh)
        users = pages.watch.users()
        return Pulse(
            heads=heads,
            writable={name: caller.writable(name) for name in heads if caller.may_write(name)},
            users=str(hash(users & set(caller.streams) if caller.streams else users)),
        )

    try:
        async with asyncio.timeout(PULSE_TIMEOUT_S):
            return await asyncio.wrap_future(pages.watcher.submit(copy_context().run, take))
    except TimeoutError:
        raise HTTPException(504, f"it has not answered for {PULSE_TIMEOUT_S} s") from None


@router.get("/timeline")
def stops(
    query: Annotated[requests.OneUser, Query()], caller: Reader, memory: Store, pages: Pages
) -> Timeline:
    node, last = memory.sync._node, memory.sync.seq_at(**caller.arguments(query))
    with node.hold(query.user_id) as stream:
        named = scopes(stream.view.index)
        if last > REPLAYED_UP_TO:
            return Timeline(stops=outline(stream), is_outline=True, scopes=named)
    return Timeline(stops=pages.replay(node, query.user_id).stops(last), scopes=named)


@router.get("/board")
def piles(query: Annotated[Moment, Query()], caller: Reader, memory: Store) -> Board:
    caller.readable(query.user_id, query.scope)
    filters = Filters(category=query.category, scope=query.scope)
    with memory.sync._node.hold(query.user_id, query.as_of) as stream:
        return board(stream, filters, query.only, query.limit)


@router.post("/context")
def context(body: Message, caller: Reader, memory: Store) -> sight.Sight:
    fields = caller.arguments(body)
    filters = cast(FilterArguments, {name: fields[name] for name in Filters.model_fields})
    options = {name: fields[name] for name in ("max_tokens", "deep", "min_relevance", "profile")}
    user_ids = list(dict.fromkeys([body.user_id, *body.also]))
    for user_id in user_ids:
        caller.readable(user_id)
    query, about = query_of(body.query, filters, **options), _place(body.about, caller)
    return sight.sight(memory.sync._node, user_ids, query, body.now, body.as_of, about)


@router.post("/recall")
def recall(body: PastRecall, caller: Reader, memory: Store) -> sight.Sight:
    caller.readable(body.user_id)
    about = _place(body.about, caller)
    return sight.sight_of_recall(memory.sync._node, body.user_id, body.seq, about)


def _place(about: tuple[str, str] | None, caller: Caller) -> sight.Place | None:
    if about:
        caller.readable(about[0])
    return sight.Place(*about) if about else None


@router.get("/recalls")
def recalls(
    query: Annotated[requests.OneUser, Query()], caller: Reader, memory: Store
) -> list[sight.Recall]:
    return sight.recalls(memory.sync._node, **caller.arguments(query))
