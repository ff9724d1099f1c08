"""What each route takes. The fields are named as the library's arguments are."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, PlainValidator, WithJsonSchema

from memreel.audit.receipts import Erasure
from memreel.audit.sql import MAX_SQL_CHARACTERS
from memreel.events.base import Moment, Status
from memreel.events.checks import point_of
from memreel.events.commands import MAX_CORRECTION_CHARACTERS
from memreel.events.query import (
    MAX_ALSO,
    MAX_CONTEXT_TOKENS,
    MAX_HITS,
    MAX_QUERY_CHARACTERS,
    WORTH_SHOWING,
    Filters,
)
from memreel.events.reading import Category
from memreel.events.selection import Selection
from memreel.events.turn import Label, Metadata, Text, Turn, UserId

MAX_MESSAGES = 10_000
MAX_PAGE = 1_000


def _point(value: object) -> int | datetime:
    if isinstance(value, bool) or not isinstance(value, int | str):
        raise ValueError("must be a seq or an ISO 8601 time")
    return point_of(value)


def _few_enough(messages: object) -> object:
    if isinstance(messages, list) and len(messages) > MAX_MESSAGES:
        raise ValueError(f"holds more than the limit of {MAX_MESSAGES:,} messages")
    return messages


Point = Annotated[
    Any,
    PlainValidator(_point, json_schema_input_type=int | datetime),
    Field(description="A seq, or the time by which events had been recorded."),
]

Also = Annotated[
    list[Label], Field(max_length=MAX_ALSO, description="Other streams to read, such as a team's.")
]

_MESSAGE = {
    "description": "A chat message as OpenAI or Anthropic spell it, or the user's words alone.",
    "type": ["string", "object"],
    "properties": {
        "role": {"type": "string", "examples": ["user", "assistant", "system", "tool"]},
        "content": {"type": ["string", "array", "null"]},
        "name": {"type": "string"},
        "id": {"type": "string", "description": "Makes sending it again harmless."},
        "at": {"type": "string", "format": "date-time"},
    },
}
# The library reads messages, and words its refusals better than a union of models would.
Messages = Annotated[
    Any,
    AfterValidator(_few_enough),
    WithJsonSchema({"anyOf": [_MESSAGE, {"type": "array", "items": _MESSAGE}]}),
]


class Fields(BaseModel):
    # Ignoring a misspelt `turn_id` would erase a whole user.
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class OneUser(Fields):
    user_id: Label


class OneOrAll(Fields):
    user_id: Label | None = Field(None, description="By default, all whom the token can reach.")


class Paged(Fields):
    limit: int = Field(100, ge=1, le=MAX_PAGE)
    cursor: int = Field(0, ge=0, lt=2**53, description="The `next_cursor` of the page before.")


class Add(Fields):
    user_id: UserId
    messages: Messages
    session_id: Label | None = None
    at: datetime | None = None
    metadata: Metadata = {}
    scope: Label | None = None


class AddTurns(Fields):
    turns: list[Turn] = Field(max_length=MAX_MESSAGES)


class Sleep(OneOrAll):
    now: Moment | None = None


class _Filtered(Filters):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a body that is not built yet

    user_id: Label
    as_of: Point | None = None
    also: Also = []


class Profile(_Filtered):
    max_tokens: int = Field(300, ge=0, le=MAX_CONTEXT_TOKENS)


class _Question(_Filtered):
    query: Text = Field(max_length=MAX_QUERY_CHARACTERS)
    now: Moment | None = None
    deep: bool = Field(False, description="Also look at faded memories and verbatim turns.")
    reinforce: bool = Field(True, description="Log the recall, if the token may write.")


class Search(_Question):
    limit: int = Field(10, ge=1, le=MAX_HITS)
    min_relevance: float = Field(0.0, ge=0, le=1)


class Context(_Question):
    max_tokens: int = Field(1000, ge=0, le=MAX_CONTEXT_TOKENS)
    min_relevance: float = Field(WORTH_SHOWING, ge=0, le=1)
    profile: bool = True


class AsOf(OneUser):
    as_of: Point | None = None


class Get(AsOf):
    scope: Label | None = None
    also: Also = []
    id: Label = Field(description="A memory's id, or a turn's.")


class Export(OneUser):
    format: Literal["json", "html"] = "json"


class Memories(AsOf, Paged):
    scope: Label | None = None
    category: Category | None = None
    status: Literal[Status, "all"] = "active"
    valid_at: Moment | None = None
    now: Moment | None = None


class Edit(OneUser):
    memory_id: Label


class Correct(Edit):
    text: Text = Field(pattern=r"\S", max_length=MAX_CORRECTION_CHARACTERS)


class Pin(Edit):
    pinned: bool = True


class Rewind(OneUser):
    to: Point
    dry_run: bool = False


class Erase(Selection):
    """With no `turn_id` and no selector, all of the user's data goes."""

    model_config = ConfigDict(defer_build=False)

    user_id: Label
    turn_id: Label | None = None
    dry_run: bool = False


class Replay(OneUser, Paged):
    start: Point = 1
    stop: Point | None = None


class Events(Replay):
    types: list[Label] = []


class Diff(OneUser, Paged):
    before: Point
    after: Point | None = None
    notable: bool = Field(False, description="Only memories, and not for a moved curve or layer.")


class Why(AsOf):
    also: Also = []
    memory_id: Label = Field(description="A memory's id, or a turn's.")


class Recalls(OneUser):
    limit: int = Field(20, ge=1, le=MAX_HITS)
    since: Moment | None = None
    until: Moment | None = None
    compare: bool = True


class Sql(OneOrAll):
    query: Text = Field(max_length=MAX_SQL_CHARACTERS)


class Verify(OneOrAll):
    heads: dict[Label, Label] = Field({}, description="Those of an earlier verdict.")
    receipts: list[Erasure] = Field([], max_length=MAX_PAGE, description="What `erase` returned.")
