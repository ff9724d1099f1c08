"""The writer's loop: take the inbox in on one thread, and run users' steps on others."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from typing import TypeVar

from memreel.diagnostics import logger, whereabouts
from memreel.errors import DamagedLog, MemreelError, StorageError, UpgradeNeeded
from memreel.events.base import utc_now
from memreel.events.commands import Flush, Sleep
from memreel.log.protocol import Delivery, Lease, LeaseLost, Log, Writer
from memreel.models import Models
from memreel.projections.stream import Stream
from memreel.runtime.catalog import Catalog
from memreel.runtime.inbox import entry_of, take_in
from memreel.runtime.jobs import Jobs
from memreel.runtime.loading import Loading
from memreel.runtime.retries import Retries
from memreel.runtime.steps import GaveUp, Steps
from memreel.runtime.streams import Streams
from memreel.settings import Settings

T = TypeVar("T")

POLL_S = 0.05
CHORES_EVERY_S = 1.0
SAVE_EVERY_S = 10.0
STOP_TIMEOUT_S = 20.0


class Worker:
    """Until it is `forming`, it only takes the inbox in, and lets the lease go when that is empty.

    So a process that only searches or edits loads no model, and keeps no other from writing.
    """

    def __init__(
        self, log: Log, streams: Streams, catalog: Catalog, settings: Settings, models: Models
    ) -> None:
        self.forming = False
        self.fault: MemreelError | None = None
        """Why the last write failed, until one succeeds."""
        self._stopping = threading.Event()
        self.steps = Steps(streams, settings, models, self._stopping)
        self._log, self._streams, self._catalog, self._settings = log, streams, catalog, settings
        self._wanted = threading.Event()
        self._thread = threading.Thread(target=self._run, name="memreel-intake", daemon=True)
        self._jobs = Jobs(settings.worker.threads)
        self._loading, self._retries = Loading(streams), Retries()
        self._leases: list[Lease] = []
        self._chores_at = self._saved_at = 0.0

        self._guard = threading.Lock()
        self._unhurried: set[str] = set()
        self._unsaved: set[str] = set()
        self._sleep_at: dict[str, float] = {}

    def start(self, *, forming: bool) -> None:
        if self.forming:
            return
        with self._guard:
            self._chores_at = self._saved_at = time.time()
            self._wanted.set()
            if self._thread.ident is None:
                self._thread.start()
            self.forming |= forming

    def stop(self) -> None:
        """Steps under way get a while to commit. The next writer does the others again."""
        self._stopping.set()
        self._jobs.close(STOP_TIMEOUT_S)
        with self._guard:  # or an intake that is going idle could clear it, and never wake
            self._wanted.set()
        if self._thread.ident is not None:
            self._thread.join()
        self._loading.close()
        if self.forming:
            self._shielded(self._save)

    def _run(self) -> None:
        while self._wanted.wait() and not self._stopping.is_set():
            self._shielded(self._serve)

    def _serve(self) -> None:
        with closing(self._log.writer()) as writer:
            while not self._stopping.is_set():
                self._shielded(partial(self._turn, writer))
                with self._guard:
                    if not (self.forming or self._stopping.is_set() or self._log.backlog().waiting):
                        self._wanted.clear()
                        return
            self._jobs.close(STOP_TIMEOUT_S)  # before the leases go

    def _turn(self, writer: Writer) -> None:
        polled = writer.poll(POLL_S, self._loading.under_way)
        if self.forming:
            gained, self._leases = polled.keys() - self._leases, list(polled)
            for lease in gained:
                self._spawn(lease, partial(self._resume, lease))
        for lease, deliveries in polled.items():
            # One lease's failure must not leave another's deliveries unconsumed.
            self._shielded(partial(self._take_in, lease, deliveries))
        if self.forming and time.time() - self._chores_at > CHORES_EVERY_S:
            self._chores()

    def _take_in(self, lease: Lease, deliveries: list[Delivery]) -> None:
        for stream in take_in(lease, deliveries, self._streams, self._settings, self._loading.slow):
            self.fault = None
            if lease in self._leases:  # or else the resumption that follows will find it
                self._notice(stream)

    def _resume(self, lease: Lease) -> None:
        """Pick up what earlier writers left, one user at a time so that new work goes first."""
        for user_id in filter(lease.owns, self._catalog.unfinished()):
            if self._stopping.is_set() or lease not in self._leases:
                return
            with suppress(DamagedLog, UpgradeNeeded), self._streams.visit(user_id) as stream:
                self._notice(stream)

    def _notice(self, stream: Stream) -> None:
        """Someone waits on a request. Other work waits for the chores, and so comes in batches."""
        user_id, turn_at = stream.user_id, stream.ledger.unslept_turn_at
        with self._guard:
            self._unsaved.add(user_id)
            if turn_at and (idle_s := self._settings.worker.sleep_when_idle_s):
                self._sleep_at[user_id] = turn_at.timestamp() + idle_s
            else:
                self._sleep_at.pop(user_id, None)
            if stream.ledger.requests:
                self._spawn(user_id, partial(self._step, user_id))
            elif stream.ledger.failed:
                self._retries.rest(user_id)
            elif stream.state.unsummarised:
                self._unhurried.add(user_id)

    def _chores(self) -> None:
        self._chores_at = now = time.time()
        with self._guard:
            ready = {user for user in self._unhurried if not self._retries.is_resting(user)}
            self._unhurried -= ready
            idle = [user_id for user_id, at in self._sleep_at.items() if at <= now]
            for user_id in idle:
                del self._sleep_at[user_id]
        for user_id in ready:
            self._spawn(user_id, partial(self._step, user_id))
        for user_id in self._retries.due():
            self._spawn((self._retry, user_id), partial(self._retry, user_id))
        if sleeps := [
            entry_of(Sleep(user_id=user_id)) for user_id in idle if self._lease_of(user_id)
        ]:
            self._log.publish(sleeps)
        if self._unsaved and now - self._saved_at > SAVE_EVERY_S:
            self._saved_at = now
            self._spawn(self._save, self._save)
        if self._log.journal.unscrubbed():
            self._spawn(self._catalog.scrub, self._catalog.scrub)

    def _step(self, user_id: str) -> bool:
        if not (lease := self._lease_of(user_id)):
            return False
        try:
            moved = self.steps.take_next(user_id, lease)
        except GaveUp:
            moved = False
            self._retries.rest(user_id)
        else:
            if not moved:
                with self._streams.hold(user_id) as stream:
                    if not stream.ledger.failed:
                        self._retries.mended(user_id)
        with self._guard:
            self._unsaved.add(user_id)
            self.fault = None if moved else self.fault
        return moved

    def _retry(self, user_id: str) -> None:
        """Ask again for the flush or the sleep that failed, or else just take the next step."""
        if not self._lease_of(user_id):
            return
        self._retries.rest(user_id)  # in case this fails too
        with self._streams.hold(user_id) as stream:
            failed = None if stream.ledger.requests else stream.ledger.failed
        if failed:
            again = Sleep if failed.sleep else Flush
            self._log.publish([entry_of(again(user_id=user_id, at=min(failed.at, utc_now())))])
        else:
            self._spawn(user_id, partial(self._step, user_id))

    def _save(self) -> None:
        with self._guard:
            user_ids, self._unsaved = self._unsaved, set()
        try:
            self._catalog.update(user_ids)
        except StorageError as error:  # whoever needs the tables next brings them up to date
            logger.warning("tables not saved", reason=str(error))

    def _lease_of(self, user_id: str) -> Lease | None:
        return next((lease for lease in self._leases if lease.owns(user_id)), None)

    def _spawn(self, key: object, job: Callable[[], bool | None]) -> None:
        self._jobs.run(key, partial(self._shielded, job))

    def _shielded(self, job: Callable[[], T]) -> T | None:
        """Nothing is lost when a job fails: its inputs stay in the inbox or in the state."""
        try:
            return job()
        except LeaseLost as error:
            logger.info("lease lost", reason=str(error))
            return None
        except (DamagedLog, UpgradeNeeded) as error:
            logger.error("user halted", reason=str(error))
        except MemreelError as error:
            if str(error) != str(self.fault):
                logger.warning("cannot write", reason=str(error))
            self.fault = error
        except Exception as error:  # noqa: BLE001 - a dead thread would tell nobody
            logger.error("worker crashed", error=type(error).__name__, where=whereabouts(error))
            self.fault = StorageError(f"the worker met an unexpected {type(error).__name__}")
        self._stopping.wait(CHORES_EVERY_S)
        return None
