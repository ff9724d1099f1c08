"""Settings of the optional LLM."""

from typing import Literal

from pydantic import Field, HttpUrl, JsonValue

from memreel.settings.endpoint import ApiKey
from memreel.settings.section import Section


class Llm(Section):
    model: str | None = None
    """The model's name at the endpoint. Without one, no LLM is called."""
    base_url: HttpUrl | None = None
    """An OpenAI-compatible endpoint, such as `http://localhost:11434/v1`. By default OpenAI's."""
    api_key: ApiKey = None
    """Without a `base_url` it defaults to `$OPENAI_API_KEY`. It is never logged."""
    timeout_s: float = Field(120, gt=0)
    """How long the endpoint may stay silent during a call."""
    max_wait_s: float = Field(60, ge=0)
    """The longest `Retry-After` to sit out. During a longer one, calls fail without being sent."""
    rate_limit_wait_s: float = Field(300, ge=0)
    """How long to keep trying, with growing pauses, while the endpoint answers HTTP 429."""
    max_reply_tokens: int = Field(4096, ge=1)
    """The longest reply. A reasoning model spends its thinking from it too."""
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    """How the endpoint is asked for JSON. Replies are validated in every case."""
    extra_body: dict[str, JsonValue] = {}
    """More fields for every request, such as `temperature` or `reasoning_effort`."""
    max_turn_tokens: int = Field(1500, ge=1)
    """A longer turn is not sent to be summarised; its sentences are chosen as without an LLM."""
    min_grounding: float = Field(0.7, ge=0, le=1)
    """The share of an LLM's content words that must stand in the text it was written from."""
