"""Chat messages, in the shapes that model APIs and agent frameworks give them, as turns.

a request, a response or an item ─ shapes ─► messages ─ speakers, parts ─► turns
"""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from memreel.errors import InvalidInput, explain
from memreel.events.messages.parts import texts_of
from memreel.events.messages.shapes import is_one, messages_in
from memreel.events.messages.speakers import speaker_of
from memreel.events.turn import Turn

__all__ = ["is_one", "messages_in", "turns_from"]

_FIELDS = tuple(Turn.model_fields)


def turns_from(message: Mapping[str, Any]) -> list[Turn]:
    """The turn in a message, or `InvalidInput` naming the field at fault.

    Anthropic sends tool results in the user's role. They become a `tool` turn, so a message that
    holds both results and words gives two turns, the first with `:tool` after its id.
    """
    fields = {key: value for key in _FIELDS if (value := message.get(key)) is not None}
    fields |= speaker_of(message)
    said, results = texts_of(message)
    try:
        if not results:
            return [Turn(**fields | {"content": said})]
        tool = fields | {"role": "tool", "name": None, "content": results}
        if not said:
            return [Turn(**tool)]
        spoken = Turn(**fields | {"content": said})
        return [Turn(**tool | {"id": spoken.id and f"{spoken.id}:tool"}), spoken]
    except ValidationError as error:
        raise InvalidInput(explain(error)) from None
