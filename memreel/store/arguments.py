"""Callers' arguments, checked at the door. A bad one is an `InvalidInput` that names it."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from memreel.errors import InvalidInput
from memreel.events.base import Role
from memreel.events.checks import When, checked, label_of
from memreel.events.messages import turns_from
from memreel.events.query import Query
from memreel.events.reading import Category
from memreel.events.turn import Turn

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
    category: Category | None


def user_of(user_id: str) -> str:
    return label_of(user_id, "user_id")


def query_of(text: str, filters: FilterArguments, **options: Any) -> Query:
    with checked():
        return Query.model_validate({"text": text, "filters": filters, **options})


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
