"""The inspector's routes. They serve its page alone, and may change with it."""

import asyncio
from importlib.resources import files
from pathlib import PurePath
from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import Field

from memreel.interfaces import inspector
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Reader
from memreel.interfaces.http.service import Store, guarded_router
from memreel.interfaces.inspector.board import Column, Pile, board
from memreel.interfaces.inspector.timeline import Stop, timeline

_MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_FILES = {
    "/" if file.name == "index.html" else f"/inspector/{file.name}": file
    for file in (files(inspector) / "page").iterdir()
    if PurePath(file.name).suffix in _MEDIA_TYPES
}
PAGE_PATHS = _FILES.keys()
"""These hold no data, and need no token: a browser cannot send one when it opens a page."""

page = APIRouter(include_in_schema=False)
router = guarded_router(prefix="/inspector", include_in_schema=False)


def _offer(path: str) -> None:
    file = _FILES[path]

    @page.get(path)
    def read() -> Response:
        return Response(file.read_bytes(), media_type=_MEDIA_TYPES[PurePath(file.name).suffix])


for _path in PAGE_PATHS:
    _offer(_path)


class Moment(requests.AsOf):
    limit: int = Field(50, ge=1, le=requests.MAX_PAGE)


@router.get("/timeline")
async def stops(
    query: Annotated[requests.OneUser, Query()], caller: Reader, memory: Store
) -> list[Stop]:
    arguments = caller.arguments(query)
    return await asyncio.to_thread(lambda: timeline(memory.sync.replay(**arguments)))


@router.get("/board")
async def piles(
    query: Annotated[Moment, Query()], caller: Reader, memory: Store
) -> dict[Column, Pile]:
    memories = await memory.memories(**caller.arguments(query, without={"limit"}), status="all")
    return board(memories, query.limit)
