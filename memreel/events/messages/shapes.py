"""From whatever an API or a framework hands over to plain messages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from memreel.errors import InvalidInput
from memreel.events.messages.parts import as_mapping, is_call, is_result
from memreel.events.messages.speakers import role_of, speaker_of

Message = dict[str, Any]

UNSAID = (
    "reasoning",
    "compaction",
    "item_reference",
    "mcp_list_tools",
    "mcp_approval_request",
    "mcp_approval_response",
    "remove",
)
"""Items of a history in which nobody says anything."""
PLAIN_KINDS = (None, "message", "text", "chat")
_PLACEHOLDER_ID = "__fake_id__"
"""OpenAI's Agents SDK gives it to every item that came through chat completions."""
_PYDANTIC_AI_ROLES = {"system-prompt": "system", "user-prompt": "user", "text": "assistant"}
_OF_A_BATCH = ("body", "params", "response", "result", "error")
_MAX_WRAPPERS = 8


def is_one(messages: object) -> bool:
    """Not a collection of messages. An SDK's object is one, though it can be iterated."""
    return isinstance(as_mapping(messages), str | Mapping) or not isinstance(messages, Iterable)


def messages_in(value: object, depth: int = 0) -> list[Message]:
    """The messages in a string, a message, an item, a request, a response or a batch line."""
    if depth > _MAX_WRAPPERS:
        raise InvalidInput(f"is wrapped deeper than the limit of {_MAX_WRAPPERS} levels")
    match value := as_mapping(value):
        case str():
            return [{"content": value}]
        case [str(role), content] if role_of(role):
            return [{"role": role, "content": content}]
        case Mapping():
            if (inner := unwrapped(value)) is not None:
                return [message for each in inner for message in messages_in(each, depth + 1)]
            return [_understood(plain_of(value))] if value.get("type") not in UNSAID else []
    raise InvalidInput(f"a message is a str or a dict, not {type(value).__name__}")


def unwrapped(record: Mapping[str, Any]) -> list[Any] | None:
    """What a request, a response or a serialised message holds. None for any other record."""
    if record.get("content") is not None:
        return None
    match record:
        case {"type": str(kind), "data": {**fields}} if "content" in fields:
            return [{"type": kind} | fields]
        case {"lc": _, "id": [*_, str(kind)], "kwargs": {**fields}}:
            return [{"type": kind} | fields]
        case {"kind": "request" | "response", "parts": [*parts]}:
            return [*_of_pydantic_ai(parts)]
        case {"custom_id": _} if is_batched(record):
            return [batched(record)]
        case {"messages": [*said]} | {"contents": [*said]}:
            return [*instructions_of(record), *said]
        case {"choices": [choice, *_]} | {"candidates": [choice, *_]}:
            return [_chosen(as_mapping(choice))]
        case {"output": [*items]} if not is_result(record) and not is_call(record):
            return items
        case {"input": str() | [*_] as said, "model": _}:
            return [*instructions_of(record), *([said] if isinstance(said, str) else said)]
    return None


def is_batched(line: Mapping[str, Any]) -> bool:
    holds_a_call = any(isinstance(line.get(key), Mapping) for key in _OF_A_BATCH)
    return holds_a_call and "messages" not in line


def batched(line: Mapping[str, Any]) -> Any:
    """The request or the response in a line of OpenAI's or Anthropic's batch files."""
    match line:
        case {"response": {"status_code": int(status)}} if status >= 400:
            pass
        case {"body": {**call}} | {"params": {**call}}:
            return call
        case {"response": {"body": {**call}}} | {"result": {"message": {**call}}}:
            return call
    raise InvalidInput("is a batch line whose request failed, so it holds no message")


def plain_of(message: Mapping[str, Any]) -> Message:
    """With its words under `content`. An item that is a tool's call or result gets that role."""
    fields = dict(message)
    if fields.get("id") == _PLACEHOLDER_ID:
        del fields["id"]
    if fields.get("role") is None and (is_call(message) or is_result(message)):
        role = "assistant" if is_call(message) else "tool"
        return fields | {"role": role, "name": None, "content": [message], "text": None}
    match fields:
        case {"parts": [*parts]} if fields.get("content") is None:
            fields["content"] = parts
        case {"additional_kwargs": {"refusal": str(refusal)}}:
            fields["refusal"] = refusal
    return fields


def _understood(message: Message) -> Message:
    kind = message.get("type")
    if kind in PLAIN_KINDS or "role" in speaker_of(message):
        return message
    named = f"{kind[:40]!r} " if isinstance(kind, str) else ""
    raise InvalidInput(f"type: {named}is not a known kind of message; give the message a role")


def instructions_of(request: Mapping[str, Any]) -> list[Message]:
    prompt = request.get("system") or request.get("instructions")
    return [{"role": "system", "content": prompt}] if prompt else []


def _chosen(choice: Any) -> Message:
    match choice:
        case {"message": answer} | {"content": answer} if isinstance(as_mapping(answer), Mapping):
            return {"role": "assistant", **as_mapping(answer)}
    raise InvalidInput("choices: holds no whole message; join a stream's chunks first")


def _of_pydantic_ai(parts: list[Any]) -> Iterator[Message]:
    for part in map(as_mapping, parts):
        match part:
            case {"part_kind": str(kind), "content": content} if kind in _PYDANTIC_AI_ROLES:
                pieces = content if isinstance(content, list | tuple) else [content]
                yield {"role": _PYDANTIC_AI_ROLES[kind], "content": [*map(_piece, pieces)]}
            case {"part_kind": str(kind), "tool_name": name} if kind.endswith("tool-call"):
                yield {"type": "tool_call", "name": name, "args": part.get("args")}
            case {"part_kind": str(kind), "content": content} if kind.endswith("tool-return"):
                yield {"type": "tool_result", "content": content}
            case {"part_kind": str()}:
                pass  # thinking, and the framework's own prompts to try again
            case _:
                raise InvalidInput("parts: each must have a part_kind")


def _piece(content: Any) -> Any:
    match as_mapping(content):
        case {"kind": "text-content", "content": text}:
            return text
        case {"kind": "cache-point"}:
            return ""
        case {"kind": str(kind)}:
            return {"type": kind.removesuffix("-url")}
    return content
