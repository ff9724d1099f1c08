"""A message's content, which may be a list of parts, as text."""

import dataclasses
import json
import re
from collections.abc import Mapping
from typing import Any

from pydantic import BaseModel

from memreel.errors import InvalidInput

CALL = "[tool call]"

_PRIVATE = {"thinking", "redacted_thinking", "reasoning", "step-start"}
_RESULT_KINDS = ("tool_result", "tool-result", "_call_output")
_CALL_KINDS = ("tool_use", "tool-call", "_call")
_ARGUMENT_KEYS = ("arguments", "input", "args", "action")
_RESULT_KEYS = ("content", "output", "result", "response")
# Gemini and Bedrock name a part's kind by its only key.
_KEYED = {
    "functioncall": "tool_use",
    "tooluse": "tool_use",
    "functionresponse": "tool_result",
    "toolresult": "tool_result",
    "reasoningcontent": "reasoning",
    "inlinedata": "file",
    "filedata": "file",
    "image": "image",
    "document": "document",
}
_ENDS_SENTENCE = re.compile(r"[.!?:。！？][\"'”’)]?\Z")


def as_mapping(value: Any) -> Any:
    """An SDK's object as its fields, one level deep. Anything else is left as it is."""
    if isinstance(value, BaseModel):
        return dict(value)
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value


def texts_of(message: Mapping[str, Any]) -> tuple[str, str]:
    """What the speaker said or called, and what tools answered."""
    content, called = (
        message.get("content"),
        message.get("tool_calls") or message.get("function_call"),
    )
    if type(content) is str and content and not called:  # as nearly all are
        return _lines(_part_text(content)), ""
    content, calls = as_mapping(content), _listed(called or None)
    if not content and isinstance(refusal := message.get("refusal"), str):
        content = refusal
    if content is None and not calls:
        raise InvalidInput("content: is missing")
    if not isinstance(content, str | list | Mapping | None):
        raise InvalidInput("content: must be text or a list of parts")
    parts = [_typed(part) for part in _listed(content)]
    results = [_result_text(part) for part in parts if is_result(part)]
    said = [part for part in parts if not is_result(part)]
    if any(map(is_call, said)):  # LangChain keeps a call both among the parts and beside them
        calls = []
    return _lines(_joined(said), *map(_call_text, calls)), _lines(*results)


def words_of(message: Mapping[str, Any]) -> str:
    """What the speaker said, without calls or results."""
    parts = map(_typed, _listed(message.get("content")))
    return _joined([part for part in parts if not (is_call(part) or is_result(part))])


def is_call(part: Any) -> bool:
    return _kind(part).endswith(_CALL_KINDS)


def is_result(part: Any) -> bool:
    return _kind(part).endswith(_RESULT_KINDS)


def _listed(value: Any) -> list[Any]:
    values = value if isinstance(value, list) else [] if value is None else [value]
    return [as_mapping(each) for each in values]


def _kind(part: Any) -> str:
    kind = part.get("type") if isinstance(part, Mapping) else None
    return kind if isinstance(kind, str) else ""


def _typed(part: Any) -> Any:
    if not isinstance(part, Mapping) or _kind(part):
        return part
    if part.get("thought") is True:
        return {"type": "reasoning"}
    for key, inner in part.items():
        kind = _KEYED.get(str(key).replace("_", "").lower())
        if kind and isinstance(inner := as_mapping(inner), Mapping):
            return {**inner, "type": kind}
    return part


def _joined(parts: list[Any]) -> str:
    pieces: list[str] = []
    was_words = False
    is_cited = any(isinstance(part, Mapping) and part.get("citations") for part in parts)
    for part in parts:
        if text := _part_text(part):
            is_words = isinstance(part, str) or "text" in part
            if pieces:
                pieces.append(_seam(pieces[-1], text, is_cited) if was_words and is_words else "\n")
            pieces.append(text)
            was_words = is_words
    return "".join(pieces)


def _seam(before: str, after: str, is_cited: bool) -> str:
    """Anthropic starts a new block wherever a citation starts or ends, even in mid-sentence."""
    if before[-1].isspace() or after[0].isspace() or after[0] in ".,;:!?)。，":
        return ""
    if _ENDS_SENTENCE.search(before[-2:]):
        return "\n"
    if is_cited:
        return ""
    return " " if after[0].islower() else "\n"


def _part_text(part: Any) -> str:
    if _kind(part) in _PRIVATE:
        return ""
    match part:
        case str(text) | {"text": str(text)} | {"refusal": str(text)}:
            return text
        case {"text": {"value": str(text)}}:
            return text
        case {"type": str(kind)}:
            attachment = kind.removeprefix("input_").removesuffix("_url")
            return _call_text(part) if is_call(part) else f"[{attachment}]"
    raise InvalidInput("content: each part must be text or an object with a type")


def _result_text(part: Mapping[str, Any]) -> str:
    answer = next((part[key] for key in _RESULT_KEYS if part.get(key) is not None), None)
    pieces = map(_typed, _listed(answer))
    return _lines(*(_part_text(piece) if _is_part(piece) else _json(piece) for piece in pieces))


def _is_part(value: Any) -> bool:
    """A tool answers with parts, or with any data at all."""
    has_text = isinstance(value, Mapping) and isinstance(value.get("text"), str)
    return isinstance(value, str) or has_text or bool(_kind(value))


def _call_text(call: Any) -> str:
    if not isinstance(call, Mapping):
        return CALL
    function = as_mapping(call.get("function") or call.get("custom"))
    fields = {**call, **function} if isinstance(function, Mapping) else call
    built_in = _kind(call).removesuffix("_call") if is_call(call) else None
    if not (name := fields.get("name") or fields.get("toolName") or built_in):
        return CALL
    given = next((fields[key] for key in _ARGUMENT_KEYS if fields.get(key) is not None), "")
    return f"{CALL} {name}({given if isinstance(given, str) else _json(given)})"


def _json(value: Any) -> str:
    def plainer(inner: Any) -> Any:
        return str(inner) if (fields := as_mapping(inner)) is inner else fields

    return json.dumps(value, ensure_ascii=False, sort_keys=True, default=plainer)


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
