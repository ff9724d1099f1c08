"""Callers' arguments, checked at the door. A bad one is an `InvalidInput` that names it."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import Any, TypedDict

from pydantic import BaseModel

from memreel.errors import InvalidInput
from memreel.events.base import Role
from memreel.events.checks import When, checked, label_of
from memreel.events.messages import is_one, messages_in, turns_from
from memreel.events.query import MAX_ALSO, Query
from memreel.events.reading import Category
from memreel.events.turn import Turn

Messages = str | Mapping[str, Any] | BaseModel | Iterable[Any]
Also = Iterable[str] | None
"""Other streams to read, such as a team's."""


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
    scope: str | None


class Selectors(TypedDict, total=False):
    """See `events.selection.Selection`."""

    mentioning: str
    speaker: str
    session_id: str
    scope: str
    until: When


def user_of(user_id: str) -> str:
    return label_of(user_id, "user_id")


def others_of(also: Also) -> list[str]:
    given = [also] if isinstance(also, str) else also or ()
    if not isinstance(given, Iterable):
        raise InvalidInput("also: must be a list of user ids")
    if len(others := list(islice(given, MAX_ALSO + 1))) > MAX_ALSO:
        raise InvalidInput(f"also: is over the limit of {MAX_ALSO} streams")
    return [label_of(other, "also") for other in others]


def query_of(text: str, filters: FilterArguments, **options: Any) -> Query:
    with checked():
        return Query.model_validate({"text": text, "filters": filters, **options})


def whole_turns(turns: Iterable[Turn]) -> list[Turn]:
    if isinstance(turns, Iterable):
        given = list(turns)
        if all(isinstance(turn, Turn) for turn in given):
            return given
    raise InvalidInput("turns: must be a list of Turn; `add` takes text and dicts")


def turns_of(messages: Messages, shared: dict[str, Any]) -> list[Turn]:
    """`shared` fills in what a message leaves out; metadata is merged, the message's on top."""
    if isinstance(messages, str):  # the usual `add`, which has no shape to work out
        given = {name: value for name, value in shared.items() if value is not None}
        with checked():
            return [Turn(**given, content=messages)]
    if is_one(messages):
        return _turns_in(messages, shared)
    turns = []
    for number, message in enumerate(messages, 1):
        try:
            turns += _turns_in(message, shared)
        except InvalidInput as error:
            raise InvalidInput(f"message {number}: {error}") from None
    return turns


def _turns_in(given: object, shared: dict[str, Any]) -> list[Turn]:
    return [turn for message in messages_in(given) for turn in _turns(message, shared)]


def _turns(message: Mapping[str, Any], shared: dict[str, Any]) -> list[Turn]:
    own = {key: value for key, value in message.items() if value is not None}
    if str(own.get("user_id", shared["user_id"])) != str(shared["user_id"]):
        raise InvalidInput("user_id: the message names another user than the call does")
    if shared.get("scope") is not None and own.get("scope", shared["scope"]) != shared["scope"]:
        raise InvalidInput("scope: the message names another scope than the call does")
    if isinstance(own.get("metadata"), dict) and isinstance(shared["metadata"], dict):
        own["metadata"] = shared["metadata"] | own["metadata"]
    return turns_from(shared | own)
