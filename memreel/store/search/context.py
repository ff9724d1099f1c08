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

from memreel.store.search.excerpt import excerpt
from memreel.store.search.scored import Scored
from memreel.text.dates import MONTHS
from memreel.text.echo import CLOSING, OPENING, defused

LONG_HIT_TOKENS = 200
LONG_HIT_SHARE = 1 / 3
"""A hit is cut to an excerpt if it is over both that many tokens and this share of what is left."""
USUAL_CHARACTERS_PER_TOKEN = 4
MOST_CHARACTERS_PER_TOKEN = 16
"""A text with more than this for each token of room is too long, without being counted."""
MOST_MISFITS = 8
"""When this many hits have been too long for the room that is left, the context is full."""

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
        day = hit.row.local_at.date()
        heading = 0 if day in days else count(_heading(day))
        room = budget - used - heading
        if hit is not ranked[-1]:
            room = min(room, max(LONG_HIT_TOKENS, int(room * LONG_HIT_SHARE)))
        line = _fitted(hit, room, asked, count, is_best=not shown)
        if line is None:
            if (misfits := misfits + 1) == MOST_MISFITS:
                break
        elif line not in days.get(day, ()):
            used += heading + count(line)
            days.setdefault(day, {})[line] = hit
            shown.append(hit)
    return Composed(_framed(days), shown, used) if shown else Composed("", [], 0)


def _fitted(
    hit: Scored, room: int, asked: Mapping[str, float], count: Count, *, is_best: bool
) -> str | None:
    """A short hit is whole or left out, unless the context would otherwise lack its best."""

    def fits(line: str) -> bool:
        return len(line) <= room * MOST_CHARACTERS_PER_TOKEN and count(line) <= room

    if fits(whole := _line(hit, hit.text)):
        return whole
    if not is_best and len(whole) <= LONG_HIT_TOKENS * USUAL_CHARACTERS_PER_TOKEN:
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
    if hit.valid_until:
        notes.append(f"until {_spelled(hit.valid_until.astimezone(row.local_at.tzinfo))}")
    speaker = " ".join(row.speaker.translate(_NOT_IN_A_NAME).split()) or row.role
    label = f"{speaker} ({', '.join(notes)})" if notes else speaker
    body = "\n> ".join(filter(None, map(str.rstrip, text.strip().splitlines())))
    return defused(f"{label}: {body}\n")


def _spelled(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
