"""Ten months of talk between an assistant and Ana, who is made up, as is all that she says.

She moves, changes her job, goes off espresso and plans a trip. Late one night in October she gets
her sister's birthday wrong: that turn is `WRONG_TURN`, and the right date was given in February.
"""

import json
from collections.abc import Iterator
from importlib.resources import files
from itertools import groupby
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from memreel.store.memory import Memory

WRONG_TURN = "wrong-turn"


def sessions() -> Iterator[list[dict[str, Any]]]:
    """The messages of each session, oldest first."""
    lines = (files(__name__) / "conversation.jsonl").read_text(encoding="utf-8").splitlines()
    for _, session in groupby(map(json.loads, lines), key=lambda turn: turn["session_id"]):
        yield list(session)


def play(memory: "Memory", user_id: str = "ana") -> None:
    """Add the conversation as it happened: a session, then a sleep at the time that it ended."""
    for session in sessions():
        memory.add(session, user_id=user_id)
        memory.sleep(user_id=user_id, now=session[-1]["at"])
