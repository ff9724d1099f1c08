"""The inspector's routes. They serve its page alone, and may change with it. None of them writes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache
from pathlib import Path
from typing import Annotated, get_args
from weakref import WeakKeyDictionary

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from memreel.events.query import WORTH_SHOWING, Filters
from memreel.events.reading import Category
from memreel.events.turn import Label
from memreel.interfaces import inspector
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Reader
from memreel.interfaces.http.service import Service, Shared, Store, guarded_router
from memreel.interfaces.inspector import sight
from memreel.interfaces.inspector.board import Board, Only, board
from memreel.interfaces.inspector.outline import REPLAYED_UP_TO, outline
from memreel.interfaces.inspector.pulse import Head, Watch
from memreel.interfaces.inspector.timeline import Replay, Stop
from memreel.store.arguments import query_of

PULSE_TIMEOUT_S = 4
"""Less than the page waits, so that it can tell a log that is away from a server that is."""
REPLAYS_KEPT = 16
MOST_STREAMS = 32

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
        node = service.memory.sync._node
        self.watch = Watch(node)
        self.watcher = ThreadPoolExecutor(1, "memreel-pulse")
        self.replay = lru_cache(REPLAYS_KEPT)(lambda user_id: Replay(node, user_id))


_PAGES: WeakKeyDictionary[Service, _Pages] = WeakKeyDictionary()


async def _pages(service: Shared) -> _Pages:
    return _PAGES.get(service) or _PAGES.setdefault(service, _Pages(service))


Pages = Annotated[_Pages, Depends(_pages)]


class Streams(requests.Fields):
    user_id: list[Label] = Field([], max_length=MOST_STREAMS)
    fresh: bool = False


class Pulse(BaseModel):
    heads: dict[str, Head]
    writable: list[str]
    users: str
    """It changes when the users whom the token can reach do."""
    categories: tuple[Category, ...] = get_args(Category)
    worth_showing: float = WORTH_SHOWING


class Timeline(BaseModel):
    stops: list[Stop]
    is_outline: bool


class Moment(requests.AsOf):
    limit: int = Field(50, ge=1, le=requests.MAX_PAGE)
    category: Category | None = None
    only: Only | None = None


class Message(requests.Context):
    about: Label | None = None


class PastRecall(requests.OneUser):
    seq: int = Field(ge=1, lt=2**53)
    about: Label | None = None


@router.get("/pulse")
async def pulse(query: Annotated[Streams, Query()], caller: Reader, pages: Pages) -> Pulse:
    for user_id in query.user_id:
        caller.arguments(requests.OneUser(user_id=user_id))

    def take() -> Pulse:
        heads, users = pages.watch.heads(query.user_id, fresh=query.fresh), pages.watch.users()
        return Pulse(
            heads=heads,
            writable=[] if caller.read_only else query.user_id,
            users=str(hash(users) if caller.user_id is None else caller.user_id in users),
        )

    try:
        async with asyncio.timeout(PULSE_TIMEOUT_S):
            return await asyncio.wrap_future(pages.watcher.submit(take))
    except TimeoutError:
        raise HTTPException(504, f"it has not answered for {PULSE_TIMEOUT_S} s") from None


@router.get("/timeline")
def stops(
    query: Annotated[requests.OneUser, Query()], caller: Reader, memory: Store, pages: Pages
) -> Timeline:
    user_id = caller.arguments(query)["user_id"]
    if (last := memory.sync.seq_at(user_id)) <= REPLAYED_UP_TO:
        return Timeline(stops=pages.replay(user_id).stops(last), is_outline=False)
    with memory.sync._node.hold(user_id) as stream:
        return Timeline(stops=outline(stream), is_outline=True)


@router.get("/board")
def piles(query: Annotated[Moment, Query()], caller: Reader, memory: Store) -> Board:
    with memory.sync._node.hold(caller.arguments(query)["user_id"], query.as_of) as stream:
        return board(stream, Filters(category=query.category), query.only, query.limit)


@router.post("/context")
def context(body: Message, caller: Reader, memory: Store) -> sight.Sight:
    fields = caller.arguments(body)
    options = {name: fields[name] for name in ("max_tokens", "deep", "min_relevance", "profile")}
    asked = query_of(body.query, {name: fields[name] for name in Filters.model_fields}, **options)  # type: ignore[arg-type]
    return sight.sight(
        memory.sync._node, fields["user_id"], asked, body.now, body.as_of, body.about
    )


@router.post("/recall")
def recall(body: PastRecall, caller: Reader, memory: Store) -> sight.Sight:
    return sight.sight_of_recall(memory.sync._node, **caller.arguments(body))


@router.get("/recalls")
def recalls(
    query: Annotated[requests.OneUser, Query()], caller: Reader, memory: Store
) -> list[sight.Recall]:
    return sight.recalls(memory.sync._node, **caller.arguments(query))
