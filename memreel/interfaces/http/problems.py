"""How a failure becomes a response: a status, and one sentence under `detail`."""

import json

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import Field
from starlette.exceptions import HTTPException

from memreel import errors
from memreel.diagnostics import logger, whereabouts
from memreel.events.base import Frozen

MOST_FAULTS = 10
MOST_CHARACTERS = 2_000

_STATUSES: dict[type[errors.MemreelError], int] = {
    errors.InvalidInput: 422,
    errors.Forbidden: 403,
    errors.NotFound: 404,
    errors.CommandFailed: 409,
    errors.WorkerTimeout: 504,
}
"""Any other is the store's or a model's fault: 503."""


class Problem(Frozen):
    """Why a request failed."""

    detail: str = Field(description="The field at fault, if there is one, and the cause.")


def problem(error: HTTPException) -> Response:
    # The standard encoder escapes a lone surrogate, which the name of a bad field may hold.
    body = json.dumps({"detail": error.detail[:MOST_CHARACTERS]})
    return Response(body, error.status_code, error.headers, "application/json")


def answer_failures(app: FastAPI) -> None:
    @app.exception_handler(HTTPException)
    async def refused(_: Request, error: HTTPException) -> Response:
        return problem(error)

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Request, error: RequestValidationError) -> Response:
        faults = (
            ".".join(map(str, fault["loc"][1:] or fault["loc"]))
            + ": "
            + fault["msg"].removeprefix("Value error, ")
            for fault in error.errors()[:MOST_FAULTS]
        )
        return problem(HTTPException(422, "; ".join(faults)))

    @app.exception_handler(errors.MemreelError)
    async def failed(request: Request, error: errors.MemreelError) -> Response:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
        if status >= 500:
            logger.error("a request failed", error=type(error).__name__, where=whereabouts(error))
        detail = str(error)
        if status >= 500 and request.state.caller.streams:  # it may name the store's other users
            detail = f"the store cannot do this now ({type(error).__name__})"
        return problem(HTTPException(status, detail, {"Memreel-Error": type(error).__name__}))
