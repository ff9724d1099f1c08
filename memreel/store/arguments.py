"""Callers' arguments, checked at the door. A bad one is an `InvalidInput` that names it."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from typing import Any, TypedDict

from pydantic import TypeAdapter, ValidationError

from memreel.errors import InvalidInput, explain
from memreel.events.base import Moment, Role
from memreel.events.messages import turns_from
from memreel.events.query import Query
from memreel.events.turn import Label, Turn

When = datetime | str
"""A time, or its ISO 8601 spelling. Without a zone it is UTC."""
Point = int | When
"""A place in a user's history: a seq, or the time by which events were recorded."""
Messages = str | Mapping[str, Any] | Iterable[str | Mapping[str, Any]]


class FilterArguments(TypedDict, total=False):
    """See `events.query.Filters`."""

    session_id: str | None
    role: Role | None
    speaker: str | None
    since: When | None
    until: When | None
    metadata: Mapping[str, Any] | None
    valid_at: When | None


_MOMENT: TypeAdapter[datetime] = TypeAdapter(Moment)
_LABEL: TypeAdapter[str] = TypeAdapter(Label)


@contextmanager
def checked(argument: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InvalidInput(
            f"{argument}: {explain(error)}" if argument else explain(error)
        ) from None


def label_of(label: str, argument: str) -> str:
    with checked(argument):
        return _LABEL.validate_python(label)


def user_of(user_id: str) -> str:
    return label_of(user_id, "user_id")


def query_of(text: str, filters: FilterArguments, **options: Any) -> Query:
    with checked():
        return Query.model_validate({"text": text, "filters": filters, **options})


def moment_of(when: When, argument: str) -> datetime:
    with checked(argument):
        return _MOMENT.validate_python(when)


def point_of(point: Point) -> int | datetime:
    if isinstance(point, int):
        return point
    if isinstance(point, str) and re.fullmatch(r"-?[0-9]{1,18}", point):
        return int(point)
    return moment_of(point, "a point in history is a seq or an ISO 8601 time")


def turns_of(messages: Messages, shared: dict[str, Any]) -> list[Turn]:
    """`shared` fills in what a message leaves out; metadata is merged, the message's on top."""
    if isinstance(messages, str | Mapping) or not isinstance(messages, Iterable):
        return _turns(messages, shared)
    turns = []
    for number, message in enumerate(messages, 1):
        try:
            turns += _turns(message, shared)
        except InvalidInput as error:
            raise InvalidInput(f"message {number}: {error}") from None
    return turns


def _turns(message: object, shared: dict[str, Any]) -> list[Turn]:
    if isinstance(message, str):
        message = {"content": message}
    if not isinstance(message, Mapping):
        raise InvalidInput(f"a message is a str or a dict, not {type(message).__name__}")
    own = {key: value for key, value in message.items() if value is not None}
    if str(own.get("user_id", shared["user_id"])) != str(shared["user_id"]):
        raise InvalidInput("user_id: the message names another user than the call does")
    if isinstance(own.get("metadata"), dict) and isinstance(shared["metadata"], dict):
        own["metadata"] = shared["metadata"] | own["metadata"]
    return turns_from(shared | own)
