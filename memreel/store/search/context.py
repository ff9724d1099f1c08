"""Hits as text for a prompt, within a budget.

    <memory>
    [3 March 2025]
    Ana (until 9 May 2025): I live in Oslo.
    assistant: Two things to pack:
    > - boots
    </memory>

A line that starts with `>` goes on from the one above, so stored text can start no line of its own.
"""

from collections.abc import Callable, Iterable, Mapping
from datetime import date

from memreel.projections.index import Row
from memreel.store.search.excerpt import excerpt
from memreel.store.search.ranking import Scored
from memreel.text.dates import MONTHS
from memreel.text.echo import CLOSING, OPENING, defused

LONG_HIT_TOKENS = 200
"""A hit is cut down to an excerpt if it is over both this and a quarter of the budget."""
MOST_CHARACTERS_PER_TOKEN = 16
"""A text with more than this for each token of room is too long, without being counted."""
MOST_MISFITS = 8
"""When this many hits have been too long for the room that is left, the context is full."""

_BRACKETS = str.maketrans("[]>", "())")


def compose(
    ranked: Iterable[Scored], budget: int, asked: Mapping[str, float], count: Callable[[str], int]
) -> tuple[str, list[Scored], int]:
    """The text, the hits that it shows and its tokens. `count` is given one line at a time."""
    used = count(f"{OPENING}\n") + count(CLOSING)
    days: dict[date, list[tuple[Row, str]]] = {}
    shown: list[Scored] = []
    misfits = 0
    for hit in ranked:
        day = hit.row.local_at.date()
        heading = 0 if day in days else count(_heading(day))
        room = min(budget - used - heading, max(LONG_HIT_TOKENS, budget // 4))
        if line := _fitted(hit, room, asked, count, cut=not shown or room >= LONG_HIT_TOKENS):
            used += heading + count(line)
            days.setdefault(day, []).append((hit.row, line))
            shown.append(hit)
        elif (misfits := misfits + 1) == MOST_MISFITS:
            break
    if not shown:
        return "", [], 0
    lines = [f"{OPENING}\n"]
    for day in sorted(days):
        lines.append(_heading(day))
        lines += (line for _, line in sorted(days[day], key=lambda e: (e[0].at, e[0].seq)))
    return "".join([*lines, CLOSING]), shown, used


def _fitted(
    hit: Scored, room: int, asked: Mapping[str, float], count: Callable[[str], int], *, cut: bool
) -> str | None:
    def fits(text: str) -> bool:
        return len(text) <= room * MOST_CHARACTERS_PER_TOKEN and count(_line(hit, text)) <= room

    if fits(hit.text):
        return _line(hit, hit.text)
    part = excerpt(hit.text, asked, fits) if cut and room > 0 else ""
    return _line(hit, part) if part else None


def _heading(day: date) -> str:
    return f"[{_spelled(day)}]\n"


def _line(hit: Scored, text: str) -> str:
    row, notes = hit.row, []
    if row.role not in ("user", row.speaker):
        notes.append(row.role)
    if hit.valid_until:
        notes.append(f"until {_spelled(hit.valid_until.astimezone(row.local_at.tzinfo))}")
    speaker = " ".join(row.speaker.split()).translate(_BRACKETS)
    label = f"{speaker} ({', '.join(notes)})" if notes else speaker
    body = "\n> ".join(line.rstrip() for line in text.strip().splitlines() if line.strip())
    return defused(f"{label}: {body}\n")


def _spelled(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
