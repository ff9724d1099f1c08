"""What servers ask of each other, with the caller's token: a stream's events, and the users."""

import asyncio
import time
from itertools import islice
from typing import Annotated
from urllib.parse import urlencode

from fastapi import Query, Response
from pydantic import Field

from memreel.errors import StorageError
from memreel.events import codec
from memreel.interfaces.http import requests
from memreel.interfaces.http.access import Reader
from memreel.interfaces.http.peers import Ask, Peers, Unanswered
from memreel.interfaces.http.service import Store, guarded_router
from memreel.log.polling import pauses
from memreel.runtime.node import SETTLE_S

PAGE_EVENTS = 2_000

router = guarded_router(prefix="/share", include_in_schema=False)


class Stream(requests.OneUser):
    after: int = Field(ge=0, lt=2**53)


@router.get("/stream")
def stream(query: Annotated[Stream, Query()], caller: Reader, memory: Store) -> Response:
    """Events as they were logged, once the turns that this server took are among them."""
    node, is_walled = memory.sync._node, caller.readable(query.user_id)
    deadline = time.monotonic() + SETTLE_S
    for _ in pauses():
        if not node.log.waiting(query.user_id) or time.monotonic() > deadline:
            break
    if is_walled:  # the asker's mirror serves all its callers, so it must have every scope
        return Response(status_code=204)
    node.follow(query.user_id)
    records = islice(node.log.journal.read(query.user_id, query.after), PAGE_EVENTS)
    return Response(b"\n".join(record.body for record in records), media_type="application/jsonl")


@router.get("/users")
async def users(most: Annotated[int, Query(ge=1)], memory: Store) -> list[str]:
    return (await memory.users())[:most]


async def borrow(peers: Peers, ask: Ask, user_id: str) -> bool:
    """Bring another server's user into this mirror. If that fails, it is read from the brokers."""
    sharing = peers.sharing
    if not (owner := peers.owner(sharing.home(user_id))) or not ask.caller.may_read(user_id):
        return False
    store_id, after = sharing.store_id, await asyncio.to_thread(sharing.borrowed_to, user_id)
    try:
        while True:
            query = urlencode({"user_id": user_id, "after": after})
            page = Ask(ask.caller, ask.authorization, "GET", "/share/stream", query)
            if (answer := await peers.ask(owner, page)).status_code != 200:
                return False
            records = list(map(codec.record_of, bytes(answer.body).splitlines()))
            if any(r[:2] != (user_id, seq) for seq, r in enumerate(records, after + 1)):
                return False
            if records:
                await asyncio.to_thread(sharing.take_borrowed, store_id, records)
            if len(records) < PAGE_EVENTS:
                return True
            after += len(records)
    except (Unanswered, StorageError):
        return False
