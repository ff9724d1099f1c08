"""Requests to `memreel serve`, whose failures come back as the library's own errors."""

import json
import os
from collections.abc import Iterable, Mapping
from datetime import date
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic import BaseModel

from memreel import errors
from memreel.errors import Forbidden, InvalidInput, MemreelError, StorageError
from memreel.forking import PerProcess

CONNECT_TIMEOUT_S = 5
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_ERRORS = {
    name: kind
    for name, kind in vars(errors).items()
    if isinstance(kind, type) and issubclass(kind, MemreelError)
}
_BY_STATUS: dict[int, type[MemreelError]] = {
    401: Forbidden,
    403: Forbidden,
    **dict.fromkeys((400, 413, 422), InvalidInput),
}
"""For what is refused before a verb runs. Any other such failure is a `StorageError`."""


class Connection:
    def __init__(self, url: str, token: str | None) -> None:
        token = (os.environ.get("MEMREEL_TOKEN", "") if token is None else token).strip()
        if not (token.isascii() and token.isprintable()):
            raise InvalidInput("token: must be one line of ASCII")
        self._url, self._closed = _checked(url), False
        self._clients = PerProcess(
            lambda: httpx2.Client(
                base_url=f"{self._url}/v1/",
                headers={"Authorization": f"Bearer {token}"} if token else None,
                trust_env=urlsplit(url).hostname not in _LOOPBACK,  # no proxy is meant for these
            )
        )

    def ask(
        self, method: str, verb: str, fields: Mapping[str, Any], timeout_s: float | None
    ) -> Any:
        if self._closed:
            raise StorageError(f"cannot use {self._url}: the store is closed")
        body = encoded(fields)
        carried: dict[str, Any] = {"content": body, "headers": {"Content-Type": "application/json"}}
        if method == "GET":
            carried = {"params": {k: v for k, v in json.loads(body).items() if v is not None}}
        timeout = httpx2.Timeout(timeout_s, connect=min(CONNECT_TIMEOUT_S, timeout_s or 60))
        try:
            response = self._clients.get().request(method, verb, timeout=timeout, **carried)
        except (UnicodeError, httpx2.InvalidURL):
            raise InvalidInput("an argument is too long, or is not valid Unicode") from None
        except (httpx2.ConnectError, httpx2.ConnectTimeout) as error:
            remedy = "check that `memreel serve` is running there"
            raise StorageError(f"cannot reach {self._url} ({error}); {remedy}") from None
        except httpx2.HTTPError as error:
            raise StorageError(
                f"no answer from {self._url} ({type(error).__name__}); `{verb}` may still be done"
            ) from None
        return self._answer(response)

    def close(self) -> None:
        self._closed = True
        if client := self._clients.if_made():
            client.close()

    def stranger(self, what: str) -> StorageError:
        return StorageError(f"{self._url} answered {what}; check that it is this release's server")

    def _answer(self, response: httpx2.Response) -> Any:
        try:
            answer = response.json()
            if response.status_code == 200:
                return answer
            detail = str(answer["detail"])
        except (ValueError, LookupError, TypeError):
            raise self.stranger(f"HTTP {response.status_code} without memreel's JSON") from None
        named = _ERRORS.get(response.headers.get("Memreel-Error", ""))
        if kind := named or _BY_STATUS.get(response.status_code):
            raise kind(detail.removeprefix("messages: "))
        raise StorageError(f"{self._url} answered HTTP {response.status_code}: {detail}")


def encoded(value: object) -> str:
    try:
        return json.dumps(value, default=_plainer)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInput(f"an argument cannot be sent as JSON: {error}") from None


def _plainer(value: object) -> object:
    match value:
        case BaseModel():
            return value.model_dump(mode="json")
        case date():
            return value.isoformat()
        case Mapping():
            return dict(value)
        case Iterable() if not isinstance(value, bytes):
            return list(value)
    raise TypeError(f"it holds a {type(value).__name__}")


def _checked(url: str) -> str:
    """A bad URL is not quoted: it may hold a password."""
    try:
        parts = httpx2.URL(url)
        if parts.host and not (parts.userinfo or parts.query or parts.fragment):
            return url.rstrip("/").removesuffix("/v1")
    except httpx2.InvalidURL:
        pass
    raise InvalidInput("a server is http://host:port or https://host/path; pass its token apart")
