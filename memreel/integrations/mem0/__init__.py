"""mem0's `Memory`, on memreel. What it cannot honour is refused by name, as a `ValueError`.

Each message is an item, word for word. `agent_id` is the scope, and `run_id` the session.
"""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn, Self

from memreel.errors import InvalidInput
from memreel.events.query import MAX_HITS
from memreel.integrations.mem0.filters import Wanted
from memreel.integrations.mem0.items import NOBODY, Item, versions_of
from memreel.integrations.prompt import as_query
from memreel.models import Models
from memreel.settings import Settings
from memreel.store import memory as native
from memreel.store.arguments import Messages, turns_of
from memreel.store.opening import IDLE_SLEEP_S, is_served

Results = dict[str, list[dict[str, Any]]]

_INSTEAD = {
    "config": "pass a folder or a URL, and memreel's settings by section",
    "vector_store": "name a folder or a URL as `store`",
    "history_db_path": "name a folder or a URL as `store`",
    "embedder": "use memreel's `embedding` settings",
    "reranker": "use memreel's `search.reranker`",
    "rerank": "use memreel's `search.reranker`",
    "expiration_date": "use memreel's `privacy.max_days`",
    "llm.provider": "give `llm` as memreel's settings: model, base_url and api_key",
    "reset": "call delete_all for each user, or delete the store",
}


class Memory:
    """`store` is an open `memreel.Memory` or its location, by default `$MEMREEL_STORE`."""

    def __init__(self, store: native.Memory | str | Path | None = None, **settings: Any) -> None:
        if not isinstance(settings.get("config"), str | Path | None):
            raise _refusal("config")
        store = store or os.environ.get("MEMREEL_STORE") or "memory"
        if isinstance(store, str | Path):
            self.store = _opened(store, **settings)
        elif isinstance(store, native.Memory) and not settings:
            self.store = store
        else:
            raise InvalidInput("config: pass a folder or a URL with settings, or an open Memory")
        self._owns = self.store is not store

    @classmethod
    def from_config(cls, config_dict: Mapping[str, Any]) -> Self:
        """It takes `store`, and memreel's settings by section."""
        config = {key: value for key, value in config_dict.items() if key != "version"}
        _refuse_given({key: config[key] for key in config.keys() & _INSTEAD.keys() - {"config"}})
        _refuse_given({"llm.provider": config.get("llm", {}).get("provider")})
        return cls(**config)

    def add(
        self,
        messages: Messages,
        *,
        user_id: str | None = None,
        agent_id: str | None = None,
        run_id: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        timestamp: Any = None,
        infer: bool = True,
        **others: Any,
    ) -> Results:
        """`infer` changes nothing: memories form from the messages later, and rank them."""
        _refuse_given(others)
        owner = Wanted.of(None, user_id=user_id, agent_id=agent_id, run_id=run_id)
        stream = owner.user_id or NOBODY
        shared = {"user_id": stream, "session_id": owner.run_id, "scope": owner.agent_id}
        turns = turns_of(messages, shared | {"at": timestamp, "metadata": metadata})
        ids = self.store.add([t for t in turns if t.role != "system" and t.content], stream)
        added = (Item.at(self.store, stream, turn_id).as_added() for turn_id in ids)
        return {"results": list(added)}

    def search(
        self,
        query: str,
        *,
        top_k: int = 20,
        filters: Mapping[str, Any] | None = None,
        threshold: float | None = 0.1,
        **others: Any,
    ) -> Results:
        wanted, limit = _asked(filters, top_k, others)
        if not (isinstance(query, str) and query.strip()):
            raise InvalidInput("query: must be some text")
        scores: dict[tuple[str, str], float] = {}
        for stream in wanted.streams(self.store):
            most = min(4 * limit + 1, MAX_HITS)  # several hits may come from one message
            hits = self.store.search(
                as_query(query), stream, most, min_relevance=threshold or 0, **wanted.narrowing()
            )
            for hit in hits:
                for turn_id in hit.turn_ids if hit.status != "superseded" else ():
                    scores[stream, turn_id] = max(hit.relevance, scores.get((stream, turn_id), 0))
        results: list[dict[str, Any]] = []
        for (stream, turn_id), score in sorted(scores.items(), key=lambda pair: -pair[1]):
            if len(results) < limit and wanted.takes(item := Item.at(self.store, stream, turn_id)):
                results.append(item.as_listed() | {"score": score})
        return {"results": results}

    def get_all(
        self, *, filters: Mapping[str, Any] | None = None, top_k: int = 20, **others: Any
    ) -> Results:
        wanted, limit = _asked(filters, top_k, others)
        items = (item for s in wanted.streams(self.store) for item in Item.all_of(self.store, s))
        return {"results": [item.as_listed() for item in items if wanted.takes(item)][:limit]}

    def get(self, memory_id: str) -> dict[str, Any] | None:
        versions = versions_of(self.store, memory_id)
        is_there = versions and not versions[-1].is_deleted
        return versions[-1].as_listed() | {"score": None} if is_there else None

    def update(
        self,
        memory_id: str,
        text: str | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        data: str | None = None,
        **others: Any,
    ) -> dict[str, str]:
        _refuse_given(others)
        if (text := data if text is None else text) is None and metadata is None:
            raise InvalidInput("text, metadata: one of them is needed")
        old = self._existing(memory_id)
        self.store.add(old.successor(text, metadata or {}), old.stream)
        self.store.forget(old.turn_id, old.stream)
        return {"message": "Memory updated successfully!"}

    def delete(self, memory_id: str) -> dict[str, str]:
        """As in mem0, the words stay in its history."""
        item = self._existing(memory_id)
        self.store.forget(item.turn_id, item.stream)
        return {"message": "Memory deleted successfully!"}

    def delete_all(
        self, user_id: str | None = None, agent_id: str | None = None, run_id: str | None = None
    ) -> dict[str, str]:
        """It erases, so unlike mem0 it leaves no history."""
        wanted = Wanted.of(None, user_id=user_id, agent_id=agent_id, run_id=run_id)
        named = {"scope": wanted.agent_id, "session_id": wanted.run_id}
        selectors: dict[str, Any] = {key: value for key, value in named.items() if value}
        for stream in set(wanted.streams(self.store)).intersection(self.store.users()):
            self.store.erase(stream, **selectors)
        return {"message": "Memories deleted successfully!"}

    def history(self, memory_id: str) -> list[dict[str, Any]]:
        versions = versions_of(self.store, memory_id)
        steps = [new.as_step(old) for old, new in zip([None, *versions], versions, strict=False)]
        if versions and (last := versions[-1]).is_deleted:
            forgotten = self.store.why(last.turn_id, last.stream).reasons[0].at
            steps.append(last.as_deletion(forgotten))
        return steps

    def reset(self) -> NoReturn:
        raise _refusal("reset")

    def close(self) -> None:
        if self._owns:
            self.store.close()

    def _existing(self, memory_id: str) -> Item:
        versions = versions_of(self.store, memory_id)
        if not versions or versions[-1].is_deleted:
            raise InvalidInput(f"Memory with id {memory_id} not found")
        return versions[-1]


def _opened(
    location: str | Path,
    settings: Settings | None = None,
    models: Models | None = None,
    **overrides: Any,
) -> native.Memory:
    """mem0's users never call `sleep`, so it comes by itself. A server sees to its own."""
    if is_served(location) or (settings and overrides):  # `Memory` refuses both together
        return native.Memory(location, settings, models=models, **overrides)
    chosen = settings or Settings.load(**overrides)
    return native.Memory(location, chosen.sleeping_when_idle(IDLE_SLEEP_S), models=models)


def _asked(
    filters: Mapping[str, Any] | None, top_k: int, others: dict[str, Any]
) -> tuple[Wanted, int]:
    """mem0 1 took the ids as arguments, and called `top_k` `limit`."""
    ids = {name: others.pop(name, None) for name in ("user_id", "agent_id", "run_id")}
    limit = others.pop("limit", top_k)
    _refuse_given(others)
    if type(limit) is not int or limit < 0:
        raise InvalidInput("top_k: must be a whole number, 0 or more")
    return Wanted.of(filters, **ids), limit


def _refuse_given(arguments: Mapping[str, Any]) -> None:
    for name, value in arguments.items():
        if value is not None and value is not False:
            raise _refusal(name)


def _refusal(name: str) -> InvalidInput:
    return InvalidInput(f"{name}: memreel cannot honour it; {_INSTEAD.get(name, 'leave it out')}")
