"""What a record is, by its keys: a conversation, a single message, or neither."""

from collections.abc import Iterator
from typing import Any

from memreel.errors import InvalidInput
from memreel.importers import exports
from memreel.importers.fields import fields_of, plain, role_of
from memreel.importers.items import Conversation, Problem, Record, Skipped

_MESSAGE_LISTS = ("messages", "conversations", "conversation", "turns", "history", "chat", "input")
_WRAPPERS = ("results", "memories", "data", "items", "sessions", "chats")
_NOT_SHOWN = ("isMeta", "isSidechain", "isCompactSummary")


def recognise(record: Record) -> Iterator[Conversation | Record | Skipped | Problem]:
    """A `Record` that comes out is one message, outside any conversation."""
    where, value = record.where, record.value
    try:
        match value:
            case {"mapping": dict()}:
                yield exports.chatgpt(where, value)
            case {"chat_messages": list()}:
                yield exports.claude(where, value)
            case {"request": dict(request)}:
                yield from recognise(Record(where, value | {"request": None} | request))
            case list():
                yield from _listed(where, {}, "messages", value)
            case dict() if key := _list_in(value):
                yield from _listed(where, value, plain(key), value[key])
            case _:
                yield _message(where, value)
    except InvalidInput as error:
        yield Problem(where, str(error))


def _list_in(record: dict[str, Any]) -> str | None:
    lists = [key for key, value in record.items() if isinstance(value, list)]
    if not lists or "content" in fields_of(record):
        return None
    return next(
        (key for name in _MESSAGE_LISTS + _WRAPPERS for key in lists if plain(key) == name), None
    )


def _listed(
    where: str, header: dict[str, Any], key: str, members: list[Any]
) -> Iterator[Conversation | Record | Skipped | Problem]:
    if key in _WRAPPERS or any(map(_holds_messages, members)):
        owner = {"user_id": fields_of(header).get("user_id")}
        for number, member in enumerate(members, 1):
            owned = isinstance(member, dict) and "user_id" not in fields_of(member)
            yield from recognise(
                Record(f"{where}, item {number}", member | owner if owned else member)
            )
        return
    messages = [
        _message(f"{where}, message {number}", member)
        for number, member in enumerate(members + _reply(header), 1)
    ]
    if system := header.get("system"):
        messages.insert(0, Record(f"{where}, system", {"role": "system", "content": system}))
    if header.keys() & {"request", "response", "choices"}:
        header = header | {"id": None}  # that of one call, which is no name for a conversation
    yield Conversation(where, messages, header)


def _holds_messages(value: object) -> bool:
    if isinstance(value, dict):
        return bool("mapping" in value or "chat_messages" in value or _list_in(value))
    return isinstance(value, list)


def _reply(call: dict[str, Any]) -> list[Any]:
    """The answer in a logged API call. It has no id in the calls that repeat it, so none here."""
    match call.get("response", call):
        case {"choices": [{"message": dict(message)}, *_]}:
            return [message]
        case {"role": "assistant", "content": content} | str(content):
            return [{"role": "assistant", "content": content}]
        case {"output": list(items)}:
            return items
    return []


def _message(where: str, value: object) -> Record | Skipped:
    if not isinstance(value, dict):
        return Record(where, value)
    if any(value.get(flag) is True for flag in _NOT_SHOWN):
        return exports.HIDDEN
    match value:
        case {"message": dict(message)} | {"choices": [{"message": dict(message)}, *_]}:
            # The line's id wins: a log may spread one API message over several lines.
            return Record(where, value | {"message": None} | message | _own_id(value))
        case {"type": "reasoning"}:
            return exports.REASONING
        case {"type": "function_call", "name": _}:
            return Record(where, value | {"role": "assistant", "name": None, "content": [value]})
        case {"type": "function_call_output"}:
            return Record(where, value | {"role": "tool", "content": [value]})
        case {"type": str(kind)} if not role_of(kind) and not _spoken(value):
            return Skipped("records that are not messages")
        case {"role": "assistant", "content": None, "refusal": str(refusal)}:
            return Record(where, value | {"content": refusal})
    return Record(where, value)


def _own_id(line: Any) -> dict[str, Any]:
    return {"id": fields_of(line).get("id")}


def _spoken(record: Any) -> bool:
    """An agent's log has bookkeeping lines with `content`: they name a session, but no speaker."""
    fields = fields_of(record)
    if "role" in fields or "speaker" in fields:
        return True
    return "content" in fields and "sessionId" not in record
