"""One life of the writer. It does what the worker's threads do, when the scheduler says so."""

from threading import Event

from memreel.log.embedded import EmbeddedLog
from memreel.runtime.catalog import Catalog
from memreel.runtime.inbox import take_in
from memreel.runtime.steps import GaveUp, Steps
from memreel.runtime.streams import Streams


class Process:
    def __init__(self, folder, settings, models, faults):
        self.settings = settings
        self.log = EmbeddedLog(folder)
        self.streams = Streams(self.log, settings.worker)
        self.catalog = Catalog(self.log, self.streams)
        self.busy = set()
        """The users whom this process knows to have work. It steps no others."""
        self._steps = Steps(self.streams, settings, models, Event())
        self._writer = self.log.writer()
        self._lease = None
        faults.infest_log(self.log.database)
        faults.infest_catalog(self.catalog)

    def take_in(self, at_most=None):
        [(lease, deliveries)] = self._writer.poll(0).items()
        if lease is not self._lease:
            self._lease = lease
            self.busy.update(self.catalog.unfinished())
        for stream in take_in(lease, deliveries[:at_most], self.streams, self.settings):
            self.busy.add(stream.user_id)

    def step(self, user_id):
        """False when the user has nothing more to do for now."""
        try:
            if self._steps.take_next(user_id, self._lease):
                return True
            self.busy.discard(user_id)
        except GaveUp:
            pass  # the user stays busy, and is tried again later
        return False

    def end(self):
        """What the system does for a dead process: free its lock and its files."""
        self._writer.close()
        self.log.database.close()
