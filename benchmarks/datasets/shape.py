"""The one shape that every set is read into."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import TYPE_CHECKING, Any, Self

from pydantic import BaseModel, model_validator

if TYPE_CHECKING:
    from memreel import Memory

Row = dict[str, Any]

TURN_GAP = timedelta(seconds=10)
"""No set dates its turns, so those of one session are set this far apart."""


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
    answer: str = ""
    evidence: tuple[str, ...]
    """The ids of the turns that hold the answer. There are none if the message needs no memory."""
    kind: str


class Statement(BaseModel, frozen=True):
    turn: str
    value: str
    """What the statement is about, such as a title or a task."""


class Withdrawn(Statement, frozen=True):
    by: str
    """The turn that takes it back."""


class Conversation(BaseModel, frozen=True):
    id: str
    asked_at: datetime
    turns: tuple[Turn, ...]
    questions: tuple[Question, ...]
    facts: frozenset[str] = frozenset()
    """The turns that are worth remembering, in a set that labels them."""
    ended: tuple[Withdrawn, ...] = ()
    standing: tuple[Statement, ...] = ()

    @model_validator(mode="after")
    def _labels_name_turns(self) -> Self:
        named = {turn for question in self.questions for turn in question.evidence}
        named |= {statement.turn for statement in (*self.ended, *self.standing)}
        named |= self.facts | {statement.by for statement in self.ended}
        if unknown := named - {turn.id for turn in self.turns}:
            raise ValueError(f"{self.id} has no turn {min(unknown)}")
        return self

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


def session_of(number: int, start: datetime, said: Iterable[tuple[str, str]]) -> list[Turn]:
    """`said` holds the role and the content of each turn."""
    return [
        Turn(
            id=f"s{number}:{index}",
            role=role,
            content=content,
            at=start + index * TURN_GAP,
            session_id=f"s{number}",
        )
        for index, (role, content) in enumerate(said)
    ]


def utc(text: str, layout: str) -> datetime:
    return datetime.strptime(text, layout).replace(tzinfo=UTC)
