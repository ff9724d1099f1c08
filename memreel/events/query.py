"""A question put to memory, in the form in which it is logged and can be asked again."""

from pydantic import ConfigDict, Field

from memreel.events.base import Frozen, Moment, Role
from memreel.events.reading import Category
from memreel.events.turn import Label, Metadata, Text

MAX_QUERY_CHARACTERS = 20_000
MAX_HITS = 1_000
MAX_CONTEXT_TOKENS = 1_000_000
MAX_ALSO = 16
"""How many streams one call may read besides its own."""
WORTH_SHOWING = 0.2
"""The relevance below which a context leaves a hit out, unless told otherwise."""


class Filters(Frozen):
    """Every filter that is given must match."""

    model_config = ConfigDict(extra="forbid")

    session_id: Label | None = None
    role: Role | None = None
    speaker: Label | None = None
    since: Moment | None = Field(None, description="Said at or after this time.")
    until: Moment | None = Field(None, description="Said before this time.")
    metadata: Metadata = Field({}, description='For each key, a value or operators: {"gte": 3}.')
    valid_at: Moment | None = Field(None, description="True at this time, as far as is known.")
    category: Category | None = Field(None, description="Only memories that were read as this.")
    scope: Label | None = Field(None, description="Only this scope, and what was said in none.")


class Query(Frozen):
    """With `max_tokens` it asks for a context; without, for the best `limit` hits."""

    text: Text = Field(max_length=MAX_QUERY_CHARACTERS)
    limit: int = Field(10, ge=1, le=MAX_HITS)
    max_tokens: int | None = Field(None, ge=0, le=MAX_CONTEXT_TOKENS)
    deep: bool = False
    filters: Filters = Filters()
    min_relevance: float = Field(0.0, ge=0, le=1)
    profile: bool = False
