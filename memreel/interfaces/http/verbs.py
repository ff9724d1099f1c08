"""Remembering, recalling and editing. Each route is the verb of `Memory` that has its name."""

from typing import Annotated

from fastapi import Query

from memreel.audit.changes import Diff
from memreel.audit.receipts import Erasure
from memreel.errors import InvalidInput
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Reader, Writer
from memreel.interfaces.http.responses import PAGING, Added, AddedTurns, Forgotten, Found, Page
from memreel.interfaces.http.service import Shared, Store, guarded_router
from memreel.search import Context
from memreel.search.results import Remembered, Said
from memreel.store.results import Report

router = guarded_router(prefix="/v1", tags=["memory"])


@router.post("/search")
async def search(body: requests.Search, caller: Reader, memory: Store) -> Found:
    """The best hits for a query."""
    return Found(hits=await memory.search(**caller.arguments(body)))


@router.post("/context")
async def context(body: requests.Context, caller: Reader, memory: Store) -> Context:
    """Text for a prompt, within `max_tokens`: the profile, then what bears on the query."""
    return await memory.context(**caller.arguments(body))


@router.post("/profile")
async def profile(body: requests.Profile, caller: Reader, memory: Store) -> Context:
    """What is pinned, standing instructions, constraints, and who the person is."""
    return await memory.profile(**caller.arguments(body))


@router.post("/add", response_model_exclude_defaults=True)
async def add(body: requests.Add, caller: Writer, memory: Store, service: Shared) -> Added:
    """Store turns. They are durable and searchable on return. One bad message refuses all."""
    arguments = caller.arguments(body)
    await service.backlog.require_room()
    with service.backlog.taking(len(body.messages) if isinstance(body.messages, list) else 1):
        try:
            stored = await memory.add(**arguments)
        except InvalidInput as error:
            raise InvalidInput(f"messages: {error}") from None
    return Added(turn_ids=stored, redacted=stored.redacted)


@router.post("/add_turns")
async def add_turns(
    body: requests.AddTurns, _: Writer, memory: Store, service: Shared
) -> AddedTurns:
    """Store those of any users' turns that are new, and say what became of each."""
    await service.backlog.require_room()
    with service.backlog.taking(len(body.turns)):
        stored = await memory.add_turns(body.turns)
    return AddedTurns(results=stored, redacted=stored.redacted)


@router.post("/flush")
async def flush(caller: Writer, memory: Store, service: Shared, body: requests.OneOrAll) -> Report:
    """Wait until every turn has been made into memories."""
    report = await memory.flush(**caller.arguments(body))
    service.backlog.recount_soon()
    return report


@router.post("/sleep")
async def sleep(caller: Writer, memory: Store, body: requests.Sleep) -> Report:
    """Flush, then resolve conflicts, fuse, and let time pass up to `now`."""
    return await memory.sleep(**caller.arguments(body))


@router.get("/users")
async def users(query: Annotated[requests.Paged, Query()], memory: Store) -> Page[str]:
    """The users whom the token can reach, in order."""
    return Page[str].of(await memory.users(), query)


@router.get("/get")
async def get(
    query: Annotated[requests.Get, Query()], caller: Reader, memory: Store
) -> Remembered | Said:
    """A memory, or a turn by the id that `add` returned."""
    return await memory.get(**caller.arguments(query))


@router.get("/memories")
async def memories(
    query: Annotated[requests.Memories, Query()], caller: Reader, memory: Store
) -> Page[Remembered]:
    """A user's memories, oldest first. Give `as_of` to keep the pages from shifting."""
    found = await memory.memories(**caller.arguments(query, without=PAGING))
    return Page[Remembered].of(found, query)


@router.post("/correct")
async def correct(body: requests.Correct, caller: Writer, memory: Store) -> Remembered:
    """Replace a memory's text. Its sources and metadata remain."""
    return await memory.correct(**caller.arguments(body))


@router.post("/forget")
async def forget(body: requests.Edit, caller: Writer, memory: Store) -> Forgotten:
    """Never return this memory, or turn, again. It is kept for audit."""
    return Forgotten(memory_ids=await memory.forget(**caller.arguments(body)))


@router.post("/pin")
async def pin(body: requests.Pin, caller: Writer, memory: Store) -> Remembered:
    """Keep a memory active, whatever time or a later statement would do to it."""
    return await memory.pin(**caller.arguments(body))


@router.post("/restore")
async def restore(body: requests.Edit, caller: Writer, memory: Store) -> Remembered:
    """Make a memory active again."""
    return await memory.restore(**caller.arguments(body))


@router.post("/rewind")
async def rewind(body: requests.Rewind, caller: Reader, memory: Store) -> Diff:
    """Go back to an earlier state. Rewinding to the result's `before` undoes it."""
    return await memory.rewind(**caller.arguments(body))


@router.post("/erase")
async def erase(body: requests.Erase, caller: Reader, memory: Store) -> Erasure:
    """Destroy a user's data, or some turns and all that came from them. There is no way back."""
    if body.turn_id is None and "turn_id" in body.model_fields_set:
        raise InvalidInput("turn_id: is null; name a turn, or leave it out to erase the whole user")
    unset = type(body).model_fields.keys() - body.model_fields_set
    return await memory.erase(**caller.arguments(body, without=unset))
