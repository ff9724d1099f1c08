"""The audit verbs. None of them writes."""

import asyncio
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Annotated, Any, TypeVar

from fastapi import Query, Response
from pydantic_core import to_json

from memreel.audit.changes import Replayed
from memreel.audit.export import Export
from memreel.audit.overview import Stats
from memreel.audit.verify import Verdict
from memreel.audit.why import Why
from memreel.errors import InvalidInput
from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.interfaces.export_page import page as export_page
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Caller, Reader
from memreel.interfaces.http.responses import (
    PAGING,
    Changes,
    Fingerprint,
    Page,
    Position,
    Recalls,
    Rows,
)
from memreel.interfaces.http.service import Shared, Store, guarded_router

T = TypeVar("T")

router = guarded_router(prefix="/v1", tags=["audit"])


@router.get("/events")
async def events(
    query: Annotated[requests.Events, Query()], caller: Reader, memory: Store
) -> Page[Event[Payload]]:
    """A user's log from `start` to `stop`, both included."""
    page = await _log_page(memory.sync.events, query, caller, lambda event: event.seq)
    return Page[Event[Payload]].model_construct(**page)


@router.get("/replay")
async def replay(
    query: Annotated[requests.Replay, Query()], caller: Reader, memory: Store
) -> Page[Replayed]:
    """Each event from `start` to `stop`, with what it changed."""
    page = await _log_page(memory.sync.replay, query, caller, lambda step: step.event.seq)
    return Page[Replayed].model_construct(**page)


async def _log_page(
    read: Callable[..., Iterator[T]],
    query: requests.Replay,
    caller: Caller,
    seq_of: Callable[[T], int],
) -> dict[str, Any]:
    """The cursor is a seq, so a late page of events costs what the first one does."""
    arguments = caller.arguments(query, without=PAGING) | {"start": query.cursor or query.start}
    items = await asyncio.to_thread(lambda: list(islice(read(**arguments), query.limit + 1)))
    following = seq_of(items.pop()) if len(items) > query.limit else None
    return {"items": items, "next_cursor": following}


@router.get("/diff")
async def diff(query: Annotated[requests.Diff, Query()], caller: Reader, memory: Store) -> Changes:
    """What changed between two points, by default up to now."""
    found = await memory.diff(**caller.arguments(query, without={*PAGING, "notable"}))
    changes = found.memories if query.notable else found.changes
    return Changes.of(changes, query, before=found.before, after=found.after)


@router.get("/why")
async def why(query: Annotated[requests.Why, Query()], caller: Reader, memory: Store) -> Why:
    """Where a memory came from and what became of it."""
    return await memory.why(**caller.arguments(query))


@router.get("/recalls")
async def recalls(
    query: Annotated[requests.Recalls, Query()], caller: Reader, memory: Store
) -> Recalls:
    """The last recalls as they were logged, beside what each would give now."""
    return Recalls(items=await memory.recalls(**caller.arguments(query)))


@router.get("/export", response_model=Export, responses={200: {"content": {"text/html": {}}}})
async def export(
    query: Annotated[requests.Export, Query()], caller: Reader, memory: Store
) -> Export | Response:
    """All that is held about a user: as JSON that `import` takes back, or as a page to save."""
    held = await memory.export(**caller.arguments(query, without={"format"}))
    if query.format == "json":
        return held
    saved = {"Content-Disposition": 'attachment; filename="export.html"'}
    return Response(await asyncio.to_thread(export_page, held), 200, saved, "text/html")


@router.get("/seq_at")
async def seq_at(
    query: Annotated[requests.AsOf, Query()], caller: Reader, memory: Store
) -> Position:
    """The last event that had been recorded at a point; by default, the last of all."""
    return Position(seq=await memory.seq_at(**caller.arguments(query)))


@router.get("/fingerprint")
async def fingerprint(
    query: Annotated[requests.AsOf, Query()], caller: Reader, memory: Store
) -> Fingerprint:
    """A hash of the projected state, and the seq that it was taken at."""
    arguments = caller.arguments(query)
    seq = await memory.seq_at(**arguments)
    return Fingerprint(fingerprint=await memory.fingerprint(arguments["user_id"], seq), seq=seq)


@router.get("/stats")
async def stats(
    query: Annotated[requests.OneOrAll, Query()], caller: Reader, memory: Store
) -> Stats:
    """What was said, what is kept of it, and what that cost."""
    return await memory.stats(**caller.arguments(query))


@router.post("/verify")
async def verify(body: requests.Verify, caller: Reader, memory: Store) -> Verdict:
    """Check chains and projections. The status is 200 whatever the verdict: read `ok`."""
    return await memory.verify(**caller.arguments(body))


@router.post("/sql", response_model=Rows)
async def sql(body: requests.Sql, caller: Reader, memory: Store, service: Shared) -> Response:
    """One SELECT over the projected tables, or over one user's rows in them."""
    arguments = caller.arguments(body)
    try:
        async with service.sql_turn:
            rows = await memory.sql(**arguments)
    except InvalidInput as error:
        raise InvalidInput(f"query: {error}") from None
    # SQL has values that JSON lacks.
    encoded = to_json({"rows": rows}, bytes_mode="base64", inf_nan_mode="strings", fallback=str)
    return Response(encoded, media_type="application/json")
