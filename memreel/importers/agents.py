"""The session logs of coding agents: Claude Code, Codex and Gemini CLI."""

from collections.abc import Iterator
from typing import Any

from memreel.importers.exports import HIDDEN
from memreel.importers.items import NOT_A_MESSAGE, Session, Skipped
from memreel.text.harness import separated

Line = dict[str, Any]

_NOT_SHOWN = ("isMeta", "isSidechain", "isCompactSummary", "isApiErrorMessage")
_GEMINI_NOTICES = ("info", "warning", "error")
_TEXT_PARTS = ("text", "input_text")


def session_of(line: Any) -> Session | None:
    """Codex and Gemini CLI name the session once, in a log's first line."""
    match line:
        case {"type": "session_meta", "payload": {"id": str(name)}}:
            return Session(name)
        case {"sessionId": str(name), "projectHash": _} if "messages" not in line:
            return Session(name)
    return None


def unpacked(line: Line) -> list[Line | Skipped] | None:
    """The messages in a line of one of these logs. None for any other record."""
    if any(line.get(flag) is True for flag in _NOT_SHOWN):
        return [HIDDEN]
    match line:
        case {"type": "response_item", "payload": dict(item)}:
            return [_without_harness(item | {"timestamp": line.get("timestamp")})]
        case {"sessionId": _, "message": dict(message)}:
            # The line's id wins: a log may spread one API message over several lines.
            return [_without_harness(line | {"message": None} | message | {"id": line.get("id")})]
        case {"type": "system", "sessionId": _} | {"$set": _}:
            return [NOT_A_MESSAGE]
        case {"type": kind, "id": _, "timestamp": _} if kind in _GEMINI_NOTICES:
            return [NOT_A_MESSAGE]
        case {"type": "gemini" | "model", "toolCalls": list(calls)}:
            return [line | {"toolCalls": None, "tool_calls": calls}, *_gemini_results(line, calls)]
    return None


def _gemini_results(line: Line, calls: list[Any]) -> Iterator[Line]:
    for number, call in enumerate(calls, 1):
        if isinstance(call, dict) and call.get("result"):
            yield {
                "id": line.get("id") and f"{line['id']}:tool:{number}",
                "role": "tool",
                "content": call["result"],
                "at": call.get("timestamp") or line.get("timestamp"),
            }


def _without_harness(message: Line) -> Line | Skipped:
    content = message.get("content")
    if message.get("role") != "user" or not content or not isinstance(content, str | list):
        return message
    parts = content if isinstance(content, list) else [content]
    kept = [piece for part in parts for piece in _pieces(part)]
    return message | {"content": kept} if kept else HIDDEN


def _pieces(part: Any) -> list[Any]:
    is_text = isinstance(part, dict) and part.get("type") in _TEXT_PARTS
    if not isinstance(text := part.get("text") if is_text else part, str):
        return [part]
    words, printed = separated(text)
    return [*filter(None, [words, printed and {"type": "tool_result", "content": printed}])]
