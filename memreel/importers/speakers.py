"""Who said a record. Where a field that is not read seems to tell, the record is refused."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from memreel.errors import InvalidInput
from memreel.events.messages.shapes import PLAIN_KINDS
from memreel.events.messages.speakers import role_of
from memreel.importers.fields import field_of, fields_of, plain
from memreel.importers.items import Options

_TELLING = ("speaker", "sender", "author", "role", "fromme", "direction", "outgoing", "incoming")
_FLAGS = {
    **dict.fromkeys(("isuser", "ishuman", "fromuser", "iscreatedbyuser"), ("user", "assistant")),
    **dict.fromkeys(("isbot", "isai", "isassistant", "frombot"), ("assistant", "user")),
}
"""The role if it is true, and if it is false."""
_TRUTHS = {"true": 0, "yes": 0, "1": 0, "false": 1, "no": 1, "0": 1}
_MOST_SPEAKERS = 4
_LONGEST_NAME = 40


def speaker_in(record: Mapping[str, Any], options: Options) -> dict[str, Any]:
    """A turn's `role` and `name`."""
    fields = fields_of(record)
    who = record.get(options.speaker_column or "") or fields.get("speaker")
    flagged = _flagged(record)
    if isinstance(who, dict):
        flagged = flagged or _flagged(who)
        who = who.get("role") or who.get("name")
    name = fields.get("name") or (None if role_of(who) else who)
    role = fields.get("role") or role_of(who) or role_of(fields.get("type")) or flagged
    if not (role or name or options.role or fields.get("tool_calls")):
        _require_no_other_sign(record, fields)
    return {"role": role_of(role) or role or options.role, "name": name}


def telling_column(names: Sequence[str], rows: Sequence[Sequence[str]]) -> str | None:
    """A column that is not read, and whose first cells look like people taking turns."""
    full = [row for row in rows if len(row) >= len(names)]
    columns = {name: [row[n].strip() for row in full] for n, name in enumerate(names) if name}
    for name, cells in columns.items():
        field = field_of(name)
        if field == "role" or plain(name) in _FLAGS or (field == "type" and _are_roles(cells)):
            return None
        if field in ("speaker", "name") and (len(set(cells)) > 1 or _are_roles(cells)):
            return None
    unread = {name: cells for name, cells in columns.items() if not field_of(name)}
    return next((name for name, cells in unread.items() if _tells(name, cells)), None)


def is_read(name: str, options: Options) -> bool:
    return name == options.speaker_column or plain(name) in _FLAGS


def in_doubt(name: str) -> str:
    return (
        f"{name[:40]!r} seems to say who spoke; pass it as --speaker-column, "
        "or pass --role user if the user said all of it"
    )


def _are_roles(cells: Sequence[str]) -> bool:
    return bool(cells) and all(map(role_of, cells))


def _tells(name: str, cells: Sequence[str]) -> bool:
    if any(word in plain(name) for word in _TELLING):
        return True
    if not 1 < len(set(cells)) <= _MOST_SPEAKERS or max(map(len, cells)) > _LONGEST_NAME:
        return False
    changes = sum(a != b for a, b in pairwise(cells))
    are_names = all(cell[:1].isalpha() for cell in cells)
    take_turns = are_names and len(cells) > len(set(cells)) and 2 * changes >= len(cells)
    return take_turns or any(role_of(cell) == "user" for cell in cells) or _are_roles(cells)


def _flagged(record: Mapping[str, Any]) -> str | None:
    for key, value in record.items():
        if (roles := _FLAGS.get(plain(key))) and str(value).lower() in _TRUTHS:
            return roles[_TRUTHS[str(value).lower()]]
    return None


def _require_no_other_sign(record: Mapping[str, Any], fields: Mapping[str, Any]) -> None:
    if "content" not in fields:
        return
    kind = fields.get("type")
    if (kind.lower() if isinstance(kind, str) else kind) not in PLAIN_KINDS:
        raise InvalidInput(
            f"type: {str(kind)[:40]!r} is not a known kind of message; "
            "pass --role to say whose such records are"
        )
    for key, value in record.items():
        is_named_so = value not in (None, "") and any(word in plain(key) for word in _TELLING)
        if not field_of(key) and (is_named_so or role_of(value) == "assistant"):
            raise InvalidInput(in_doubt(key))
