"""`Memory("http://…")`: each verb is sent to the route of its name.

Arguments and results follow from the verb's own signature, so a new verb needs only a route.
"""

import inspect
import time
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, wraps
from itertools import chain
from typing import Any, NoReturn, TypeVar

from memreel.errors import InvalidInput, MemreelError
from memreel.events.turn import Turn
from memreel.settings import Settings
from memreel.store.arguments import others_of, turns_of, whole_turns
from memreel.store.remote import answers
from memreel.store.remote.connection import Connection, encoded
from memreel.store.results import Stored

M = TypeVar("M")
Verb = Callable[..., Any]
Fields = dict[str, Any]

PAGE = 1_000
BODY_BYTES = 3_000_000
FOLLOW_POLL_S = 0.25

_PAGED = {"users", "memories", "diff", "events", "replay"}
_READING = {"get", "why", "recalls", "export", "seq_at", "fingerprint", "stats", "status"} | _PAGED
"""These are GET routes, and all others POST."""
_IN_A_CHAT = {"add", "search", "context", "profile"}
"""A person waits for these, so they time out. A sleep may take any time."""
_ON_THE_SERVER = {"work", "rebuild", "reprocess", "within"}


def served(kind: type[M], base: type) -> type[M]:
    """`kind`, which is `base` or a subclass of it, with a server beneath its verbs."""
    remote = _remote(base)
    return remote if kind is base else type(kind.__name__, (kind, remote), {})


@cache
def _remote(base: type) -> type:
    public = inspect.getmembers(base, inspect.isfunction)
    verbs = {name: _sent(verb) for name, verb in public if not name.startswith("_")}
    return type(f"Remote{base.__name__}", (base,), verbs | {"__init__": _open, "close": _close})


def _open(
    self: Any,
    location: str,
    settings: Settings | None = None,
    *,
    token: str | None = None,
    timeout_s: float = 30,
    **others: Any,
) -> None:
    """It connects at the first call, so a program can start before its server does."""
    if settings or any(value is not None for value in others.values()):
        raise InvalidInput("a server has its own settings and models; pass only token or timeout_s")
    self.settings = Settings.load()
    self._client = _Client(Connection(location, token), timeout_s)


def _close(self: Any) -> None:
    self._client.connection.close()


def _sent(verb: Verb) -> Verb:
    signature = inspect.signature(verb)

    @wraps(verb)
    def send(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        fields: Fields = {}
        for name, value in list(signature.bind(self, *args, **kwargs).arguments.items())[1:]:
            parameter = signature.parameters[name]
            if parameter.kind is parameter.VAR_KEYWORD:
                fields |= value
            elif name == "also":
                fields[name] = others_of(value)
            elif value is not None or parameter.default is not None:
                fields[name] = value
        return self._client.call(verb, fields)

    return send


class _Client:
    def __init__(self, connection: Connection, timeout_s: float) -> None:
        self.connection, self._timeout_s = connection, timeout_s

    def call(self, verb: Verb, fields: Fields) -> Any:
        try:
            return self._call(verb, fields)
        except MemreelError:
            raise
        except (ValueError, LookupError, AttributeError, StopIteration):
            raise self.connection.stranger(f"`{verb.__name__}` in another shape") from None

    def _call(self, verb: Verb, fields: Fields) -> Any:
        match name := verb.__name__:
            case "add":
                answer = self._ask(name, _as_turns(fields))
            case "add_turns":
                return self._add_turns(whole_turns(fields["turns"]))
            case "events":
                return map(answers.event_of, self._log(name, fields))
            case "replay":
                return map(answers.replayed_of, self._log(name, fields))
            case "lag":
                return self._ask("status", {})["lag"]
            case "memories":
                answer = self._memories(fields)
            case "users" | "diff":
                answer = self._whole(name, fields, self._page(name, fields))
            case _:
                answer = _refuse(name) if name in _ON_THE_SERVER else self._ask(name, fields)
        return answers.result_of(verb, answer)

    def _ask(self, name: str, fields: Fields) -> Any:
        method = "GET" if name in _READING else "POST"
        timeout_s = self._timeout_s if name in _IN_A_CHAT else None
        return self.connection.ask(method, name, fields, timeout_s)

    def _page(self, name: str, fields: Fields, cursor: int = 0) -> Any:
        return self._ask(name, fields | {"limit": PAGE, "cursor": cursor})

    def _items(self, name: str, fields: Fields, page: Any) -> Iterator[Any]:
        yield from page["items"]
        while cursor := page["next_cursor"]:
            page = self._page(name, fields, cursor)
            yield from page["items"]

    def _whole(self, name: str, fields: Fields, first: Any) -> Fields:
        """A diff's later pages are held to the seqs of its first."""
        span = {key: first[key] for key in ("before", "after") if key in first}
        items = list(self._items(name, fields | span, first))
        return span | {"changes": items} if span else {"items": items}

    def _memories(self, fields: Fields) -> Fields:
        fields = fields | {"status": fields.get("status", "active") or "all"}
        first = self._page("memories", fields)
        if first["next_cursor"] and "as_of" not in fields:  # or a new memory would shift the pages
            fields["as_of"] = self._ask("seq_at", {"user_id": fields["user_id"]})["seq"]
            first = self._page("memories", fields)
        return self._whole("memories", fields, first)

    def _log(self, name: str, fields: Fields) -> Iterator[Any]:
        """Not a generator itself, so that a bad argument raises at the call."""
        follows = fields.pop("follow", False) and "stop" not in fields
        items = self._items(name, fields, self._page(name, fields))
        return self._followed(fields, items) if follows else items

    def _followed(self, fields: Fields, items: Iterator[Any]) -> Iterator[Any]:
        while True:
            for item in items:
                fields = fields | {"start": item["seq"] + 1}
                yield item
            time.sleep(FOLLOW_POLL_S)
            items = self._log("events", fields)

    def _add_turns(self, turns: list[Turn]) -> Stored[Any]:
        parts = [self._ask("add_turns", {"turns": batch}) for batch in _batches(turns)]
        redacted = sum((Counter(part.get("redacted")) for part in parts), Counter[str]())
        return Stored(chain.from_iterable(part["results"] for part in parts), redacted)


def _as_turns(fields: Fields) -> Fields:
    """Read here, so that an SDK's objects can be sent, and an image in them is not."""
    shared: Fields = dict.fromkeys(("session_id", "at", "metadata", "scope")) | fields
    turns = turns_of(shared.pop("messages"), shared)
    return {"user_id": fields["user_id"], "scope": shared["scope"], "messages": turns}


def _batches(turns: list[Turn]) -> Iterator[list[Turn]]:
    batch: list[Turn] = []
    size = 0
    for turn in turns:
        own = len(encoded(turn))
        if batch and (size + own > BODY_BYTES or len(batch) == PAGE):
            yield batch
            batch, size = [], 0
        batch.append(turn)
        size += own
    if batch:
        yield batch


def _refuse(name: str) -> NoReturn:
    raise InvalidInput(f"`{name}` cannot be done through a server; run it on the store itself")
