"""Who spoke. It is the user only where the message says so, or says nothing."""

import unicodedata
from collections.abc import Mapping
from typing import Any

_WORDS = {
    "user": "user human",
    "assistant": "assistant ai model bot chatbot gpt chatgpt gemini function_call",
    "system": "system developer",
    "tool": "tool function ipython observation function_response",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_SPEAKER_KEYS = ("speaker", "sender", "author", "from")
_ANSWER_KEYS = ("tool_calls", "function_call", "refusal")
_HINTS = frozenset([*_SPEAKER_KEYS, *_ANSWER_KEYS, "type", "tool_call_id"])


def role_of(word: object) -> str | None:
    """The role that a word stands for. LangChain's class names count, such as `AIMessageChunk`."""
    if not isinstance(word, str):
        return None
    plain = unicodedata.normalize("NFKC", word).strip().lower().rstrip(".:")
    return _ROLES.get(plain.removesuffix("chunk").removesuffix("message").rstrip("_"))


def speaker_of(message: Mapping[str, Any]) -> dict[str, Any]:
    """A turn's `role`, and its `name` where the message gives that under another key."""
    if (role := message.get("role")) is not None:
        return {"role": role_of(role) or role}
    if _HINTS.isdisjoint(message):
        return {}
    who = next((message[key] for key in _SPEAKER_KEYS if message.get(key)), None)
    if isinstance(who, Mapping):
        who = who.get("role") or who.get("name")
    if role := role_of(message.get("type")) or role_of(who) or _role_by_deed(message):
        return {"role": role}
    return {"name": who} if isinstance(who, str) and not message.get("name") else {}


def _role_by_deed(message: Mapping[str, Any]) -> str | None:
    if message.get("tool_call_id"):
        return "tool"
    is_answer = any(message.get(key) for key in _ANSWER_KEYS)
    return "assistant" if is_answer else None
