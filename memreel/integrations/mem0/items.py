"""A turn as one of mem0's items.

mem0 finds an item by its id alone, so the id names the stream too: `turn@user`. An update is a
new turn, `turn~1`, so that the item keeps its id and its history.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from hashlib import md5
from itertools import count
from typing import Any, NamedTuple, Self
from urllib.parse import quote, unquote

from memreel.audit.export import ExportedTurn
from memreel.errors import InvalidInput, NotFound
from memreel.events.base import utc
from memreel.search.results import Said
from memreel.store.memory import Memory

NOBODY = "mem0:nobody"
"""The stream of what is added for an agent or a run, without a user."""
_VERSIONED = re.compile(r"(.+?)(?:~(\d+))?", re.DOTALL)


class Item(NamedTuple):
    stream: str
    turn_id: str
    text: str
    role: str
    name: str | None
    scope: str | None
    session_id: str | None
    metadata: dict[str, Any]
    created_at: datetime
    updated_at: datetime
    is_deleted: bool

    @classmethod
    def at(cls, store: Memory, stream: str, turn_id: str) -> Self:
        if not isinstance(turn := store.get(turn_id, stream), Said):
            raise NotFound(f"{turn_id!r} is a memory, not a turn")
        first, _ = _split(turn_id)
        created_at = turn.at if first == turn_id else store.get(first, stream).at
        name = None if turn.speaker == turn.role else turn.speaker
        return cls._of(stream, turn, turn.text, name, created_at, turn.status != "verbatim")

    @classmethod
    def all_of(cls, store: Memory, stream: str) -> Iterator[Self]:
        """Less those of which a later statement has ended all."""
        if stream not in store.users():
            return
        export = store.export(stream)
        ended = {t for m in export.memories if m.status == "superseded" for t in m.turn_ids}
        ended -= {t for m in export.memories if m.status == "active" for t in m.turn_ids}
        times = {turn.id: turn.at for turn in export.turns}
        for turn in export.turns:
            if turn.id not in ended:
                created_at = times.get(_split(turn.id)[0], turn.at)
                yield cls._of(stream, turn, turn.content, turn.name, created_at, turn.forgotten)

    @classmethod
    def _of(
        cls,
        stream: str,
        turn: Said | ExportedTurn,
        text: str,
        name: str | None,
        created_at: datetime,
        is_deleted: bool,
    ) -> Self:
        place = turn.scope, turn.session_id, dict(turn.metadata)
        times = utc(created_at), utc(turn.at)
        return cls(stream, turn.id, text, turn.role, name, *place, *times, is_deleted)

    @property
    def id(self) -> str:
        return f"{quote(_split(self.turn_id)[0], safe='')}@{self.stream}"

    def successor(self, text: str | None, metadata: Mapping[str, Any]) -> dict[str, Any]:
        first, version = _split(self.turn_id)
        return {
            "id": f"{first}~{version + 1}",
            "content": self.text if text is None else text,
            "role": self.role,
            "name": self.name,
            "scope": self.scope,
            "session_id": self.session_id,
            "metadata": {**self.metadata, **metadata},
        }

    def as_added(self) -> dict[str, Any]:
        return {"id": self.id, "memory": self.text, "event": "ADD"} | self._speaker

    def as_listed(self) -> dict[str, Any]:
        user_id = None if self.stream == NOBODY else self.stream
        owners = {"user_id": user_id, "agent_id": self.scope, "run_id": self.session_id}
        return {
            "id": self.id,
            "memory": self.text,
            "hash": md5(self.text.encode(), usedforsecurity=False).hexdigest(),
            "metadata": self.metadata or None,
            "created_at": self.created_at.isoformat(),
            "updated_at": self.updated_at.isoformat(),
        } | {key: value for key, value in (owners | self._speaker).items() if value}

    def as_step(self, before: "Item | None") -> dict[str, Any]:
        return {
            "id": self.turn_id,
            "memory_id": self.id,
            "old_memory": before and before.text,
            "new_memory": self.text,
            "event": "UPDATE" if before else "ADD",
            "created_at": self.created_at.isoformat(),
            "updated_at": self.updated_at.isoformat(),
            "is_deleted": False,
        } | self._speaker

    def as_deletion(self, at: datetime) -> dict[str, Any]:
        gone = {"id": f"{self.turn_id}~", "new_memory": None, "event": "DELETE", "is_deleted": True}
        return self._replace(updated_at=at).as_step(self) | gone

    @property
    def _speaker(self) -> dict[str, Any]:
        return {"actor_id": self.name, "role": self.role}


def versions_of(store: Memory, item_id: str) -> list[Item]:
    """Oldest first, and none for an id that is not known."""
    first, _, stream = str(item_id).partition("@")
    versions: list[Item] = []
    with suppress(NotFound, InvalidInput):
        for version in count():
            turn_id = unquote(first) + (f"~{version}" if version else "")
            versions.append(Item.at(store, stream, turn_id))
    return versions


def _split(turn_id: str) -> tuple[str, int]:
    parts = _VERSIONED.fullmatch(turn_id)
    assert parts
    return parts[1], int(parts[2] or 0)
