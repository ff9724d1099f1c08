"""Settings of sensory memory: embedding, compression and topic segmentation."""

from typing import Literal, Self

from pydantic import Field, HttpUrl, JsonValue, model_validator

from memreel.settings.endpoint import ApiKey
from memreel.settings.section import Presets, Section

Precision = Literal["auto", "float32"]


class Embedding(Section):
    model: str = Field("sentence-transformers/all-MiniLM-L6-v2", min_length=1)
    """Any sentence-transformers model, by its name on the hub or its folder, or a hosted one."""
    query_prefix: str = ""
    """Put before a query, for a model that was trained so: "query: " for E5."""
    text_prefix: str = ""
    """Put before a turn or a memory: "passage: " for E5."""
    # `exclude` keeps a setting out of the log.
    pooling: Literal["auto", "mean", "cls", "max", "lasttoken"] = Field("auto", exclude=True)
    """For an ONNX folder. `auto` is as its `1_Pooling/config.json` says, or else the mean."""
    base_url: HttpUrl | None = Field(None, exclude=True)
    """An OpenAI-compatible endpoint that serves `model`, such as `https://api.openai.com/v1`."""
    api_key: ApiKey = Field(None, exclude=True)
    """The endpoint's. At OpenAI's own address it defaults to `$OPENAI_API_KEY`."""
    batch_texts: int = Field(64, ge=1, le=2048, exclude=True)
    """The most texts in one request to the endpoint."""
    max_characters: int = Field(2000, ge=1, exclude=True)
    """How much of a text is sent. Lower it if the endpoint refuses long ones."""
    extra_body: dict[str, JsonValue] = Field({}, exclude=True)
    """More fields for every request, such as `dimensions`."""
    timeout_s: float = Field(30, gt=0, exclude=True)
    """How long the endpoint may stay silent during a call."""
    max_wait_s: float = Field(10, ge=0, exclude=True)
    """The longest pause after a rate limit. A search sits it out too."""
    rate_limit_wait_s: float = Field(300, ge=0, exclude=True)
    """How long forming waits for a rate limit to end, before the step fails."""

    @property
    def is_hosted(self) -> bool:
        return self.base_url is not None

    @model_validator(mode="after")
    def _hosted_as_meant(self) -> Self:
        if self.api_key and not self.is_hosted:
            raise ValueError("api_key needs base_url; OpenAI's is https://api.openai.com/v1")
        return self


class Compression(Section):
    enabled: bool = True
    """Off, turns reach the segmenter and the LLM as they were said."""
    compressor: Literal["auto", "student", "memreel", "llmlingua"] = "auto"
    """The model by `memreel`'s pass or the `llmlingua` package, or its small `student`. `auto`
    takes the model where its result is used, or `model` or `precision` is set."""
    model: str = Field(
        "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank", min_length=1
    )
    """An LLMLingua-2 model, by its name on the hub or its folder. It also gives attention."""
    precision: Precision = "auto"
    """`auto` is int8 on a CPU and bfloat16 on a GPU."""
    rate: float = Field(0.6, gt=0, le=1)
    """The share of tokens that the model keeps."""
    protect: bool = True
    """Also keep negations, numbers, names, URLs and code, whatever the model says of them."""
    max_tokens: int = Field(384, ge=1, le=8192)
    """How much of a user's turn the model reads. The rest is kept whole."""
    max_assistant_tokens: int = Field(48, ge=1, le=8192)
    """The same for the turns of assistants, tools and the system."""
    batch_turns: int = Field(16, ge=1, le=256)
    """Turns are compressed and embedded once this many wait, or at a flush."""


class Segmentation(Section):
    enabled: bool = True
    """Off, a segment ends only with its session, a full buffer or a flush."""
    attention: bool = True
    """Use the attention that turns pay to earlier ones."""
    similarity: bool = True
    """Use the similarity of the turns' embeddings."""
    rule: Literal["cohesion", "lightmem"] = "cohesion"
    """Cut where the parts hold together best, or by the paper's intersection of both signals."""
    buffer_tokens: int = Field(512, ge=16, le=2048)
    """The size of the sensory buffer, in compressed tokens."""
    cut_cost: float = Field(0.85, ge=0)
    """For `cohesion`: what a cut must gain. Higher gives longer segments."""
    threshold: float = Field(0.2, ge=-1, le=1)
    """For `lightmem`: neighbours that are less similar than this may be cut apart."""
    pause_hours: float = Field(6, gt=0)
    """A longer silence ends a segment, as the end of a session does."""


PRESETS: Presets = {
    "paper": {"compression": {"protect": False}, "segmentation": {"rule": "lightmem"}},
    "multilingual": {
        "embedding": {"model": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
    },
}
