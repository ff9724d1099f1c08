"""The records of one file as turns, each with a user and an id."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import Any

from memreel.errors import InvalidInput
from memreel.events.messages import turns_from
from memreel.events.turn import Turn
from memreel.importers.fields import fields_of, message_of, time_of
from memreel.importers.identity import Identities
from memreel.importers.items import (
    Conversation,
    Found,
    Item,
    Options,
    Problem,
    Record,
    Session,
    Skipped,
)
from memreel.importers.shapes import recognise
from memreel.importers.speakers import speaker_in

_MAX_TITLE_CHARACTERS = 200


def turns_in(records: Iterable[Record | Skipped | Problem], options: Options) -> Iterator[Item]:
    identities = Identities()
    dump: list[Record] = []
    for record in records:
        for shape in recognise(record) if isinstance(record, Record) else [record]:
            match shape:
                case Conversation():
                    yield from _conversation(shape, identities, options)
                case Session():
                    options = replace(options, session_id=shape.id)
                case Record(value={"memory": str(), "id": _}):
                    dump.append(shape)
                case Record():
                    yield from _single(shape, identities, options)
                case _:
                    yield shape
    yield from _mem0(dump, identities, options)


def _single(record: Record, identities: Identities, options: Options) -> Iterator[Item]:
    shared = {"user_id": options.user_id, "session_id": options.session_id}
    for item in _read(record, shared, options):
        if isinstance(item, Found):
            turn = item.turn
            turn_id = turn.id or identities.of_single(turn, dated=turn.at is not None)
            yield _with(item, id=turn_id, at=turn.at or options.at)
        else:
            yield item


def _mem0(dump: list[Record], identities: Identities, options: Options) -> Iterator[Item]:
    """A dump's user ids are another system's, so a dump of one person goes to the user given."""
    renamed = options.user_id and len({str(r.value.get("user_id")) for r in dump}) == 1
    found: list[Found] = []
    for record in dump:
        # mem0 rewrites a memory in place: new words are a new turn, dated when written.
        changes = {"id": None, "at": record.value.get("updated_at")}
        memory = record.value | changes | ({"user_id": options.user_id} if renamed else {})
        for item in _single(Record(record.where, memory), identities, options):
            if isinstance(item, Found):
                found.append(item)
            else:
                yield item
    yield from sorted(found, key=lambda item: item.turn.at.timestamp() if item.turn.at else 0)


def _conversation(chat: Conversation, identities: Identities, options: Options) -> Iterator[Item]:
    header = fields_of(chat.header)
    try:
        at = time_of(header, options) or options.at
    except InvalidInput as error:
        yield Problem(chat.where, str(error))
        return
    shared = _shared(chat.header, header, options)
    found: list[Found] = []
    for message in chat.messages:
        for item in _read(message, shared, options) if isinstance(message, Record) else [message]:
            if isinstance(item, Found):
                found.append(item)
            else:
                yield item
    if not chat.messages:
        yield Skipped("empty conversations")
    if found:
        placed = _placed(found, at, identities, options)
        yield from _in_order(placed) if chat.is_threaded else placed


def _in_order(items: Iterable[Item]) -> Iterator[Item]:
    """A browser stamps the question and a server the answer, and their clocks differ."""
    latest: datetime | None = None
    for item in items:
        if isinstance(item, Found) and item.turn.at:
            latest = max(latest or item.turn.at, item.turn.at)
            item = _with(item, at=latest)
        yield item


def _shared(given: dict[str, Any], header: dict[str, Any], options: Options) -> dict[str, Any]:
    metadata = header["metadata"] if isinstance(header.get("metadata"), dict) else {}
    if isinstance(title := given.get("title"), str) and title:
        whole = title[:_MAX_TITLE_CHARACTERS].encode(errors="replace").decode()
        metadata = metadata | {"title": whole}
    sessions = (header.get("session_id"), header.get("id"), options.session_id)
    return {
        "user_id": header.get("user_id", options.user_id),
        "session_id": next((s for s in sessions if isinstance(s, str | int)), None),
        "metadata": metadata,
    }


def _placed(
    found: list[Found], at: object, identities: Identities, options: Options
) -> Iterator[Item]:
    """A message without a time takes that of the one before it."""
    turns = [item.turn for item in found]
    # Some files number the messages of each conversation from 1, which identifies nothing.
    own_ids = [None if turn.id and turn.id.isdigit() else turn.id for turn in turns]
    places, repeated, session = [], 0, None
    if not all(own_ids) or not all(turn.session_id for turn in turns):
        places = identities.places(turns)
        opening = next((n for n, turn in enumerate(turns) if turn.role != "system"), 0)
        repeated, session = identities.resume(places, opening)
    if repeated:
        yield Skipped("messages that repeat an earlier call", repeated)
    for number, turn in enumerate(turns[repeated:], repeated):
        at = turn.at or at
        turn_id = own_ids[number] or (
            identities.of_dated(turn) if turn.at else identities.counted(places[number])
        )
        yield _with(found[number], id=turn_id, at=at, session_id=turn.session_id or session)


def _read(record: Record, shared: dict[str, Any], options: Options) -> list[Item]:
    try:
        turns = _turns(record.value, shared, options)
    except InvalidInput as error:
        return [Problem(record.where, str(error))]
    return [
        Found(record.where, turn) if turn.content.strip() else Skipped("messages without text")
        for turn in turns
    ]


def _turns(value: object, shared: dict[str, Any], options: Options) -> list[Turn]:
    if not isinstance(value, dict):
        raise InvalidInput("is not a JSON object")
    message = shared | message_of(fields_of(value) | speaker_in(value, options), options)
    if message.get("role") == "assistant" and ("content" in value or len(value) == 1):
        message.setdefault("content", "")  # the API's null or absence, for an answer without words
    if isinstance(message.get("metadata"), dict):
        message["metadata"] = shared.get("metadata", {}) | message["metadata"]
    if message["user_id"] is None and ("content" in message or "tool_calls" in message):
        raise InvalidInput("user_id: is missing; pass --user")
    return turns_from(message)


def _with(item: Found, **fields: object) -> Found:
    return Found(item.where, item.turn.model_copy(update=fields))
