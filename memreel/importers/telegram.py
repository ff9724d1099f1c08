"""The chats of Telegram Desktop's JSON export."""

from contextlib import suppress
from datetime import UTC, datetime, timezone
from typing import Any

from memreel.importers.items import NOT_A_MESSAGE, Conversation, Record, Skipped


def is_chat(record: object) -> bool:
    match record:
        case {"messages": [{"type": "message" | "service", "text_entities": _}, *_]}:
            return True
        case {"messages": [{"date_unixtime": _}, *_]}:
            return True
    return False


def chat(where: str, export: dict[str, Any]) -> Conversation:
    bot = f"user{export.get('id')}" if export.get("type") == "bot_chat" else None
    messages = [
        _message(f"{where}, message {number}", message, bot)
        for number, message in enumerate(export["messages"], 1)
    ]
    return Conversation(where, messages, {"id": export.get("id"), "title": export.get("name")})


def _message(where: str, message: Any, bot: str | None) -> Record | Skipped:
    if not isinstance(message, dict) or message.get("type") != "message":
        return NOT_A_MESSAGE
    text = message.get("text")
    if isinstance(text, list):  # each link and each bold word is a piece of its own
        text = "".join(str(p.get("text", "") if isinstance(p, dict) else p) for p in text)
    turn = {
        "role": "assistant" if bot and message.get("from_id") == bot else "user",
        "name": message.get("forwarded_from") or message.get("from") or message.get("from_id"),
        "content": text or "",
        "at": _time(message),
    }
    return Record(where, turn)


def _time(message: dict[str, Any]) -> object:
    """`date` is the exporter's local time, with no offset. The Unix time gives the offset away."""
    with suppress(KeyError, ValueError, TypeError, OverflowError, OSError):
        moment = datetime.fromtimestamp(int(message["date_unixtime"]), UTC)
        local = datetime.fromisoformat(message["date"]).replace(tzinfo=UTC)
        return moment.astimezone(timezone(local - moment)).isoformat()
    return message.get("date_unixtime") or message.get("date")
