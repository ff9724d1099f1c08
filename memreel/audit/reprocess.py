"""What if: users' turns, recalls, edits and sleeps, lived again in another store."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from difflib import SequenceMatcher

from memreel.audit import overview
from memreel.audit.changes import Change, between, is_notable, rows_of
from memreel.errors import InvalidInput
from memreel.events import use
from memreel.events.base import Frozen, Payload, utc_now
from memreel.events.commands import Command, Correct, Flush, Forget, Pin, Restore, Sleep, new_id
from memreel.events.envelope import Draft, Event
from memreel.events.forming import MemoryFormed
from memreel.events.intake import StreamSalted, TurnRecorded
from memreel.events.operation import Erased, FlushRequested, SleepRequested
from memreel.events.turn import MAX_FUTURE, SYSTEM_PREFIX, Turn
from memreel.events.vectors import pack
from memreel.processors import erasure, survivors
from memreel.projections.fold import apply
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.runtime.asking import ask
from memreel.runtime.node import Node

BATCH = 500


class Comparison(Frozen):
    """One user in the old store and in the new."""

    user_id: str
    before: overview.Stats
    after: overview.Stats
    changes: tuple[Change, ...]
    """To memories. The same turns make the same id in any store."""
    unmatched_edits: tuple[int, ...]
    """The seqs of the corrections, pins and restores that found no memory to apply to."""


def reprocess(source: Node, target: Node, user_id: str | None) -> list[Comparison]:
    source.settle(user_id)
    source.log.refresh(user_id)
    everyone = [user for user in source.log.journal.heads() if not user.startswith(SYSTEM_PREFIX)]
    user_ids = [user_id] if user_id else everyone
    for user in user_ids:
        source.require_user(user)
        target.log.refresh(user)
        if target.log.journal.head(user).seq:
            raise InvalidInput(f"the other store already has user {user!r}; give a new store")
    for user in user_ids:
        with source.hold(user) as stream:
            _carry_erasures(stream, target)
    target.worker.start(forming=True)
    return [_compared(source, target, user) for user in user_ids]


def _carry_erasures(old: Stream, target: Node) -> None:
    """So that importing the old files into the new store doubles no turn and brings none back."""
    hashes, now, gone = sorted(old.ledger.erased_turns), utc_now(), not old.state.turns
    size = erasure.SEQS_PER_EVENT
    parts = (tuple(hashes[start : start + size]) for start in range(0, len(hashes), size))
    erasures = (Erased(command=new_id(), seqs=(), turn_hashes=p, whole_user=gone) for p in parts)
    salts = [StreamSalted(salt=old.ledger.salt)] if old.ledger.salt else []
    if drafts := [Draft(data, now) for data in (*salts, *erasures)]:
        target.log.load(target.streams.fresh(old.user_id).seal(drafts, now))


def _compared(source: Node, target: Node, user_id: str) -> Comparison:
    resender = _Resender(target, (old := source.past(user_id)).state)
    resender.resend(old.in_force())
    with target.hold(user_id) as new:
        changes = between(rows_of(resender.old), rows_of(new.state))
    return Comparison(
        user_id=user_id,
        before=overview.stats(source, user_id),
        after=overview.stats(target, user_id),
        changes=tuple(filter(is_notable, changes)),
        unmatched_edits=tuple(resender.unmatched),
    )


class _Resender:
    """Sends what people did, in its order. What models decided is for the new ones to decide."""

    def __init__(self, target: Node, last: State) -> None:
        self._target, self._user_id, self._last = target, last.user_id, last
        self._unsent: list[Turn] = []
        self.old = State(last.user_id)
        """The old store, as it was before the event in hand."""
        self.unmatched: list[int] = []

    def resend(self, events: Iterable[Event[Payload]]) -> None:
        for event in events:
            self._repeat(event)
            apply(self.old, event)
            if len(self._unsent) >= BATCH:
                self._send_turns()
        self._flush()

    def _repeat(self, event: Event[Payload]) -> None:
        user_id, at = self._user_id, event.at
        match data := event.data:
            case TurnRecorded():
                said_at = at.astimezone(timezone(timedelta(minutes=data.utc_offset_minutes)))
                words = {"content": self._last.words_of(self._last.turns[event.seq])}
                self._unsent.append(Turn(**vars(data) | words, user_id=user_id, at=said_at))
            case FlushRequested():
                self._flush()
            case SleepRequested():
                self._do(Sleep(user_id=user_id, at=min(at, event.recorded_at + MAX_FUTURE)))
            case use.MemoriesRecalled():
                self._send_turns()
                with suppress(InvalidInput):  # a filter that matched nothing, and is now refused
                    ask(self._target, [user_id], data.query, at, reinforce=True)
            case use.MemoryForgotten():
                self._forget(data, at)
            case use.MemoryCorrected() | MemoryFormed(by=survivors.BY_CORRECTION):
                if memory := self._counterpart(event, data.memory_id):
                    self._revive(memory, at)
                    self._correct(memory, data.text, at)
            case use.MemoryPinned():
                if memory := self._counterpart(event, data.memory_id):
                    self._revive(memory, at)
                    self._do(Pin(user_id=user_id, at=at, memory_id=memory.id, pinned=data.pinned))
            case use.MemoryRestored():
                if memory := self._counterpart(event, data.memory_id):
                    self._do(Restore(user_id=user_id, at=at, memory_id=memory.id))

    def _forget(self, forgotten: use.MemoryForgotten, at: datetime) -> None:
        """The same memory if there is one. Otherwise all that its turns made, to be sure."""
        old = self.old.memories.get(forgotten.memory_id or "")
        turn_ids = [self.old.turns[seq].id for seq in forgotten.turns if seq in self.old.turns]
        same = [m.id for m in self._made_from(turn_ids) if old and m.text == old.text]
        self._do(*(Forget(user_id=self._user_id, at=at, memory_id=key) for key in same or turn_ids))

    def _correct(self, memory: MemoryRow, text: str, at: datetime) -> None:
        vector = pack(self._target.models.embedder.embed([text])[0])
        user_id = self._user_id
        self._do(Correct(user_id=user_id, at=at, memory_id=memory.id, text=text, vector=vector))

    def _counterpart(self, edit: Event[Payload], memory_id: str) -> MemoryRow | None:
        """Of the new memories from the same turns, the most alike. Forgotten ones stay so."""
        old = self.old.memories.get(memory_id)
        seqs = old.turns if old else getattr(edit.data, "turns", ())
        turn_ids = [self.old.turns[seq].id for seq in seqs if seq in self.old.turns]
        restoring = isinstance(edit.data, use.MemoryRestored)
        found = [m for m in self._made_from(turn_ids) if restoring or m.status != "forgotten"]
        if not found:
            self.unmatched.append(edit.seq)
        text = old.text if old else ""
        return max(found, key=lambda m: SequenceMatcher(None, text, m.text).ratio(), default=None)

    def _made_from(self, turn_ids: Sequence[str]) -> list[MemoryRow]:
        """Memories that were formed from these turns, and merges of nothing else."""
        self._flush()
        with self._target.hold(self._user_id) as stream:
            memories = stream.state.memories
            turns = filter(None, map(stream.state.turn, turn_ids))
            formed = (memories[key] for turn in turns for key in turn.memory_ids)
            found = [memory for memory in formed if memory.turn_ids[0] in turn_ids]
            for memory in found:
                merged = memories.get(memory.merged_into or "")
                if merged and merged not in found and set(merged.turn_ids) <= set(turn_ids):
                    found.append(merged)
        return found[::-1]

    def _revive(self, memory: MemoryRow, at: datetime) -> None:
        if memory.status == "merged":
            self._do(Restore(user_id=self._user_id, at=at, memory_id=memory.id))

    def _flush(self) -> None:
        self._send_turns()
        with self._target.hold(self._user_id) as stream:
            unfinished = stream.state.unsummarised
        if unfinished:
            self._do(Flush(user_id=self._user_id))

    def _do(self, *commands: Command) -> None:
        self._send_turns()
        self._target.carry_out(commands, forming=True)

    def _send_turns(self) -> None:
        self._target.publish(self._unsent)
        self._unsent = []
        self._target.drain(self._user_id, forming=True)
