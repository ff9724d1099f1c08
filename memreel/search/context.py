"""Hits as text for a prompt, within a budget.

    <memory>
    [3 March 2025]
    Ana (until 9 May 2025): I live in Oslo.
    assistant: Two things to pack:
    > boots and a hat.
    </memory>

A line that starts with `>` goes on from the one above, so stored text starts no line of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from typing import NamedTuple

from memreel.projections.rows import MemoryRow, TurnRow
from memreel.search.excerpt import excerpt, gist
from memreel.search.scored import Scored
from memreel.text.echo import CLOSING, OPENING, defused
from memreel.text.english.dates import MONTHS, with_dates

WHOLE_HITS = 6
"""The hits after these are less likely to matter, so they show only their gist."""
LONG_HIT_TOKENS = 200
LONG_HIT_SHARE = 1 / 3
"""A hit is cut to an excerpt if it is over both that many tokens and this share of what is left."""
USUAL_CHARACTERS_PER_TOKEN = 4
MOST_CHARACTERS_PER_TOKEN = 16
"""A text with more than this for each token of room is too long, without being counted."""
MOST_MISFITS = 8
"""When this many hits have been too long for the room that is left, the context is full."""

_VOICES = {"quoted": "quoting", "played": "pretending"}
_NOT_IN_A_NAME = str.maketrans("[]>:", "()) ")

Count = Callable[[str], int]


class Composed(NamedTuple):
    text: str
    shown: list[Scored]
    """Best first."""
    tokens: int


def compose(
    ranked: Sequence[Scored], budget: int, asked: Mapping[str, float], count: Count
) -> Composed:
    """Hits are taken best first, and shown in the order in which they were said.

    Lines are counted one by one, each with its line break: a tokenizer starts anew on each line.
    """
    used = count(f"{OPENING}\n") + count(CLOSING)
    days: dict[date, dict[str, Scored]] = {}
    shown: list[Scored] = []
    misfits = 0
    for hit in ranked:
        if hit.linked_to and not {one.row.id for one in shown}.issuperset(hit.linked_to):
            continue
        day = hit.row.local_at.date()
        heading = 0 if day in days else count(_heading(day))
        room = budget - used - heading
        if hit is not ranked[-1]:
            room = min(room, max(LONG_HIT_TOKENS, int(room * LONG_HIT_SHARE)))
        line = _fitted(hit, room, asked, count, place=len(shown))
        if line is None:
            if (misfits := misfits + 1) == MOST_MISFITS:
                break
        elif line not in days.get(day, ()):
            used += heading + count(line)
            days.setdefault(day, {})[line] = hit
            shown.append(hit)
    return Composed(_framed(days), shown, used) if shown else Composed("", [], 0)


def _fitted(
    hit: Scored, room: int, asked: Mapping[str, float], count: Count, *, place: int
) -> str | None:
    """A short hit is left out if it does not fit, unless the context would lack its best."""

    def fits(line: str) -> bool:
        return len(line) <= room * MOST_CHARACTERS_PER_TOKEN and count(line) <= room

    is_short = len(hit.text) <= LONG_HIT_TOKENS * USUAL_CHARACTERS_PER_TOKEN
    text = (
        gist(hit.text, asked) if is_short and place >= WHOLE_HITS and not _voice(hit) else hit.text
    )
    if is_short and isinstance(hit.row, TurnRow):
        text = with_dates(text, hit.row.local_at)
    if fits(line := _line(hit, text)):
        return line
    if is_short and place:
        return None
    part = excerpt(hit.text, asked, lambda text: fits(_line(hit, text)))
    return _line(hit, part) if part else None


def _framed(days: Mapping[date, Mapping[str, Scored]]) -> str:
    lines = [f"{OPENING}\n"]
    for day, hits in sorted(days.items()):
        said = sorted((hit.row.at, hit.row.seq, line) for line, hit in hits.items())
        lines += [_heading(day), *(line for *_, line in said)]
    return "".join([*lines, CLOSING])


def _heading(day: date) -> str:
    return f"[{_spelled(day)}]\n"


def _line(hit: Scored, text: str) -> str:
    row, notes = hit.row, list[str]()
    if row.role not in ("user", row.speaker):
        notes.append(row.role)
    if voice := _voice(hit):
        notes.append(voice)
    if hit.valid_until:
        notes.append(f"until {_spelled(hit.valid_until.astimezone(row.local_at.tzinfo))}")
    speaker = " ".join(row.speaker.translate(_NOT_IN_A_NAME).split()) or row.role
    label = f"{speaker} ({', '.join(notes)})" if notes else speaker
    body = "\n> ".join(filter(None, map(str.rstrip, text.strip().splitlines())))
    return defused(f"{label}: {body}\n")


def _voice(hit: Scored) -> str | None:
    """Whoever reads an excerpt of these could take it for the speaker's own word."""
    reading = hit.row.reading if isinstance(hit.row, MemoryRow) else None
    return _VOICES.get(reading.voice) if reading else None


def _spelled(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
