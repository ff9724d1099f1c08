"""Chat messages, in the shapes that the OpenAI and Anthropic APIs give them, as turns."""

import json
from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from memreel.errors import InvalidInput, explain
from memreel.events.turn import Turn

ROLE_SYNONYMS = {"human": "user", "ai": "assistant", "developer": "system", "function": "tool"}
_PRIVATE_PARTS = {"thinking", "redacted_thinking", "reasoning"}
_RESULT_PARTS = {"tool_result", "function_call_output"}


def turns_from(message: Mapping[str, Any]) -> list[Turn]:
    """The turn in a message, or `InvalidInput` naming the field at fault.

    Anthropic sends tool results in the user's role. They become a `tool` turn, so a message that
    holds both results and words gives two turns, the first with `:tool` after its id.
    """
    fields = {key: value for key in Turn.model_fields if (value := message.get(key)) is not None}
    if isinstance(role := fields.get("role"), str):
        role = role.strip().lower()
        fields["role"] = ROLE_SYNONYMS.get(role, role)
    said, results = _texts(message)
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


def _texts(message: Mapping[str, Any]) -> tuple[str, str]:
    """What the speaker said or called, and what tools answered."""
    content = message.get("content")
    calls = message.get("tool_calls") or message.get("function_call")
    if content is None and not calls:
        raise InvalidInput("content: is missing")
    if not isinstance(content, str | list | Mapping | None):
        raise InvalidInput("content: must be text or a list of parts")
    said: list[str] = []
    results: list[str] = []
    for part in _listed(content):
        if _kind(part) in _RESULT_PARTS:
            results += map(_part_text, _listed(part.get("content", part.get("output"))))
        else:
            said.append(_part_text(part))
    said += map(_call_text, _listed(calls))
    return "\n".join(filter(None, said)), "\n".join(filter(None, results))


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _kind(part: Any) -> str | None:
    kind = part.get("type") if isinstance(part, Mapping) else None
    return kind if isinstance(kind, str) else None


def _part_text(part: Any) -> str:
    match part:
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            return "" if _kind(part) in _PRIVATE_PARTS else text
        case {"type": "tool_use" | "tool_call" | "function_call"}:
            return _call_text(part)
        case {"type": str(kind)}:
            attachment = kind.removeprefix("input_").removesuffix("_url")
            return "" if kind in _PRIVATE_PARTS else f"[{attachment}]"
    raise InvalidInput("content: each part must be text or an object with a type")


def _call_text(call: Any) -> str:
    match call:
        case {"function": {"name": name} as function} | ({"name": name} as function):
            given = next((function[k] for k in ("arguments", "input", "args") if k in function), "")
            arguments = (
                given
                if isinstance(given, str)
                else json.dumps(given, ensure_ascii=False, sort_keys=True, default=str)
            )
            return f"[tool call] {name}({arguments})"
    return "[tool call]"
