"""Taking secrets out of turns, queries and corrections: at the door, and again at intake."""

from collections import Counter
from typing import Any, TypeVar

from pydantic import JsonValue

from memreel.events.checks import checked
from memreel.events.commands import Command, Correct, Recall
from memreel.events.query import MAX_QUERY_CHARACTERS, Query
from memreel.events.turn import Turn
from memreel.settings.privacy import Privacy
from memreel.text.secrets import redact

T = TypeVar("T", bound=Turn | Command | Query)


class Redactor:
    def __init__(self, settings: Privacy) -> None:
        self._is_on = settings.redact
        self.found: Counter[str] = Counter()
        """How many secrets of each kind it has replaced."""

    def clean(self, item: T) -> T:
        """A marker may be longer than its secret, so what has changed is checked again."""
        before = self.found.total()
        changes = self._changes(item) if self._is_on else {}
        if self.found.total() == before:
            return item
        with checked("with its secrets redacted"):
            return item.model_validate(vars(item) | changes)  # type: ignore[return-value]

    def _changes(self, item: Turn | Command | Query) -> dict[str, Any]:
        match item:
            case Turn():
                return {"content": self._text(item.content), "metadata": self._json(item.metadata)}
            case Query():
                filters = vars(item.filters) | {"metadata": self._json(item.filters.metadata)}
                return {"text": self._text(item.text)[:MAX_QUERY_CHARACTERS], "filters": filters}
            case Recall():
                return {"query": self.clean(item.query)}
            case Correct():
                return {"text": self._text(item.text)}
        return {}

    def _text(self, text: str, name: str = "") -> str:
        text, kinds = redact(text, name)
        if kinds:
            self.found.update(kinds)
        return text

    def _json(self, value: JsonValue, name: str = "") -> JsonValue:
        match value:
            case dict():
                return {self._text(key): self._json(inner, key) for key, inner in value.items()}
            case list():
                return [self._json(inner, name) for inner in value]
            case str():
                return self._text(value, name)
            case int() if "card" in name.lower():
                text = self._text(str(value))
                return value if text == str(value) else text
        return value
