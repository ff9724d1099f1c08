"""All that is held about one user, and nothing of anyone else."""

from collections.abc import Iterator
from datetime import datetime, timedelta, timezone
from typing import Literal

from pydantic import JsonValue

from memreel.events import use
from memreel.events.base import Frozen, Payload, Role, utc_now
from memreel.events.envelope import Event
from memreel.events.intake import TurnRecorded
from memreel.events.operation import Erased, Rewound
from memreel.events.query import Query
from memreel.projections.state import State
from memreel.runtime.node import Node
from memreel.search.results import Remembered, remembered


class ExportedTurn(Frozen):
    id: str
    role: Role
    name: str | None = None
    content: str
    """Of a turn that has expired, what its memories keep."""
    at: datetime
    session_id: str | None = None
    scope: str | None = None
    metadata: dict[str, JsonValue] = {}
    forgotten: bool = False
    expired: bool = False


class ExportedEdit(Frozen):
    kind: Literal["corrected", "forgotten", "pinned", "unpinned", "restored", "rewound", "erased"]
    at: datetime
    memory_id: str | None = None
    text: str | None = None
    """Of a correction."""


class ExportedRecall(Frozen):
    at: datetime
    query: Query
    hit_ids: tuple[str, ...]
    """Of the hits from this user's own stream."""


class Export(Frozen):
    about: Literal["memreel export"] = "memreel export"
    """`import` knows the file by this. It stays first if a tool sorts the keys."""
    user_id: str
    exported_at: datetime
    turns: tuple[ExportedTurn, ...]
    memories: tuple[Remembered, ...]
    edits: tuple[ExportedEdit, ...]
    recalls: tuple[ExportedRecall, ...]
    rewound: tuple[ExportedTurn, ...] = ()
    """Turns that a rewind took back. The log still holds them, and `import` leaves them out."""


def export(node: Node, user_id: str) -> Export:
    if node.unrecorded(user_id):  # an export that lacked them would pass for a whole one
        node.drain(user_id, forming=False)
    history = list((stream := node.past(user_id)).history())
    state = stream.state
    said = [(e.seq, _turn(e, e.data, state)) for e in history if isinstance(e.data, TurnRecorded)]
    return Export(
        user_id=user_id,
        exported_at=utc_now(),
        turns=tuple(turn for seq, turn in said if seq in state.turns),
        memories=tuple(remembered(memory, state) for memory in state.memories.values()),
        edits=tuple(dict.fromkeys(edit for event in history for edit in _edits(event, state))),
        recalls=tuple(
            ExportedRecall(
                at=event.at,
                query=recall.query,
                hit_ids=tuple(hit.id for hit in recall.hits if not hit.user_id),
            )
            for event in history
            if isinstance(recall := event.data, use.MemoriesRecalled)
        ),
        rewound=tuple(turn for seq, turn in said if seq not in state.turns),
    )


def _turn(event: Event[Payload], said: TurnRecorded, state: State) -> ExportedTurn:
    at = event.at.astimezone(timezone(timedelta(minutes=said.utc_offset_minutes)))
    row = state.turns.get(event.seq)
    today = {"content": state.words_of(row), "forgotten": row.forgotten} if row else {}
    return ExportedTurn.model_validate(vars(said) | {"at": at} | today)


def _edits(event: Event[Payload], state: State) -> Iterator[ExportedEdit]:
    at = event.at
    match data := event.data:
        case use.MemoryCorrected():
            yield ExportedEdit(kind="corrected", at=at, memory_id=data.memory_id, text=data.text)
        case use.MemoryForgotten() if state.known_turns(data.turns):
            yield ExportedEdit(kind="forgotten", at=at, memory_id=data.memory_id)
        case use.MemoryPinned() if data.memory_id in state.memories:
            kind: Literal["pinned", "unpinned"] = "pinned" if data.pinned else "unpinned"
            yield ExportedEdit(kind=kind, at=at, memory_id=data.memory_id)
        case use.MemoryRestored() if data.memory_id in state.memories:
            yield ExportedEdit(kind="restored", at=at, memory_id=data.memory_id)
        case Rewound():
            yield ExportedEdit(kind="rewound", at=at)
        case Erased():
            yield ExportedEdit(kind="erased", at=at)
