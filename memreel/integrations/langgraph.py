"""A LangGraph `BaseStore`. It needs the `langchain` extra.

A namespace is a stream and an item is a turn, in a scope of its own so that no other item can
end it or fuse with it. Putting it again forgets the turn before, which stays in the log.
"""

import asyncio
from collections.abc import Iterable, Iterator
from datetime import datetime
from hashlib import sha256
from typing import Any

from memreel.errors import InvalidInput
from memreel.events import conditions
from memreel.events.base import utc_now
from memreel.events.query import MAX_HITS
from memreel.integrations import needing
from memreel.integrations.prompt import as_query
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory

with needing("langchain"):
    from langgraph.store.base import (
        BaseStore,
        GetOp,
        Item,
        ListNamespacesOp,
        MatchCondition,
        Op,
        PutOp,
        Result,
        SearchItem,
        SearchOp,
        get_text_at_path,
    )

PREFIX = "langgraph:"
Namespace = tuple[str, ...]


def stream_of(namespace: Namespace) -> str:
    """The `user_id` for `why`, `export` or `erase`. LangGraph allows no dot in a label."""
    return PREFIX + ".".join(namespace)


class MemreelStore(BaseStore):
    """Unlike the middleware, it raises when memory fails: a graph relies on what it has put."""

    def __init__(self, memory: Memory | AsyncMemory) -> None:
        self._memory = memory.sync if isinstance(memory, AsyncMemory) else memory

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        return [self._do(op) for op in ops]

    async def abatch(self, ops: Iterable[Op]) -> list[Result]:
        return await asyncio.to_thread(self.batch, list(ops))

    def _do(self, op: Op) -> Result:
        match op:
            case GetOp():
                versions = self._versions(op.namespace, op.key)
                return _item(op.namespace, _latest(versions.values())) if versions else None
            case PutOp():
                self._put(op)
                return None
            case SearchOp():
                return self._search(op)
            case ListNamespacesOp():
                return self._list(op)

    def _versions(self, namespace: Namespace, key: str) -> dict[str, Any]:
        """By turn. There is one, unless a put was cut short or two ran at once."""
        hits = self._memory.search(
            key, stream_of(namespace), MAX_HITS, scope=_scope(key), deep=True, reinforce=False
        )
        return {hit.turn_ids[-1]: hit.metadata for hit in hits if hit.metadata.get("key") == key}

    def _put(self, op: PutOp) -> None:
        stream, earlier = stream_of(op.namespace), self._versions(op.namespace, op.key)
        if op.value is not None:
            now = utc_now().isoformat()
            created = _latest(earlier.values())["created_at"] if earlier else now
            fields = {"key": op.key, "value": dict(op.value), "created_at": created}
            fields["updated_at"] = now
            self._memory.add(_text(op), stream, metadata=fields, scope=_scope(op.key))
        for turn_id in earlier:
            self._memory.forget(turn_id, stream)

    def _search(self, op: SearchOp) -> list[SearchItem]:
        size = len(op.namespace_prefix)
        found = [
            SearchItem(**_fields(namespace, held), score=score)
            for namespace in self._namespaces()
            if namespace[:size] == tuple(op.namespace_prefix)
            for held, score in self._held(namespace, op.query)
            if _matches(held["value"], op.filter or {})
        ]
        found.sort(key=lambda item: (-(item.score or 0), item.created_at))
        return found[op.offset : op.offset + op.limit]

    def _held(self, namespace: Namespace, query: str | None) -> list[tuple[Any, float | None]]:
        stream = stream_of(namespace)
        found: list[tuple[Any, float | None]]
        if query:
            hits = self._memory.search(
                as_query(query), stream, MAX_HITS, deep=True, reinforce=False
            )
            found = [(hit.metadata, hit.relevance) for hit in hits]
        else:
            found = [
                (t.metadata, None) for t in self._memory.export(stream).turns if not t.forgotten
            ]
        items = [(held, score) for held, score in found if "key" in held]
        items.sort(key=lambda pair: (pair[0]["updated_at"], pair[1] or 0))
        return list({held["key"]: (held, score) for held, score in items}.values())

    def _list(self, op: ListNamespacesOp) -> list[Namespace]:
        wanted = {
            namespace[: op.max_depth]
            for namespace in self._namespaces()
            if all(_fits(namespace, condition) for condition in op.match_conditions or ())
            and self._held(namespace, None)
        }
        return sorted(wanted)[op.offset : op.offset + op.limit]

    def _namespaces(self) -> list[Namespace]:
        streams = (user for user in self._memory.users() if user.startswith(PREFIX))
        return [tuple(stream.removeprefix(PREFIX).split(".")) for stream in streams]


def _scope(key: str) -> str:
    return sha256(key.encode(errors="replace")).hexdigest()[:16]


def _latest(versions: Iterable[Any]) -> Any:
    return max(versions, key=lambda held: held["updated_at"])


def _fields(namespace: Namespace, held: Any) -> dict[str, Any]:
    times = {name: datetime.fromisoformat(held[name]) for name in ("created_at", "updated_at")}
    return {"namespace": namespace, "key": held["key"], "value": held["value"], **times}


def _item(namespace: Namespace, held: Any) -> Item:
    return Item(**_fields(namespace, held))


def _text(op: PutOp) -> str:
    """What a query is matched against."""
    if op.index is False:
        return op.key
    if op.index:
        return "\n".join(t for path in op.index for t in get_text_at_path(op.value, path)) or op.key
    return "\n".join(_leaves(op.value)) or op.key


def _leaves(value: Any, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, str(key))
    elif isinstance(value, list):
        for inner in value:
            yield from _leaves(inner, name)
    else:
        is_sentence = isinstance(value, str) and " " in value
        yield value if is_sentence else f"{name}: {value}"


def _matches(value: Any, asked: Any) -> bool:
    if not isinstance(asked, dict):
        return conditions.canonical(value) == conditions.canonical(asked)
    if not any(key.startswith("$") for key in asked):
        return isinstance(value, dict) and all(_matches(value.get(k), v) for k, v in asked.items())
    if fault := conditions.fault(operators := conditions.operators_of(asked)):
        raise InvalidInput(f"filter: {fault}")
    return conditions.holds(operators, value)


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], condition.path[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(p in ("*", label) for label, p in pairs)
