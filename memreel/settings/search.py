"""Settings of search and context."""

from pydantic import Field

from memreel.settings.section import Presets, Section


class Search(Section):
    tokenizers: tuple[str, ...] = ("openai-community/gpt2", "Xenova/all-MiniLM-L6-v2")
    """`max_tokens` holds by each of these: hub repositories, or folders with a `tokenizer.json`."""

    reranker: str | None = None
    """A cross-encoder to rescore the best hits, such as `cross-encoder/ms-marco-MiniLM-L6-v2`."""

    reranked_hits: int = Field(50, ge=1)
    """How many hits the reranker reads. Its time grows with this."""


PRESETS: Presets = {}
