"""Hindsight, at a server that you have started with `HINDSIGHT_API_LLM_PROVIDER=none`.

Each conversation gets a new bank, and each turn is a document in it. The banks are left behind.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from uuid import uuid4

import httpx

from benchmarks.datasets import Conversation, Turn
from benchmarks.peers.system import Verbatim, dated
from memreel.errors import InvalidInput

RECALL = {"max_tokens": 1_000_000, "min_scores": {"semantic": 0.1}}
"""The whole ranking, above mem0's floor: Hindsight's own, 0.3, cuts off much with MiniLM."""


class Hindsight(Verbatim):
    def __init__(self, client: httpx.Client) -> None:
        self._client = client
        self._banks: dict[str, str] = {}

    def remember(self, chat: Conversation) -> None:
        self._banks[chat.id] = f"/v1/default/banks/{uuid4().hex}"
        for session in chat.sessions():
            items = [
                {"content": dated(turn), "timestamp": turn.at.isoformat(), "document_id": turn.id}
                for turn in session
            ]
            self._post(chat, "memories", items=items)

    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]:
        asked = {"query": question, "query_timestamp": chat.asked_at.isoformat()}
        found = self._post(chat, "memories/recall", **RECALL, **asked)["results"]
        turns = {turn.id: turn for turn in chat.turns}
        # A long turn is several chunks.
        return list(dict.fromkeys(turns[chunk["document_id"]] for chunk in found))[:limit]

    def _post(self, chat: Conversation, route: str, **body: object) -> Any:
        try:
            reply = self._client.post(f"{self._banks[chat.id]}/{route}", json=body)
            return reply.raise_for_status().json()
        except httpx.HTTPError as error:
            raise InvalidInput(f"Hindsight at {self._client.base_url} failed: {error}") from None


@contextmanager
def open_hindsight(url: str) -> Iterator[Hindsight]:
    with httpx.Client(base_url=url, timeout=600) as client:
        yield Hindsight(client)
