"""Hits as text for a prompt, within a budget.

    <memory>
    [Profile]
    Ana: Keep your answers short.
    [3 March 2025]
    Ana (until 9 May 2025): I live in Oslo.
    assistant: Two things to pack:
    > boots and a hat.
    </memory>

A line that starts with `>` goes on from the one above, so stored text starts no line of its own.
"""

from collections.abc import Callable, Mapping, Sequence
from datetime import date
from functools import lru_cache

from memreel.projections.rows import MemoryRow, TurnRow
from memreel.search.excerpt import clipped, excerpt, gist
from memreel.search.scored import Scored
from memreel.text.echo import CLOSING, OPENING, PROFILE, defused
from memreel.text.english.dates import MONTHS, with_dates

WHOLE_HITS = 4
"""The hits after these are less likely to matter, so they show only their gist."""
FLUENT_HITS = 6
"""Those after these may lose small words too, which reads badly but fits more."""
LONG_HIT_TOKENS = 200
LONG_HIT_SHARE = 1 / 3
"""A hit is cut to an excerpt if it is over both that many tokens and this share of what is left."""
USUAL_CHARACTERS_PER_TOKEN = 4
MOST_CHARACTERS_PER_TOKEN = 16
"""A text with more than this for each token of room is too long, without being counted."""
MOST_MISFITS = 8
"""When this many hits have been too long for the room that is left, the context is full."""

UNDATED = ("instruction", "constraint")

_VOICES = {"quoted": "quoting", "played": "pretending"}
_NOT_IN_A_NAME = str.maketrans("[]>", "())")

Count = Callable[[str], int]


class Page:
    """Lines are counted one by one, each with its line break: a tokenizer starts anew on each."""

    def __init__(self, budget: int, count: Count, names_streams: bool) -> None:
        self._budget, self._count, self._names_streams = budget, count, names_streams
        self._used = count(f"{OPENING}\n") + count(CLOSING)
        self._profile: list[tuple[Scored, str]] = []
        self._days: dict[date, dict[str, Scored]] = {}
        self._shown: set[tuple[str, str]] = set()
        self._is_crowded = False

    @property
    def tokens(self) -> int:
        return self._used if self._shown else 0

    @property
    def text(self) -> str:
        lines = [f"{OPENING}\n", *([f"{PROFILE}\n"] if self._profile else [])]
        lines += [line for _, line in self._profile]
        for day, hits in sorted(self._days.items()):
            said = sorted((hit.row.at, hit.row.seq, line) for line, hit in hits.items())
            lines += [_heading(day), *(line for *_, line in said)]
        return "".join([*lines, CLOSING]) if self._shown else ""

    def shows(self, hit: Scored) -> bool:
        return (hit.user_id, hit.row.id) in self._shown

    def introduce(self, lines: Sequence[Scored], budget: int) -> list[Scored]:
        """Open with as many of the profile's lines as fit in `budget`, each before its updates."""
        shown, misfits = self._profile, 0
        for hit in filter(self._is_free, lines):
            heading = 0 if shown else self._count(f"{PROFILE}\n")
            line = self._line(hit, hit.excerpt or hit.text, is_dated=hit.category not in UNDATED)
            if not self._fits(line, min(budget, self._budget) - self._used - heading):
                if (misfits := misfits + 1) == MOST_MISFITS:
                    break
                continue
            self._shown.add((hit.user_id, hit.row.id))
            if all(line != other for _, other in shown):
                self._used += heading + self._count(line)
                follow = (
                    place
                    for place, (one, _) in enumerate(shown)
                    if one.row.id in hit.linked_to or int(one.score) < int(hit.score)
                )
                shown.insert(min(follow, default=len(shown)), (hit, line))
        return [hit for hit, _ in shown]

    def fill(self, ranked: Sequence[Scored], asked: Mapping[str, float]) -> list[Scored]:
        """Hits are taken best first, and shown in the order in which they were said."""
        shown: list[Scored] = []
        misfits = 0
        size = sum(len(hit.text) for hit in ranked) / USUAL_CHARACTERS_PER_TOKEN
        self._is_crowded = size > self._budget - self._used
        for hit in filter(self._is_free, ranked):
            if self.shows(hit):
                shown.append(hit)
                continue
            day = hit.row.local_at.date()
            heading = 0 if day in self._days else self._count(_heading(day))
            room = self._budget - self._used - heading
            if hit is not ranked[-1]:
                room = min(room, max(LONG_HIT_TOKENS, int(room * LONG_HIT_SHARE)))
            text, line = self._fitted(hit, room, asked, place=len(shown))
            if not text:
                if (misfits := misfits + 1) == MOST_MISFITS:
                    break
            elif line not in self._days.get(day, ()):
                self._used += heading + self._count(line)
                self._days.setdefault(day, {})[line] = hit
                self._shown.add((hit.user_id, hit.row.id))
                shown.append(_showing(hit, text))
        return shown

    def _is_free(self, hit: Scored) -> bool:
        """Whether all that it may not be shown without is there."""
        return all((hit.user_id, key) in self._shown for key in (*hit.linked_to, *hit.replaced_by))

    def _fits(self, line: str, room: int) -> bool:
        return len(line) <= room * MOST_CHARACTERS_PER_TOKEN and self._count(line) <= room

    def _fitted(
        self, hit: Scored, room: int, asked: Mapping[str, float], *, place: int
    ) -> tuple[str, str]:
        """A short hit is left out if it does not fit, unless the context would lack its best."""
        is_short = len(hit.text) <= LONG_HIT_TOKENS * USUAL_CHARACTERS_PER_TOKEN
        is_abridged = is_short and place >= WHOLE_HITS and not _voice(hit)
        text = self._abridged(hit, asked, place) if is_abridged else hit.text
        if is_short and isinstance(hit.row, TurnRow):
            text = with_dates(text, hit.row.local_at)
        if self._fits(line := self._line(hit, text), room):
            return text, line
        if is_short and place:
            return "", ""
        text = excerpt(hit.text, asked, lambda part: self._fits(self._line(hit, part), room))
        return text, self._line(hit, text)

    def _abridged(self, hit: Scored, asked: Mapping[str, float], place: int) -> str:
        text = gist(hit.text, asked)
        if self._is_crowded and place >= FLUENT_HITS and hit.turn.kept:
            return clipped(text, hit.turn.content, hit.turn.kept)
        return text

    def _line(self, hit: Scored, text: str, *, is_dated: bool = False) -> str:
        row, notes = hit.row, list[str]()
        if self._names_streams:
            notes.append(f"in {_plain(hit.user_id)}")
        if row.role not in ("user", row.speaker):
            notes.append(row.role)
        if voice := _voice(hit):
            notes.append(voice)
        if is_dated:
            notes.append(_spelled(row.local_at))
        if hit.valid_until:
            notes.append(f"until {_spelled(hit.valid_until.astimezone(row.local_at.tzinfo))}")
        return _written(row.speaker, row.role, ", ".join(notes), text)


@lru_cache(maxsize=4096)
def _written(speaker: str, role: str, notes: str, text: str) -> str:
    name = _plain(speaker.replace(":", " ")) or role
    body = "\n> ".join(filter(None, map(str.rstrip, text.strip().splitlines())))
    return defused(f"{name} ({notes}): {body}\n" if notes else f"{name}: {body}\n")


def _showing(hit: Scored, text: str) -> Scored:
    return hit if text == hit.text else hit._replace(excerpt=text)


def _plain(name: str) -> str:
    return " ".join(name.translate(_NOT_IN_A_NAME).split())


def _heading(day: date) -> str:
    return f"[{_spelled(day)}]\n"


def _voice(hit: Scored) -> str | None:
    """Whoever reads an excerpt of these could take it for the speaker's own word."""
    reading = hit.row.reading if isinstance(hit.row, MemoryRow) else None
    return _VOICES.get(reading.voice) if reading else None


def _spelled(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
