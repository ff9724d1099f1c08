"""LoCoMo and LongMemEval, read into one shape.

`load` takes `locomo10.json` or `longmemeval_s.json` as published, or JSON Lines that already hold
one `Conversation` each. Questions that have no answer (LoCoMo's adversarial ones, LongMemEval's
abstentions) or no evidence among the turns are left out.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ijson
from pydantic import BaseModel

from memreel.errors import InvalidInput

if TYPE_CHECKING:
    from memreel import Memory

Row = dict[str, Any]

TURN_GAP = timedelta(seconds=10)
"""Both sets date only their sessions, so the turns of one are set this far apart."""

LOCOMO_KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# The published citations include "D8:6; D9:17", "D:11:26" and "D30:05".
_CITATION = re.compile(r"D:?(\d+):0*(\d+)")


class Turn(BaseModel, frozen=True):
    id: str
    role: str
    name: str | None = None
    content: str
    at: datetime
    session_id: str

    def message(self) -> Row:
        """The turn as `Memory.add` takes it."""
        return self.model_dump(mode="json", exclude_none=True)


class Question(BaseModel, frozen=True, coerce_numbers_to_str=True):
    question: str
    answer: str
    evidence: tuple[str, ...]
    """The ids of the turns that hold the answer."""
    kind: str


class Conversation(BaseModel, frozen=True):
    id: str
    asked_at: datetime
    turns: tuple[Turn, ...]
    questions: tuple[Question, ...]

    @property
    def characters(self) -> int:
        return sum(len(turn.content) for turn in self.turns)

    def sessions(self) -> list[list[Turn]]:
        return [list(run) for _, run in groupby(self.turns, key=lambda turn: turn.session_id)]

    def live_through(self, memory: "Memory") -> None:
        """Add one session after another, with a sleep at the end of each."""
        for session in self.sessions():
            memory.add([turn.message() for turn in session], user_id=self.id)
            memory.sleep(user_id=self.id, now=session[-1].at)


def import_into(memory: "Memory", chats: Sequence[Conversation]) -> None:
    """Add all the sessions of all, and then sleep each user once."""
    for chat in chats:
        for session in chat.sessions():
            memory.add([turn.message() for turn in session], user_id=chat.id)
    for chat in chats:
        memory.sleep(user_id=chat.id, now=max(turn.at for turn in chat.turns))


def load(path: str | Path, first: int | None = None) -> list[Conversation]:
    """The conversations that have a question, or the `first` of them."""
    try:
        asked = (chat for chat in map(_conversation, _rows(Path(path))) if chat.questions)
        chats = list(islice(asked, first))
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (ijson.JSONError, KeyError, TypeError, ValueError) as error:
        raise InvalidInput(f"{path} is not a LoCoMo or LongMemEval file") from error
    if not chats:
        raise InvalidInput(f"{path} holds no question with evidence")
    return chats


def _rows(path: Path) -> Iterator[Row]:
    # Streamed, because LongMemEval is hundreds of megabytes and a run often wants a few rows.
    with path.open("rb") as file:
        prefix = "item" if file.peek().lstrip().startswith(b"[") else ""
        yield from ijson.items(file, prefix, multiple_values=True, use_float=True)


def _conversation(row: Row) -> Conversation:
    match row:
        case {"conversation": _, "qa": _}:
            return _locomo(row)
        case {"haystack_sessions": _}:
            return _longmemeval(row)
    return Conversation.model_validate(row)


def _locomo(row: Row) -> Conversation:
    turns = tuple(_locomo_turns(row["conversation"]))
    known = {turn.id for turn in turns}
    questions = []
    for qa in row["qa"]:
        cited = (f"D{session}:{n}" for session, n in _CITATION.findall(" ".join(qa["evidence"])))
        evidence = tuple(turn_id for turn_id in dict.fromkeys(cited) if turn_id in known)
        if evidence and (kind := LOCOMO_KINDS.get(qa["category"])):
            questions.append(
                Question(question=qa["question"], answer=qa["answer"], evidence=evidence, kind=kind)
            )
    return Conversation(
        id=row["sample_id"].removeprefix("conv-"),
        asked_at=max(turn.at for turn in turns),
        turns=turns,
        questions=tuple(questions),
    )


def _locomo_turns(chat: Row) -> Iterator[Turn]:
    # Some conversations date more sessions than they hold.
    numbers = sorted(
        int(found[1]) for key in chat if (found := re.fullmatch(r"session_(\d+)", key))
    )
    for number in numbers:
        start = _time(chat[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        for index, said in enumerate(chat[f"session_{number}"]):
            caption = said.get("blip_caption")
            yield Turn(
                id=said["dia_id"],
                role="user",
                name=said["speaker"],
                content=said["text"].strip() + (f" [photo: {caption}]" if caption else ""),
                at=start + index * TURN_GAP,
                session_id=f"s{number}",
            )


def _longmemeval(row: Row) -> Conversation:
    layout = "%Y/%m/%d (%a) %H:%M"
    turns, evidence = [], []
    # Sessions go by position, because a history may hold one session id twice.
    sessions = zip(row["haystack_dates"], row["haystack_sessions"], strict=True)
    for number, (date, session) in enumerate(sessions):
        for index, said in enumerate(session):
            turn = Turn(
                id=f"s{number}:{index}",
                role=said["role"],
                content=said["content"],
                at=_time(date, layout) + index * TURN_GAP,
                session_id=f"s{number}",
            )
            turns.append(turn)
            if said.get("has_answer"):
                evidence.append(turn.id)
    question = Question(
        question=row["question"],
        answer=row["answer"],
        evidence=tuple(evidence),
        kind=row["question_type"],
    )
    return Conversation(
        id=row["question_id"],
        asked_at=_time(row["question_date"], layout),
        turns=tuple(turns),
        questions=(question,) if evidence and not row["question_id"].endswith("_abs") else (),
    )


def _time(text: str, layout: str) -> datetime:
    return datetime.strptime(text, layout).replace(tzinfo=UTC)
