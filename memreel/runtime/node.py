"""One process's hold on a store: the one place where its parts are wired together."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, Self

from pydantic_core import from_json

from memreel.errors import (
    CommandFailed,
    InvalidInput,
    ModelFailed,
    NotFound,
    StorageError,
    UnknownUser,
    WorkerTimeout,
)
from memreel.events import codec
from memreel.events.checks import Point, point_of
from memreel.events.commands import Command, Recall, Reinforce
from memreel.events.turn import FROM_WORDS, SYSTEM_PREFIX, Turn
from memreel.events.vectors import pack
from memreel.log import open_log, share
from memreel.log.embedded import EmbeddedLog
from memreel.log.journal import Head
from memreel.log.polling import pauses
from memreel.log.protocol import Log
from memreel.models import Models
from memreel.processors import pipeline
from memreel.processors.intake import AddResult, add_result, stored_id
from memreel.projections.ledger import Outcome
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.runtime.catalog import Catalog
from memreel.runtime.inbox import entry_of
from memreel.runtime.rights import Rights
from memreel.runtime.streams import Streams
from memreel.runtime.worker import Worker
from memreel.settings import Settings

SETTLE_S = 2.0
"""How long an audit waits for this client's own writes, when no worker seems to be taking them."""
FAULT_GRACE_S = 3.0


class Node:
    def __init__(self, log: Log, settings: Settings, models: Models) -> None:
        self.log, self.settings, self.models = log, settings, models
        self.rights, self.whole = Rights(), self
        """A node behind walls has lesser rights, and leans on the whole store's."""
        self.streams = Streams(log, settings.worker)
        self.catalog = Catalog(log, self.streams)
        self.worker = Worker(log, self.streams, self.catalog, settings, models)
        # Whoever opens a folder may be its writer. On Kafka that is `memreel worker`.
        self._may_write = isinstance(log, EmbeddedLog)
        self._recalled = self._closed = False
        self._sample = b""
        self._finish_erasures()

    @classmethod
    def open(
        cls,
        location: str | Path,
        settings: Settings | None,
        models: Models | None,
        overrides: dict[str, Any],
    ) -> Self:
        if settings and overrides:
            raise InvalidInput("give either settings or overrides; `Settings.load` takes overrides")
        settings = settings or Settings.load(**overrides)
        return cls(open_log(location, settings), settings, models or Models(settings))

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        try:
            if self._may_write and self._recalled:
                with suppress(StorageError):  # they stay in the inbox for the next writer
                    self.log.drain(SETTLE_S)
            self.worker.stop()
            self.streams.saver.close()
            self._finish_erasures()
        finally:
            self.log.close()

    # Reading

    @contextmanager
    def hold(self, user_id: str, as_of: Point | None = None) -> Iterator[Stream]:
        """A user's stream, now or as it was, for this thread alone."""
        self.log.refresh(user_id)
        self._finish_erasures()
        if as_of is None:
            with self.streams.hold(user_id) as stream:
                yield stream
        else:
            yield self.past(user_id, as_of)

    def follow(self, user_id: str) -> None:
        """Before a search holds the stream. It is current, but for others' last moments."""
        self.log.follow(user_id)
        self._finish_erasures()

    def past(self, user_id: str, as_of: Point | None = None) -> Stream:
        """A private fold, which holds nobody up."""
        return self.streams.fresh(user_id, self.seq_at(user_id, as_of))

    def seq_at(self, user_id: str, point: Point | None = None) -> int:
        """The seq that a point in history means; None is the present."""
        self.settle(user_id)
        self.require_user(user_id)
        last = self.log.journal.head(user_id).seq
        moment = last if point is None else point_of(point)
        if isinstance(moment, int):
            if not 0 <= moment <= last:
                raise NotFound(f"user {user_id!r} has no seq {moment}; the events are 1 to {last}")
            return moment
        if not (seq := self._seq_by(user_id, moment, bisect_right)):
            raise NotFound(
                f"nothing was recorded for user {user_id!r} by {moment:%Y-%m-%d %H:%M:%S} UTC; the "
                f"first event was recorded at {self._recorded_at(user_id, 1):%Y-%m-%d %H:%M:%S} "
                "UTC. To go by when things were said, use valid_at or until"
            )
        return seq

    def seqs_at(self, user_ids: Sequence[str], point: Point) -> dict[str, int]:
        """One point in several streams. A seq is the first one's, and stands for its time."""
        own, *others = user_ids
        moment = point_of(point)
        if isinstance(moment, int) or not others:
            if not (seq := self.seq_at(own, point)) or not others:
                return dict.fromkeys(others, 0) | {own: seq}
            return self._seqs_by(others, self._recorded_at(own, seq)) | {own: seq}
        return self._seqs_by(user_ids, moment)

    def span(self, user_id: str, start: Point, stop: Point | None) -> tuple[int, int]:
        """The seq before a range of events, and its last. A range may reach past either end."""
        self.settle(user_id)
        self.log.refresh(user_id)
        last = self.log.journal.head(user_id).seq
        first, final = point_of(start), last if stop is None else point_of(stop)
        after = first - 1 if isinstance(first, int) else self._seq_by(user_id, first, bisect_left)
        if after > last:
            self.seq_at(user_id, start)  # raises, and says what there is
        until = final if isinstance(final, int) else self._seq_by(user_id, final, bisect_right)
        return max(after, 0), min(until, last)

    def _seqs_by(self, user_ids: Sequence[str], moment: datetime) -> dict[str, int]:
        for user_id in user_ids:
            self.settle(user_id)
            self.log.refresh(user_id)
        return {user_id: self._seq_by(user_id, moment, bisect_right) for user_id in user_ids}

    def _seq_by(self, user_id: str, moment: datetime, bisect: Callable[..., int]) -> int:
        seqs = range(1, self.log.journal.head(user_id).seq + 1)
        return bisect(seqs, moment, key=partial(self._recorded_at, user_id))

    def _recorded_at(self, user_id: str, seq: int) -> datetime:
        for record in self.log.journal.get(user_id, [seq]):
            return codec.decode(record).recorded_at
        raise codec.missing(user_id, seq)

    def heads(self) -> dict[str, Head]:
        """Of every stream that this process answers for."""
        self.log.refresh()
        return {u: head for u, head in self.log.journal.heads().items() if share.covers(u)}

    def users(self) -> list[str]:
        waiting = self.unrecorded(None)
        recorded = {user for user, head in self.heads().items() if not head.erased}
        everyone = recorded | set(filter(share.covers, {turn.user_id for turn in waiting}))
        return sorted(user for user in everyone if not user.startswith(SYSTEM_PREFIX))

    def require_user(self, user_id: str) -> None:
        self.log.refresh(user_id)
        if not self.log.journal.head(user_id).seq:
            others = "" if share.current.get() else f"; {listing('users', self.users())}"
            raise UnknownUser(f"there is no user {user_id!r}{others}")

    def holder(
        self, user_ids: Sequence[str], key: str, as_of: Point | None
    ) -> tuple[str, Point | None]:
        """The first of these streams with this memory or turn, and what `as_of` is there."""
        own, *others = user_ids
        points = {} if as_of is None or not others else self.seqs_at(user_ids, as_of)
        for user_id in user_ids if others else ():
            self.settle(user_id)
            with self.hold(user_id) as stream:
                if key in stream.state.memories or stream.state.turn(key):
                    return user_id, points.get(user_id)
        return own, as_of

    def stored_id(self, user_id: str, given: str) -> str:
        """A turn that an importer read may be named by the id that it had before intake."""
        if not given.startswith(FROM_WORDS):
            return given
        self.settle(user_id)
        with self.hold(user_id) as stream:
            return stored_id(stream, given)

    def unrecorded(self, user_id: str | None, ids: Sequence[str] | None = None) -> list[Turn]:
        """The turns still in the inbox. Ask before reading the stream, or one may slip by."""
        bodies = (entry.body for entry in self.log.waiting(user_id, ids))
        return [
            Turn.model_validate_json(body) for body in bodies if _is_named_turn(from_json(body))
        ]

    def settle(self, user_id: str | None = None) -> None:
        """Let an audit see the turns and recalls that this client has just sent."""
        if self._recalled or self.log.waiting(user_id):
            self._recalled = False
            self._start_worker(forming=False)
            with suppress(StorageError):  # what cannot be written can still be read
                self.log.drain(SETTLE_S, user_id)

    # Writing

    def publish(self, turns: Sequence[Turn]) -> None:
        if turns:
            self.log.publish([entry_of(turn) for turn in turns])
            self._start_worker(forming=True)

    def add_results(self, turns: Sequence[Turn]) -> list[AddResult]:
        """What intake will make of each turn, as far as can be known before it does."""
        found: dict[int, AddResult] = {}
        for user_id in {turn.user_id for turn in turns}:
            own = {n: turn for n, turn in enumerate(turns) if turn.user_id == user_id}
            earlier = {
                t.id: t
                for t in reversed(self.unrecorded(user_id, [t.id or "" for t in own.values()]))
            }
            with self.hold(user_id) as stream:
                for n, turn in own.items():
                    found[n] = add_result(stream, turn, earlier.get(turn.id))
                    earlier.setdefault(turn.id, turn)
        return [found[n] for n in range(len(turns))]

    def require_comparable(self, state: State) -> None:
        """Before this process is asked to embed for a user. On Kafka it may have no model."""
        if self._may_write and state.vectors:
            embedder = self.models.matching([state.vectors]).embedder
            with suppress(ModelFailed):  # the step will meet it too, and log it
                self._sample = self._sample or pack(embedder.embed_query("size"))
                pipeline.require_comparable(state, embedder.revision, [self._sample])

    def offer(self, recall: Recall | Reinforce) -> None:
        self.log.offer(entry_of(recall))
        self._recalled = True
        self._start_worker(forming=False)

    def drain(self, user_id: str | None, *, forming: bool) -> None:
        """Wait for all that a user, or anyone, has in the inbox to be recorded."""
        self._start_worker(forming=forming)
        timeout_s = self.settings.worker.pickup_timeout_s
        if not self.log.drain(min(timeout_s, FAULT_GRACE_S), user_id):
            if self.worker.fault:
                raise self.worker.fault
            if not self.log.drain(max(timeout_s - FAULT_GRACE_S, 0), user_id):
                raise self._no_worker(f"the inbox has not moved for {timeout_s:g} s")

    def carry_out(self, commands: Sequence[Command], *, forming: bool) -> list[Outcome]:
        """Publish commands and wait for each to end. The first that failed raises.

        On return a search on any machine sees what they did, and all that was recorded before.
        """
        user_ids = {command.user_id for command in commands}
        if commands:
            self.log.publish([entry_of(command) for command in commands])
            self.drain(min(user_ids) if len(user_ids) == 1 else None, forming=forming)
        outcomes = [self._await(command) for command in commands]
        self.log.await_followers(user_ids)
        for command, outcome in zip(commands, outcomes, strict=True):
            if outcome.error:
                raise CommandFailed(f"cannot {command.command}: {outcome.error}")
        return outcomes

    def _await(self, command: Command) -> Outcome:
        seq, moved_at = -1, 0.0
        for _ in pauses():
            with self.hold(command.user_id) as stream:
                if outcome := stream.ledger.outcomes.get(command.id):
                    break
                if stream.ledger.seq != seq:
                    seq, moved_at = stream.ledger.seq, time.monotonic()
            stalled_s = time.monotonic() - moved_at
            if self.worker.fault and stalled_s > FAULT_GRACE_S:
                raise self.worker.fault
            if stalled_s > self.settings.worker.stall_timeout_s:
                raise self._no_worker(f"the {command.command} has not moved for {stalled_s:.0f} s")
        assert outcome
        return outcome

    def _no_worker(self, symptom: str) -> WorkerTimeout:
        cause = (
            "the worker in the process that holds writer.lock is stuck"
            if self._may_write
            else "no worker is serving this store (start `memreel worker`)"
        )
        return WorkerTimeout(f"{symptom}: {cause}; what was accepted is kept, and will be done")

    def _start_worker(self, *, forming: bool) -> None:
        if self._may_write:
            self.worker.start(forming=forming)

    def _finish_erasures(self) -> None:
        with suppress(StorageError):  # the erasure stays on the list, and `erase` reports it
            self.catalog.scrub()


def listing(what: str, names: Sequence[str], most: int = 10) -> str:
    """What exists, for the message about something that does not."""
    if not names:
        return f"there are no {what}"
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return f"the {what} are {', '.join(names[:most])}{more}"


def no_such_memory(state: State, memory_id: str) -> NotFound:
    latest = listing("memories", list(reversed(state.memories)), most=5)
    return NotFound(f"user {state.user_id!r} has no memory {memory_id!r}; {latest}")


def _is_named_turn(message: dict[str, Any]) -> bool:
    return "id" in message and "command" not in message
