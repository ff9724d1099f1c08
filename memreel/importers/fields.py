"""A message in any common spelling, as the fields of a turn."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from memreel.errors import InvalidInput
from memreel.events.messages.parts import CALL
from memreel.importers.items import Options
from memreel.importers.times import moment_of

# Where a record has several names for one field, the earliest here wins.
_NAMES = {
    "content": "content text message value body utterance msg memory",
    "role": "role",
    "speaker": "speaker sender author from who username user attributedto participant person "
    "party actor character saidby sentby sendertype authortype senderrole authorrole",
    "name": "name speakername sendername authorname fromname",
    "at": "at timestamp datetime createdat createtime created sentat sent ts when",
    "date": "date day",
    "time": "time",
    "id": "turnid messageid uuid id",
    "session_id": "sessionid session conversationid conversation threadid chatid runid",
    "user_id": "userid",
    "scope": "scope",
    "metadata": "metadata",
    "type": "type",
    "tool_calls": "toolcalls functioncall",
}
_FIELDS = {
    name: (field, rank) for field in _NAMES for rank, name in enumerate(_NAMES[field].split())
}
_PUNCTUATION = re.compile(r"[\s\ufeff_.:#*()\[\]-]")
_UNIT = re.compile(r"(utc|iso|ms|unix)$")


@lru_cache(maxsize=1024)
def plain(name: str) -> str:
    """`Session ID`, `sessionId` and `session_id` are one name, as are `Time (UTC)` and `time`."""
    return _UNIT.sub("", _PUNCTUATION.sub("", name).lower())


@lru_cache(maxsize=1024)
def _ranked(name: str) -> tuple[str | None, int]:
    return _FIELDS.get(plain(name), (None, 0))


def field_of(name: str) -> str | None:
    return _ranked(name)[0]


def unused(names: Iterable[str]) -> list[str]:
    """The names that mean nothing here, or lose to a better name for their field."""
    used = fields_of({name: name for name in names}).values()
    return [name for name in names if name not in used]


def fields_of(record: Mapping[str, Any]) -> dict[str, Any]:
    """The record's values by field. Null and blank are absent, but for blank content."""
    fields: dict[str, Any] = {}
    for name in sorted(record, key=lambda name: _ranked(name)[1]):
        field, value = field_of(name), record[name]
        if isinstance(value, str):
            value = value if field == "content" else value.strip() or None
        if field and value is not None and not fields.get(field):
            fields[field] = value
    return fields


def message_of(fields: dict[str, Any], options: Options) -> dict[str, Any]:
    """What `turns_from` takes."""
    message = fields | {"at": time_of(fields, options), "speaker": None, "type": None}
    if fields.get("speaker") == "function_call" and isinstance(fields.get("content"), str):
        message["content"] = f"{CALL} {fields['content']}"
    if type(fields.get("content")) in (int, float):
        message["content"] = str(fields["content"])
    return {field: _composed(value) for field, value in message.items() if value is not None}


def time_of(fields: dict[str, Any], options: Options) -> object:
    parts = [fields[part] for part in ("date", "time") if part in fields]
    if "at" in fields:
        return moment_of(fields["at"], options)
    if len(parts) < 2:
        return moment_of(parts[0], options) if parts else None
    try:
        return moment_of(parts[1], options)  # `time` may be whole, with `date` only repeating it
    except InvalidInput:
        return moment_of(f"{parts[0]} {parts[1]}", options)


def _composed(value: object) -> object:
    """macOS writes é as two characters, which would make a second speaker of one name."""
    return unicodedata.normalize("NFC", value) if isinstance(value, str) else value
