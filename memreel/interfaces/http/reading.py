"""Reading a request within limits, so that a huge or tangled one is refused at little cost."""

import json
from collections.abc import Callable, Coroutine
from typing import Any

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute

MAX_BODY_BYTES = 4 * 1024 * 1024
MAX_DEPTH = 32


class BoundedRoute(APIRoute):
    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def bounded(request: Request) -> Response:
            return await handle(BoundedRequest(request.scope, request.receive))

        return bounded


class BoundedRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            _check_size(int(self.headers.get("content-length", 0)))
            body = bytearray()
            async for chunk in self.stream():
                body += chunk
                _check_size(len(body))
            media_type, _, _ = self.headers.get("content-type", "").partition(";")
            if body and media_type.strip().lower() != "application/json":
                raise HTTPException(415, "Content-Type: must be application/json")
            self._body = bytes(body)
        return self._body

    async def json(self) -> Any:
        try:
            value = json.loads(await self.body())
        except RecursionError:
            raise _too_deep() from None
        except ValueError as error:
            raise HTTPException(400, f"body: is not JSON: {error}") from None
        _check_depth(value)
        return value


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"body: is over the limit of {MAX_BODY_BYTES:,} bytes")


def _check_depth(value: object) -> None:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        nests = [
            n.values() if isinstance(n, dict) else n for n in level if isinstance(n, dict | list)
        ]
        if not nests:
            return
        level = [inner for nest in nests for inner in nest]
    raise _too_deep()


def _too_deep() -> HTTPException:
    return HTTPException(422, f"body: is nested deeper than the limit of {MAX_DEPTH} levels")
