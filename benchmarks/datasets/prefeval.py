"""PrefEval's `benchmark_dataset`: preferences, each with a request that does not name it.

PrefEval has no histories, so they are put together here. Each takes two preferences from every
topic, one said outright and one in passing, and gives each a session, two days apart. One said
outright follows an exchange of PrefEval's own filler. One in passing is taken to lie in the user's
turn that has most of its words, and is not asked for if none has a third of them.

The form in which the user picks from a list is left out, because no one turn holds the preference.
Every request needs a memory, so these histories cannot measure noise.
"""

import json
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import chain, cycle, pairwise, zip_longest
from pathlib import Path

from benchmarks.datasets.shape import Conversation, Question, Row, Turn, session_of
from benchmarks.words import stems

OUTRIGHT = "explicit_preference"
IN_PASSING = "implicit_preference/persona-driven"
FILLER = "filtered_inter_turns.json"

START = datetime(2025, 1, 6, 9, tzinfo=UTC)
SESSION_GAP = timedelta(days=2)
LEAST_OVERLAP = 1 / 3

Said = list[tuple[str, str]]


def conversations(folder: Path) -> Iterator[Conversation]:
    filler = cycle(_exchanges(_rows(folder / FILLER)))
    # Both forms hold the same preferences in the same order, and none is to be said twice.
    columns = []
    for topic in sorted((folder / OUTRIGHT).glob("*.json")):
        columns += [_rows(topic)[::2], _rows(folder / IN_PASSING / topic.name)[1::2]]
    for number, rows in enumerate(zip_longest(*columns)):
        yield _history(f"pref{number}", [row for row in rows if row], filler)


def _rows(path: Path) -> list[Row]:
    return list(json.loads(path.read_bytes()))


def _exchanges(chats: Sequence[Row]) -> list[Said]:
    said = [(turn["role"], turn["content"]) for chat in chats for turn in chat["conversation"]]
    return [[one, two] for one, two in pairwise(said) if (one[0], two[0]) == ("user", "assistant")]


def _history(name: str, rows: Sequence[Row], filler: Iterator[Said]) -> Conversation:
    turns: list[Turn] = []
    questions = []
    for number, row in enumerate(rows):
        kind, said = _disclosure(row, filler)
        session = session_of(number, START + number * SESSION_GAP, said)
        turns += session
        if holder := _holder(row["preference"], session):
            questions.append(Question(question=row["question"], evidence=(holder.id,), kind=kind))
    return Conversation(
        id=name, asked_at=turns[-1].at, turns=tuple(turns), questions=tuple(questions)
    )


def _disclosure(row: Row, filler: Iterator[Said]) -> tuple[str, Said]:
    if "conversation" in row:
        exchanges = row["conversation"].values()
        return "in-passing", list(chain.from_iterable(pair.items() for pair in exchanges))
    return "outright", [*next(filler, []), ("user", row["preference"]), ("assistant", "Noted.")]


def _holder(preference: str, session: Sequence[Turn]) -> Turn | None:
    words = set(stems(preference))
    shared = {t: len(words.intersection(stems(t.content))) for t in session if t.role == "user"}
    best = max(shared, key=shared.__getitem__)
    return best if shared[best] >= LEAST_OVERLAP * len(words) else None
