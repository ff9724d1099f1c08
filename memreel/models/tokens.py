"""Counting tokens as a language model will."""

from memreel.models import hub
from memreel.settings import Settings
from memreel.text.tokens import count_tokens

_load = hub.shared(hub.tokenizer)


class Tokenizers:
    def __init__(self, settings: Settings) -> None:
        self._names = settings.search.tokenizers

    def count(self, text: str) -> int:
        """The highest count of any of the tokenizers, and no less than the words and marks."""
        encodings = (_load(name).encode(text, add_special_tokens=False) for name in self._names)
        return max(count_tokens(text), max(map(len, encodings), default=0))
