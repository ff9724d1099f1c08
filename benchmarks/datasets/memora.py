"""Memora: one person's `conversations` and `evaluation_questions_*.json`.

Memora cites sessions, and marks the turns in them that are worth remembering. The first marked turn
of a session stands for it. Questions that ask for a whole document back are left out, because their
evidence is no single turn.

Each session records what it adds, changes or deletes, which joins a taste or a task to the turn
that withdraws it. A statement that does not use its record's words cannot be followed into a
memory, so it counts neither as ended nor as standing.
"""

import json
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import timedelta
from pathlib import Path

from benchmarks.datasets.shape import (
    Conversation,
    Question,
    Row,
    Statement,
    Turn,
    Withdrawn,
    session_of,
    utc,
)
from benchmarks.words import stems

QUESTIONS = "evaluation_questions_*.json"
FIRST_SESSION, SESSION_GAP = timedelta(hours=6), timedelta(minutes=20)
"""Sessions have a date but no time."""


def conversation(questions: Path) -> Conversation:
    asked = json.loads(questions.read_bytes())
    files = sorted((questions.parent / "conversations").glob("session_*.json"))
    records = [json.loads(file.read_bytes()) for file in files]
    turns: list[Turn] = []
    facts: list[Turn] = []
    openers: dict[int, Turn] = {}
    for record, session in zip(records, _sessions(records), strict=True):
        turns += session
        lines = zip(session, record["conversation"], strict=True)
        if marked := [turn for turn, line in lines if line.get("share_memory")]:
            facts += marked
            openers[record["session_id"]] = marked[0]
    ended, standing = _statements(records, openers)
    return Conversation(
        id=asked["persona"],
        asked_at=max(turn.at for turn in turns),
        turns=tuple(turns),
        questions=tuple(_questions(asked["questions"], openers)),
        facts=frozenset(turn.id for turn in facts),
        ended=tuple(ended),
        standing=tuple(standing),
    )


def _sessions(records: Sequence[Row]) -> Iterator[list[Turn]]:
    earlier = Counter[str]()
    for record in records:
        day = record["date"]
        start = utc(day, "%Y-%m-%d") + FIRST_SESSION + earlier[day] * SESSION_GAP
        earlier[day] += 1
        said = (
            ("user" if line["speaker"].startswith("user") else "assistant", line["message"])
            for line in record["conversation"]
        )
        yield session_of(record["session_id"], start, said)


def _questions(by_task: Mapping[str, list[Row]], openers: Mapping[int, Turn]) -> Iterator[Question]:
    for task, rows in by_task.items():
        for row in rows:
            cited = dict.fromkeys(_cited_sessions(row["memory_evidence"]))
            if evidence := tuple(openers[number].id for number in cited if number in openers):
                yield Question(question=row["question"], evidence=evidence, kind=task)


def _cited_sessions(evidence: object) -> Iterator[int]:
    """Each kind of question nests them in its own way."""
    match evidence:
        case {"content_data": _}:
            return
        case {"session_id": int(number)}:
            yield number
        case dict():
            yield from _cited_sessions(list(evidence.values()))
        case list():
            for part in evidence:
                yield from _cited_sessions(part)


def _statements(
    records: Sequence[Row], openers: Mapping[int, Turn]
) -> tuple[list[Withdrawn], list[Statement]]:
    ended: list[Withdrawn] = []
    standing: dict[tuple[str, str], Statement] = {}
    for record in records:
        if not (change := _change(record)):
            continue
        shelf, old, new = change
        turn = openers.get(record["session_id"])
        if (gone := standing.pop((shelf, old), None)) and turn:
            ended.append(Withdrawn(turn=gone.turn, value=old, by=turn.id))
        if turn and record["operation"] != "delete" and set(stems(new)) <= set(stems(turn.content)):
            standing[shelf, new] = Statement(turn=turn.id, value=new)
    return ended, list(standing.values())


def _change(record: Row) -> tuple[str, str, str] | None:
    """The list that a session changes, the item that it takes off, and the one that it names."""
    match record["session_type"], record.get("operation_details"):
        case "preference", {"subcategory": shelf, "item": str(item)} as details:
            old = details.get("old_item") or item
        case "activity", {"category": "todo_list" as shelf, "item": {"description": item}}:
            old = item
        case _:
            return None
    return shelf, "" if record["operation"] == "add" else old, item
