"""What filters and speakers' names match: exact keys, beside the words of a text."""

from collections.abc import Hashable, Iterable

from pydantic import JsonValue

from memreel.events.conditions import canonical
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.text.english.terms import terms


def tags_of(row: MemoryRow | TurnRow, sources: Iterable[TurnRow]) -> set[Hashable]:
    """Whose it is, and for filters what all of its source turns have in common."""
    tags: set[Hashable] = {("role", row.role), ("speaker", row.speaker.casefold())}
    tags.add(scope_tag(row.scope))
    if row.speaker != row.role and row.role != "tool":  # "get_weather" is nobody's name
        tags.update(map(name_tag, terms(row.speaker)))
    return tags | set.intersection(*map(_filtered_by, sources))


def reading_tags(row: MemoryRow | TurnRow | None) -> set[Hashable]:
    if not (isinstance(row, MemoryRow) and row.reading):
        return set()
    return {("category", row.reading.category), ("about", row.reading.about)}


def scope_tag(scope: str | None) -> Hashable:
    return ("scope", scope)


def name_tag(term: str) -> Hashable:
    return ("name", term)


def metadata_tag(key: str, value: JsonValue) -> Hashable:
    return ("metadata", key, canonical(value))


def first_with_a_value(key: str) -> Hashable:
    """Marks one turn for each value that a key has had, so that comparisons can find them all."""
    return ("first", key)


def _filtered_by(turn: TurnRow) -> set[Hashable]:
    return {
        ("only role", turn.role),
        ("only speaker", turn.speaker.casefold()),
        ("session", turn.session_id),
        *(metadata_tag(key, value) for key, value in turn.metadata.items()),
    }
