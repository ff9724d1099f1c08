"""Commands: every change other than a turn. They travel through the inbox like turns do."""

import json
import secrets
from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter, ValidationError, model_validator

from memreel.errors import InvalidInput, explain
from memreel.events.base import Frozen, Moment, Vector
from memreel.events.messages import turns_from
from memreel.events.query import MAX_ALSO, MAX_HITS, Query
from memreel.events.selection import Selection
from memreel.events.turn import Label, Text, Turn, UserId
from memreel.events.use import Shown

MAX_CORRECTION_CHARACTERS = 20_000


def new_id() -> str:
    return secrets.token_hex(10)


class _Command(Frozen):
    user_id: UserId
    id: Label = Field(default_factory=new_id)
    at: Moment | None = None
    """The time to act at; when the inbox took it, unless given."""


class Flush(_Command):
    command: Literal["flush"] = "flush"


class Sleep(_Command):
    command: Literal["sleep"] = "sleep"


class Recall(_Command):
    command: Literal["recall"] = "recall"
    query: Query
    hits: tuple[Shown, ...] = Field(max_length=MAX_HITS)
    read_seq: int
    profile: tuple[str, ...] = Field((), max_length=MAX_HITS)
    also: dict[Label, int] = Field({}, max_length=MAX_ALSO)
    scopes: tuple[Label, ...] | None = None


class Reinforce(_Command):
    """These hits were given to someone who asked in another stream, where the query is logged."""

    command: Literal["reinforce"] = "reinforce"
    hits: tuple[Shown, ...] = Field(max_length=MAX_HITS)
    read_seq: int


class Correct(_Command):
    """The sender embeds the new text, because intake waits for no model."""

    command: Literal["correct"] = "correct"
    memory_id: Label
    text: Text = Field(pattern=r"\S", max_length=MAX_CORRECTION_CHARACTERS)
    vector: Vector


class Forget(_Command):
    command: Literal["forget"] = "forget"
    memory_id: Label


class Pin(_Command):
    command: Literal["pin"] = "pin"
    memory_id: Label
    pinned: bool = True


class Restore(_Command):
    command: Literal["restore"] = "restore"
    memory_id: Label


class Rewind(_Command):
    command: Literal["rewind"] = "rewind"
    to: int = Field(ge=0)


class Erase(_Command):
    command: Literal["erase"] = "erase"
    turn_id: Label | None = None

    @model_validator(mode="before")
    @classmethod
    def _without_selectors(cls, given: object) -> object:
        if isinstance(given, dict) and given.keys() & {*Selection.model_fields, "dry_run"}:
            raise ValueError("an erase in the inbox takes no selector; use `memreel erase`")
        return given


class EraseSelected(_Command):
    """The sender has chosen the events, so the words that it chose them by enter no inbox.

    It is a command of its own, as an earlier release would take an `Erase` for the whole user.
    """

    command: Literal["erase_selected"] = "erase_selected"
    runs: tuple[tuple[int, int], ...] = Field(min_length=1)
    """The first and last seq of each run of chosen turns, corrections and queries."""


Edit = Correct | Forget | Pin | Restore
Command = Flush | Sleep | Recall | Reinforce | Edit | Rewind | Erase | EraseSelected
_COMMAND: TypeAdapter[Command] = TypeAdapter(Annotated[Command, Field(discriminator="command")])


def read_input(body: bytes | None, *, received_at: datetime) -> list[Turn | Command]:
    """What an inbox record asks for, with its time filled in, or `InvalidInput`."""
    if not body:
        raise InvalidInput("the record is empty")
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        raise InvalidInput("the record is not JSON") from None
    if not isinstance(message, dict):
        raise InvalidInput("the record is not a JSON object")
    if "command" not in message:
        known = {key: value for key, value in message.items() if value is not None}
        return [*turns_from({"at": received_at} | known)]
    try:
        command = _COMMAND.validate_json(body)
    except ValidationError as error:
        unknown = error.errors()[0]["type"] == "union_tag_invalid"  # its message quotes the tag
        raise InvalidInput("command: is not known" if unknown else explain(error)) from None
    return [command if command.at else command.model_copy(update={"at": received_at})]
