"""What a record is, by its keys: a conversation, a single message, or neither."""

from collections.abc import Iterator
from typing import Any

from memreel.errors import InvalidInput
from memreel.events.messages.shapes import (
    UNSAID,
    batched,
    instructions_of,
    is_batched,
    plain_of,
    unwrapped,
)
from memreel.events.messages.speakers import role_of
from memreel.importers import agents, exports, telegram
from memreel.importers.fields import fields_of, plain
from memreel.importers.items import NOT_A_MESSAGE, Conversation, Problem, Record, Session, Skipped

Shape = Conversation | Record | Session | Skipped | Problem

_MESSAGE_LISTS = (
    "messages",
    "conversations",
    "conversation",
    "turns",
    "history",
    "chat",
    "input",
    "contents",
)
_WRAPPERS = ("results", "memories", "data", "items", "sessions", "chats")
_OF_A_CALL = {"request", "response", "choices", "output"}
_MANIFEST = (
    "is the list of links that Claude.ai sends in place of an export; "
    "download the conversations zip that it names, and import that"
)


def recognise(record: Record) -> Iterator[Shape]:
    """A `Record` that comes out is one message, outside any conversation."""
    where, value = record.where, record.value
    try:
        match value:
            case {"mapping": dict()}:
                yield exports.chatgpt(where, value)
            case {"chat_messages": list()}:
                yield exports.claude(where, value)
            case {"chats": {"list": list(chats)}}:
                yield from _listed(where, {}, "chats", chats)
            case dict() if telegram.is_chat(value):
                yield telegram.chat(where, value)
            case dict() if _is_manifest(value):
                yield Problem("", _MANIFEST)
            case {"request": dict(request)}:
                yield from recognise(Record(where, value | {"request": None} | request))
            case {"custom_id": _} if is_batched(value):
                yield from recognise(Record(where, batched(value)))
            case {"input": str(text), "model": _}:
                yield from _listed(where, value, "input", [{"role": "user", "content": text}])
            case list():
                yield from _listed(where, {}, "messages", value)
            case {"object": "response", "output": list()}:
                yield from _listed(where, value | {"instructions": None}, "input", [])
            case dict() if key := _list_in(value):
                yield from _listed(where, value, plain(key), value[key])
            case _ if session := agents.session_of(value):
                yield session
            case _:
                yield from _messages(where, value)
    except InvalidInput as error:
        yield Problem(where, str(error))


def _is_manifest(record: dict[str, Any]) -> bool:
    firsts = (value[0] for value in record.values() if isinstance(value, list) and value)
    links = (first.keys() for first in firsts if isinstance(first, dict))
    is_listed = "data_files" in record or any(k & {"export_url", "download_url"} for k in links)
    return is_listed and "content" not in fields_of(record)


def _list_in(record: dict[str, Any]) -> str | None:
    lists = [key for key, value in record.items() if isinstance(value, list)]
    if not lists or "content" in fields_of(record):
        return None
    return next(
        (key for name in _MESSAGE_LISTS + _WRAPPERS for key in lists if plain(key) == name), None
    )


def _listed(where: str, header: dict[str, Any], key: str, members: list[Any]) -> Iterator[Shape]:
    if key in _WRAPPERS or any(map(_holds_messages, members)):
        owner = {"user_id": fields_of(header).get("user_id")}
        for number, member in enumerate(members, 1):
            owned = isinstance(member, dict) and "user_id" not in fields_of(member)
            yield from recognise(
                Record(f"{where}, item {number}", member | owner if owned else member)
            )
        return
    messages: list[Record | Skipped | Problem] = [
        *(Record(f"{where}, system", prompt) for prompt in instructions_of(header))
    ]
    for number, member in enumerate(members + _reply(header), 1):
        messages += _messages(f"{where}, message {number}", member)
    if header.keys() & _OF_A_CALL:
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


def _messages(where: str, value: object) -> list[Record | Skipped | Problem]:
    if not isinstance(value, dict):
        return [Record(where, value)]
    try:
        inner = agents.unpacked(value) or _unwrapped(value)
    except InvalidInput as error:
        return [Problem(where, str(error))]
    return [each if isinstance(each, Skipped) else _message(where, each) for each in inner]


def _unwrapped(record: dict[str, Any]) -> list[Any]:
    match record:
        case {"message": dict(message)} | {"choices": [{"message": dict(message)}, *_]}:
            return [record | {"message": None} | message | {"id": fields_of(record).get("id")}]
    inner = None if "content" in fields_of(record) else unwrapped(record)
    return [record] if inner is None else inner or [NOT_A_MESSAGE]


def _message(where: str, value: object) -> Record | Skipped:
    if not isinstance(value, dict):
        return Record(where, value)
    match message := plain_of(value):
        case {"type": "reasoning"}:
            return exports.REASONING
        case {"type": str(kind)} if kind in UNSAID or not (role_of(kind) or _spoken(message)):
            return NOT_A_MESSAGE
        case {"refusal": str(refusal)} if not message.get("content"):
            return Record(where, message | {"content": refusal})
    return Record(where, message)


def _spoken(record: Any) -> bool:
    """An agent's log has bookkeeping lines with `content`: they name a session, but no speaker."""
    fields = fields_of(record)
    if "role" in fields or "speaker" in fields:
        return True
    return "content" in fields and "sessionId" not in record
