"""The users in RAM: loaded on first use, kept up with the journal, and dropped when cold."""

import threading
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from functools import partial

from memreel.diagnostics import logger, whereabouts
from memreel.errors import DamagedLog
from memreel.events.envelope import Record
from memreel.log.protocol import Log
from memreel.projections import snapshot
from memreel.projections.stream import Read, Stream
from memreel.runtime.saver import Saver
from memreel.runtime.snapshots import SavedGraph, Snapshots
from memreel.settings.worker import Worker

EMPTY_STREAM_ROWS = 20
"""What a stream weighs before it has any rows."""
QUICKLY_FOLDED = 500
WARM_USERS = 8
"""Kept whatever they weigh, or a user larger than the limit would be folded at every call."""


@dataclass
class _Slot:
    stream: Stream
    lock: threading.RLock = field(default_factory=threading.RLock)
    holders: int = 0
    rows: int = 0


class Streams:
    def __init__(self, log: Log, settings: Worker, *, is_saved: bool = True) -> None:
        """Unless it `is_saved`, it neither reads nor writes a snapshot."""
        self._journal, self._settings, self._is_saved = log.journal, settings, is_saved
        self.snapshots = Snapshots(log)
        self.saver = Saver(self._save_if_due)
        self._slots: OrderedDict[str, _Slot] = OrderedDict()
        self._rows = 0
        self._guard = threading.Lock()

    def read(self, user_id: str, after: int = 0) -> Iterator[Record]:
        return self._journal.read(user_id, after)

    @contextmanager
    def hold(self, user_id: str) -> Iterator[Stream]:
        """The user's stream at the journal's head, for this thread alone.

        Only intake holds several users at once, so these locks cannot deadlock.
        """
        with self._guard:
            slot = self._slots.get(user_id) or _Slot(self._live(user_id))
            self._slots[user_id] = slot
            self._slots.move_to_end(user_id)
            slot.holders += 1
        try:
            with slot.lock:
                self._catch_up(slot.stream)
                yield slot.stream
        finally:
            self._release(slot)

    def is_at_hand(self, user_id: str) -> bool:
        """Whether holding a user would neither wait for another thread nor fold much."""
        folded = 0
        if slot := self._slots.get(user_id):
            if not slot.lock.acquire(blocking=False):
                return False
            folded = slot.stream.ledger.seq
            slot.lock.release()
        return 0 <= self._journal.head(user_id).seq - folded <= QUICKLY_FOLDED

    def visit(self, user_id: str, read: Read | None = None) -> AbstractContextManager[Stream]:
        """Like `hold`, but a cold user stays cold: a pass over all must not push the warm out.

        Such a one is folded through `read`, if that is given.
        """
        if user_id in self._slots:
            return self.hold(user_id)
        self._fold(stream := Stream(user_id, read or self.read), self._journal.head(user_id).seq)
        return nullcontext(stream)

    def fresh(self, user_id: str, to: int = 0) -> Stream:
        """A private fold of the journal up to a seq, which shares nothing with the live one."""
        stream = Stream(user_id, self.read)
        if to:
            self._fold(stream, to)
        return stream

    def save(self, user_id: str) -> None:
        """Take a snapshot. The user is held while it is made, and not while it is written."""
        with self.hold(user_id) as stream:
            seq, head, arrays = stream.ledger.seq, stream.ledger.hash, snapshot.saved(stream)
            stream.saved_seq = seq
        self.snapshots.save(user_id, seq, head, arrays)

    def clear(self) -> None:
        for slot in list(self._slots.values()):
            with slot.lock:
                slot.stream.reset()

    def _live(self, user_id: str) -> Stream:
        graphs = partial(SavedGraph, self.snapshots) if self._is_saved else None
        return Stream(user_id, self.read, graphs)

    def _is_due(self, stream: Stream) -> bool:
        unsaved = stream.ledger.seq - stream.saved_seq
        return self._is_saved and unsaved >= self._settings.snapshot_events

    def _save_if_due(self, user_id: str) -> None:
        try:
            if (slot := self._slots.get(user_id)) and self._is_due(slot.stream):
                self.save(user_id)
        except Exception as error:  # noqa: BLE001 - it is only a cache, and others wait their turn
            logger.warning(
                "snapshot not saved", error=type(error).__name__, where=whereabouts(error)
            )

    def _catch_up(self, stream: Stream) -> None:
        head = self._journal.head(stream.user_id)
        if (stream.ledger.seq, stream.ledger.hash) == (head.seq, head.hash):
            return
        # RAM may be what is wrong: intake folds before it commits, and a commit can fail.
        if 0 < stream.ledger.seq < head.seq:
            with suppress(DamagedLog):
                self._fold(stream, head.seq)
                return
        stream.reset()
        self._fold(stream, head.seq)

    def _fold(self, stream: Stream, to: int) -> None:
        try:
            if self._is_saved and not stream.ledger.seq:
                self.snapshots.restore(stream, at_most=to)
            stream.catch_up(to)
        except BaseException:
            stream.reset()  # half an event may have been applied
            raise

    def _release(self, slot: _Slot) -> None:
        state = slot.stream.state
        rows = EMPTY_STREAM_ROWS + len(state.turns) + len(state.memories) + len(state.recalls)
        with self._guard:
            slot.holders -= 1
            self._rows += rows - slot.rows
            slot.rows = rows
            self._evict()
        if self._is_due(slot.stream):
            self.saver.ask(state.user_id)

    def _evict(self) -> None:
        while self._rows > self._settings.cached_rows and len(self._slots) > WARM_USERS:
            cold = next((user for user, slot in self._slots.items() if not slot.holders), None)
            if cold is None:
                return
            self._rows -= self._slots.pop(cold).rows
