"""What filters and speakers' names match: exact keys, beside the words of a text."""

import json
from collections.abc import Hashable, Iterable, Iterator, Mapping

from pydantic import JsonValue

from memreel.events.query import Filters
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.text.english.terms import terms


def tags_of(row: MemoryRow | TurnRow, sources: Iterable[TurnRow]) -> set[Hashable]:
    """A row has one speaker, and the sessions and metadata of all its source turns."""
    tags: set[Hashable] = {("role", row.role), ("speaker", row.speaker.casefold())}
    if row.speaker != row.role and row.role != "tool":  # "get_weather" is nobody's name
        tags.update(map(name_tag, terms(row.speaker)))
    for turn in sources:
        tags.add(("session", turn.session_id))
        tags.update(_metadata_tags(turn.metadata))
    return tags


def tags_asked(filters: Filters) -> list[Hashable]:
    speaker = filters.speaker and filters.speaker.casefold()
    given = {"role": filters.role, "speaker": speaker, "session": filters.session_id}
    return [*(tag for tag in given.items() if tag[1]), *_metadata_tags(filters.metadata)]


def name_tag(term: str) -> Hashable:
    return ("name", term)


def _metadata_tags(metadata: Mapping[str, JsonValue]) -> Iterator[Hashable]:
    for key, value in metadata.items():
        # As in JSON, 1 equals 1.0 and does not equal true.
        plain = int(value) if isinstance(value, float) and value.is_integer() else value
        yield ("metadata", key, json.dumps(plain, sort_keys=True))
