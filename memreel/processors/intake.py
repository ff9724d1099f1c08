"""Intake: what one turn or command from the inbox comes to. No model is called here."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from hashlib import blake2b
from typing import Literal

from memreel.errors import InvalidInput
from memreel.events.commands import (
    Command,
    Erase,
    EraseSelected,
    Flush,
    Recall,
    Reinforce,
    Rewind,
    Sleep,
    new_id,
)
from memreel.events.envelope import Draft
from memreel.events.intake import StreamSalted, TurnRecorded
from memreel.events.operation import (
    FlushRequested,
    RequestFinished,
    ReviewReopened,
    Rewound,
    SleepRequested,
)
from memreel.events.turn import FROM_WORDS, MAX_FUTURE, Turn
from memreel.events.use import MemoriesRecalled, MemoriesReinforced, Shown
from memreel.processors import decay, edits, erasure
from memreel.projections.ledger import turn_hash
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.settings import Settings
from memreel.text.secrets import redact

AddResult = Literal["added", "known", "erased", "conflicting"]
Standing = AddResult
"""Its name in the first release."""


def decide(stream: Stream, item: Turn | Command, settings: Settings, now: datetime) -> list[Draft]:
    """The events for an input; none for one already seen. A refusal is an `InvalidInput`.

    A refusal's message is logged, so it never quotes the input.
    """
    at = item.at or now
    if isinstance(item, Turn):
        return _record(stream, item, at)
    if item.id in stream.ledger.outcomes or item.id in stream.ledger.requests:
        return []
    match item:
        case Flush():
            return [Draft(FlushRequested(command=item.id), at)]
        case Sleep() if at > now + MAX_FUTURE:
            raise InvalidInput(f"at: is more than {MAX_FUTURE.days} days in the future")
        case Sleep():
            owed = stream.ledger.reviews_taken_back()
            news = [ReviewReopened(memory_ids=owed)] if owed else []
            at = max(at, stream.state.clock or at)
            return [Draft(data, at) for data in (*news, SleepRequested(command=item.id))]
        case Recall() | Reinforce():
            return _recall(stream, item, now if at > now + MAX_FUTURE else at, settings)
        case Rewind():
            return _rewind(stream, item, at)
        case Erase() | EraseSelected():
            return erasure.decide(stream, item, at)
        case _:
            return [edits.decide(stream.state, item, at, settings)]


def add_result(stream: Stream, turn: Turn, earlier: Turn | None = None) -> AddResult:
    """How a turn stands to the stream, and to an `earlier` one with its id still in the inbox.

    Times are not compared: a retry of a turn that had none is given a new one.
    """
    assert turn.id is not None
    turn_id = stored_id(stream, turn.id)
    if _is_erased(stream, turn_id):
        return "erased"
    if not (known := stream.state.turn(turn_id) or earlier):
        return "added"
    if isinstance(known, TurnRow) and known.expired:
        return "erased"
    return "known" if _is_the_same(known, turn) else "conflicting"


def named(stream: Stream, turn: Turn, position: str) -> Turn:
    """A turn without an id is named after its place in the inbox.

    That name can be taken: positions start again when a store is copied to new topics.
    """
    while add_result(stream, turn := turn.model_copy(update={"id": position})) != "added":
        position += "+"
    return turn


def _is_erased(stream: Stream, turn_id: str) -> bool:
    erased = stream.ledger.erased_turns
    return bool(erased) and turn_hash(stream.user_id, turn_id) in erased


def stored_id(stream: Stream, turn_id: str, salt: str = "") -> str:
    """Format 1 stored an id that came from words as it was, and such a turn is still known."""
    bare = turn_id.removeprefix(FROM_WORDS)
    is_known = bare == turn_id or bare in stream.state.turn_seqs or _is_erased(stream, bare)
    return bare if is_known else _salted(bare, salt or stream.ledger.salt)


def stored_session(stream: Stream, session_id: str | None, salt: str = "") -> str | None:
    if not (session_id and session_id.startswith(FROM_WORDS)):
        return session_id
    if (
        unsalted := f"chat-{session_id.removeprefix(FROM_WORDS)[:12]}"
    ) in stream.ledger.unsalted_sessions:
        return unsalted
    return f"chat-{_salted(session_id, salt or stream.ledger.salt)[:12]}"


def _salted(name: str, salt: str) -> str:
    return blake2b(name.encode(), key=salt.encode(), digest_size=12).hexdigest()


def _is_the_same(known: Turn | TurnRow, turn: Turn) -> bool:
    """One of them may have been redacted, and the other not."""
    return (known.role, known.name, known.scope) == (turn.role, turn.name, turn.scope) and (
        known.content == turn.content or redact(known.content).text == redact(turn.content).text
    )


def _record(stream: Stream, turn: Turn, at: datetime) -> list[Draft]:
    match add_result(stream, turn):
        case "known" | "erased":
            return []
        case "conflicting":
            raise InvalidInput("id: is already taken by a turn with other content")
    offset_minutes = (at.utcoffset() or timedelta()) // timedelta(minutes=1)
    fields = {name: value for name, value in vars(turn).items() if name not in ("user_id", "at")}
    salt = stream.ledger.salt or new_id()
    fields["id"] = stored_id(stream, fields["id"], salt)
    fields["session_id"] = stored_session(stream, turn.session_id, salt)
    is_salted = (fields["id"], fields["session_id"]) != (turn.id, turn.session_id)
    news = [StreamSalted(salt=salt)] if is_salted and not stream.ledger.salt else []
    recorded = TurnRecorded(**fields, utc_offset_minutes=offset_minutes)
    return [Draft(data, at) for data in (*news, recorded)]


def _recall(
    stream: Stream, recall: Recall | Reinforce, at: datetime, settings: Settings
) -> list[Draft]:
    if not stream.ledger.epoch <= recall.read_seq <= stream.ledger.seq:
        return []  # it saw what has since been rewound or erased
    strengthened = _reinforced(stream.state, recall.hits, at, settings)
    if isinstance(recall, Reinforce):
        return [Draft(data, at) for data in strengthened]
    if not (stream.state.turns or recall.hits):
        return []
    recalled = MemoriesRecalled(**vars(recall) | {"command": recall.id})
    return [Draft(recalled, at), *(Draft(d, at, (stream.ledger.seq + 1,)) for d in strengthened)]


def _reinforced(
    state: State, hits: Sequence[Shown], at: datetime, settings: Settings
) -> list[MemoriesReinforced]:
    anchors = {
        whole.id: decay.reinforced(whole, at, settings.decay)
        for hit in hits
        if hit.relevant and not hit.user_id
        for memory in _memories_shown(state, hit)
        if (whole := state.whole(memory)).status != "forgotten"
    }
    return [MemoriesReinforced(anchors=anchors)] if anchors else []


def _memories_shown(state: State, hit: Shown) -> list[MemoryRow]:
    """A deep search may show a turn in place of its one memory."""
    turn = state.turn(hit.id) if hit.kind == "turn" else None
    found = [state.memories.get(key) for key in (turn.memory_ids[:1] if turn else [hit.id])]
    return [memory for memory in found if memory and (not turn or memory.turns[0] == turn.seq)]


def _rewind(stream: Stream, rewind: Rewind, at: datetime) -> list[Draft]:
    if rewind.to > stream.ledger.seq:
        raise InvalidInput(f"there is no seq {rewind.to}; the stream ends at {stream.ledger.seq}")
    cancelled = [
        Draft(RequestFinished(command=command, error="it was cancelled by a rewind"), at)
        for command in stream.ledger.requests
    ]
    return [*cancelled, Draft(Rewound(command=rewind.id, to=rewind.to), at)]
