"""A store as a caller with limited rights sees it: other scopes look as if they had been erased.

Their events are blanked as they are read, so the one fold makes a state without them, and whatever
is computed from it, down to a score, holds nothing of theirs.
"""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager

from pydantic_core import from_json

from memreel.events import codec
from memreel.events.commands import Command, Recall, Reinforce
from memreel.events.envelope import Record
from memreel.events.intake import TurnExpired, TurnRecorded
from memreel.events.turn import Turn
from memreel.events.use import MemoriesRecalled
from memreel.log.journal import Journal
from memreel.processors.intake import AddResult
from memreel.projections.ledger import Outcome
from memreel.projections.stream import Stream
from memreel.runtime.node import Node
from memreel.runtime.rights import Rights
from memreel.runtime.streams import Streams

_SCOPED = {kind.__name__ for kind in (TurnRecorded, TurnExpired, MemoriesRecalled)}


class Confined(Node):
    """It reads behind the walls. It writes through the whole store's node, and owns nothing."""

    def __init__(self, whole: Node, rights: Rights) -> None:
        vars(self).update(vars(whole), rights=rights, streams=_Walled(whole, rights))

    def users(self) -> list[str]:
        return [user_id for user_id in self.whole.users() if self.rights.may_read(user_id)]

    def unrecorded(self, user_id: str | None, ids: Sequence[str] | None = None) -> list[Turn]:
        scopes = self.rights.readable(user_id or "")
        turns = self.whole.unrecorded(user_id, ids)
        return [turn for turn in turns if not scopes or turn.scope in (None, *scopes)]

    def settle(self, user_id: str | None = None) -> None:
        self.whole.settle(user_id)

    def add_results(self, turns: Sequence[Turn]) -> list[AddResult]:
        return self.whole.add_results(turns)

    def offer(self, recall: Recall | Reinforce) -> None:
        self.whole.offer(recall)

    def carry_out(self, commands: Sequence[Command], *, forming: bool) -> list[Outcome]:
        return self.whole.carry_out(commands, forming=forming)


class _Walled(Streams):
    """A stream that may be read whole is the store's own. Any other has a fold of its own."""

    def __init__(self, node: Node, rights: Rights) -> None:
        super().__init__(node.log, node.settings.worker, is_saved=False)
        self._whole, self._rights = node.streams, rights
        self._walls = {
            user_id: _Wall(node.log.journal, user_id, scopes)
            for user_id in rights.streams or ()
            if (scopes := rights.readable(user_id))
        }

    def read(self, user_id: str, after: int = 0) -> Iterator[Record]:
        is_walled = self._rights.readable(user_id)
        return self._walls[user_id].read(after) if is_walled else self._whole.read(user_id, after)

    def hold(self, user_id: str) -> AbstractContextManager[Stream]:  # type: ignore[override]
        return (super().hold if self._rights.readable(user_id) else self._whole.hold)(user_id)

    def fresh(self, user_id: str, to: int = 0) -> Stream:
        return (super().fresh if self._rights.readable(user_id) else self._whole.fresh)(user_id, to)


class _Wall:
    """Shows the turns and the queries of its scopes, and the content that only they caused."""

    def __init__(self, journal: Journal, user_id: str, scopes: frozenset[str]) -> None:
        self._journal, self._user_id, self._seen = journal, user_id, {None, *scopes}
        self._is_shown: dict[int, bool] = {}
        """By seq, for content. What has been erased is in neither scope, and not here."""
        self._sorted_to = 0
        self._sorting = threading.Lock()

    def read(self, after: int) -> Iterator[Record]:
        for record in self._journal.read(self._user_id, after):
            if record.seq > self._sorted_to:
                self._sort()
            yield record if self._is_shown.get(record.seq, True) else codec.blanked(record)

    def _sort(self) -> None:
        """In two passes, as the scope of a turn that has expired is told by a later event."""
        with self._sorting:
            last, caused = self._sorted_to, []
            for record in self._journal.read(self._user_id, last):
                last = record.seq
                if record.type in _SCOPED:
                    self._is_shown |= self._told_by(record)
                elif record.type in codec.CONTENT_TYPES and not codec.is_blank(record):
                    caused.append((record.seq, from_json(codec.header_of(record))["causes"]))
            for seq, causes in caused:
                self._is_shown[seq] = {*map(self._is_shown.get, causes)} - {None} == {True}
            self._sorted_to = last

    def _told_by(self, record: Record) -> dict[int, bool]:
        match data := codec.decode(record).data:
            case TurnRecorded():
                return {record.seq: data.scope in self._seen}
            case TurnExpired():
                return dict.fromkeys([record.seq, data.turn], data.scope in self._seen)
            case MemoriesRecalled():
                return {record.seq: bool(data.scopes and self._seen.issuperset(data.scopes))}
        return {}
