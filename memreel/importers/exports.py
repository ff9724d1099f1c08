"""The conversations of ChatGPT's and Claude.ai's data exports."""

from collections.abc import Mapping
from typing import Any

from memreel.errors import InvalidInput
from memreel.importers.items import Conversation, Record, Skipped
from memreel.importers.markup import without_markup

HIDDEN = Skipped("hidden messages")
REASONING = Skipped("reasoning")

_CHATGPT_HIDDEN = ("user_editable_context", "model_editable_context")
_CHATGPT_REASONING = ("thoughts", "reasoning_recap")
_CLAUDE_BLOCKS = ("text", "voice_note", "image", "tool_use", "tool_result")


def chatgpt(where: str, export: dict[str, Any]) -> Conversation:
    """Each edit or regenerated answer forks the tree; the person last saw one branch of it."""
    nodes = {key: _object(node) for key, node in export["mapping"].items()}
    said = {key: _object(node["message"]) for key, node in nodes.items() if node.get("message")}
    parents = {key: node.get("parent") for key, node in nodes.items()}
    leaf = export.get("current_node")
    if not isinstance(leaf, str) or leaf not in nodes:
        leaf = max(reversed(said), key=lambda key: _seconds(said[key]), default=None)
    branch = [key for key in _branch(leaf, parents) if key in said]
    messages = [
        _chatgpt_message(f"{where}, message {number}", key, said[key])
        for number, key in enumerate(branch, 1)
    ]
    return Conversation(
        where, messages + _abandoned(len(said) - len(branch)), export, is_threaded=True
    )


def _chatgpt_message(where: str, key: str, message: dict[str, Any]) -> Record | Skipped:
    content, author = _object(message.get("content")), _object(message.get("author"))
    hidden = _object(message.get("metadata")).get("is_visually_hidden_from_conversation")
    if hidden or content.get("content_type") in _CHATGPT_HIDDEN:
        return HIDDEN
    if content.get("content_type") in _CHATGPT_REASONING:
        return REASONING
    parts = content.get("parts")
    if not isinstance(parts, list):
        parts = [content.get("text") or content.get("result")]
    text = without_markup("\n".join(filter(None, map(_chatgpt_part, parts))))
    if text and (tool := message.get("recipient") or "all") != "all":
        text = f"[tool call] {tool}({text})"
    turn = {
        "id": message.get("id") or key,
        "role": author.get("role") or "unknown",
        "name": author.get("name") if author.get("role") == "tool" else None,
        "content": text,
        "at": message.get("create_time") or None,
    }
    return Record(where, turn)


def _chatgpt_part(part: object) -> str:
    match part:
        case str(text) | {"text": str(text)}:
            return text
        case {"content_type": "image_asset_pointer"}:
            return "[image]"
    return ""  # pointers to audio, whose transcript is a part of its own


def claude(where: str, export: dict[str, Any]) -> Conversation:
    said = [_object(message) for message in export["chat_messages"]]
    by_id = {str(message.get("uuid")): message for message in said}
    parents = {key: message.get("parent_message_uuid") for key, message in by_id.items()}
    # Only later exports name parents, and only they keep the answers that were edited away.
    forks = len(by_id) == len(said) > 1 and all(
        str(p) in by_id for p in list(parents.values())[-1:]
    )
    leaf = export.get("current_leaf_message_uuid")
    if forks and str(leaf) not in by_id:
        leaf = said[-1].get("uuid")
    branch = [by_id[key] for key in _branch(leaf, parents)] if forks else said
    messages: list[Record | Skipped] = []
    for number, message in enumerate(branch, 1):
        messages.append(Record(f"{where}, message {number}", _claude_message(message)))
        if isinstance(attached := message.get("attachments"), list) and attached:
            messages.append(Skipped("attachments", len(attached)))
    header = export | {"title": export.get("name")}
    return Conversation(
        where, messages + _abandoned(len(said) - len(branch)), header, is_threaded=True
    )


def _claude_message(message: dict[str, Any]) -> dict[str, Any]:
    """`text` repeats the blocks, thinking included, so it serves only where there are none."""
    blocks = content if isinstance(content := message.get("content"), list) else []
    shown = [block for block in map(_object, blocks) if block.get("type") in _CLAUDE_BLOCKS]
    only_blank = all(
        block.get("type") == "text" and not block.get("text") for block in map(_object, blocks)
    )
    return {
        "id": message.get("uuid"),
        "role": message.get("sender") or "unknown",
        "content": message.get("text") or "" if only_blank else shown,
        "at": message.get("created_at"),
    }


def _branch(leaf: object, parents: Mapping[str, object]) -> list[str]:
    path: dict[str, None] = {}
    while isinstance(leaf, str) and leaf in parents:
        if leaf in path:
            raise InvalidInput("has a message that is its own ancestor")
        path[leaf] = None
        leaf = parents[leaf]
    return list(reversed(path))


def _abandoned(count: int) -> list[Record | Skipped]:
    return [Skipped("messages on abandoned branches", count)] if count else []


def _seconds(message: dict[str, Any]) -> float:
    return at if isinstance(at := message.get("create_time"), int | float) else 0


def _object(value: object) -> dict[str, Any]:
    if value is None:
        return {}
    if not isinstance(value, dict):
        raise InvalidInput(f"has a {type(value).__name__} where an export has an object")
    return value
