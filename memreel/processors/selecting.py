"""Which turns, corrections and queries a selection means. Rewound ones are still on disk."""

import re
import unicodedata
from collections.abc import Iterator

from pydantic import JsonValue

from memreel.events.base import Payload
from memreel.events.envelope import Event
from memreel.events.intake import TurnRecorded
from memreel.events.selection import Selection
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors.erasure import Events
from memreel.projections.state import State
from memreel.reading.corpus import ordinary_words
from memreel.text.english.thread import Thread
from memreel.text.tokens import CJK

_ACCENT = re.compile("[\u0300-\u036f]")
_SPACED_LETTER = rf"[^\W_{CJK}\u0e00-\u0e7f]"
"""Only in a script that puts spaces between words does a mention have to stand alone."""


def selected(selection: Selection, history: Events, state: State) -> set[int]:
    matching = {event.seq for event in history if _matches(selection, event, state)}
    if not selection.mentioning:
        return matching
    return matching.intersection(_about(_pattern(selection.mentioning), history, state))


def _matches(selection: Selection, event: Event[Payload], state: State) -> bool:
    speaker = session_id = None
    match data := event.data:
        case TurnRecorded():
            speaker, session_id, scopes = data.name or data.role, data.session_id, {data.scope}
        case MemoriesRecalled():
            session_id, scopes = data.query.filters.session_id, {*(data.scopes or ())}
        case MemoryCorrected() if selection.mentioning:
            memory = state.memories.get(data.memory_id)
            scopes = {memory.scope if memory else None}
        case _:
            return False
    return (
        (not selection.speaker or selection.speaker.casefold() == (speaker or "").casefold())
        and selection.session_id in (None, session_id)
        and selection.scope in (None, *scopes)
        and (not selection.until or event.at < selection.until)
    )


def _about(mention: re.Pattern[str], history: Events, state: State) -> Iterator[int]:
    threads: dict[tuple[str | None, str | None], Thread] = {}
    for event in history:
        match data := event.data:
            case TurnRecorded():
                row, place = state.turns.get(event.seq), (data.session_id, data.scope)
                words = _plain(state.words_of(row) if row else data.content)
                if named := mention.search(words):
                    threads[place] = Thread(named, data.role, ordinary_words())
                goes_on = named or (
                    place in threads and threads[place].goes_on_in(words, data.role)
                )
                labels = [data.name, data.session_id, data.metadata]
                if goes_on or _holds(mention, labels):
                    yield event.seq
            case MemoriesRecalled() if _holds(mention, _asked(data)):
                yield event.seq
            case MemoryCorrected() if _holds(mention, data.text):
                yield event.seq


def _asked(recall: MemoriesRecalled) -> JsonValue:
    filters = recall.query.filters
    return [recall.query.text, filters.speaker, filters.session_id, filters.metadata]


def _holds(mention: re.Pattern[str], value: object) -> bool:
    match value:
        case dict():
            return _holds(mention, [*value, *value.values()])
        case list():
            return any(_holds(mention, inner) for inner in value)
    return value is not None and bool(mention.search(_plain(str(value))))


def _pattern(mention: str) -> re.Pattern[str]:
    """A tool's call holds its text as JSON, where a line starts after `\\n`."""
    plain = _plain(mention).strip()
    start = rf"(?:(?<!{_SPACED_LETTER})|(?<=\\[nt]))" if re.match(_SPACED_LETTER, plain) else ""
    end = rf"(?!{_SPACED_LETTER})" if re.match(_SPACED_LETTER, plain[-1]) else ""
    return re.compile(start + r"[\s._-]+".join(map(re.escape, plain.split())) + end, re.IGNORECASE)


def _plain(text: str) -> str:
    """So that "Zoe" finds "Zoë", and "O'Neil" finds "O’Neil"."""
    if text.isascii():
        return text
    bare = _ACCENT.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare).replace("’", "'")
