"""Everything that goes wrong. The code under test is wrapped from outside, and has no hooks."""

import errno
from collections import Counter
from contextlib import contextmanager

from memreel.errors import ModelFailed, StorageError

CRASH_RATE = 0.02
WRITE_ERROR_RATE = 0.01
MODEL_ERROR_RATE = 0.05
FAILURES_IN_A_ROW = (1, 1, 2, 3, 4)
"""Three in a row take a step to its fallback, and four make it give up."""
CATALOG_WRITES = ("_update", "_copy_without", "_discard")


class Crash(BaseException):
    """The process dies here. No handler of errors may catch it."""


class Faults:
    def __init__(self, rng, crash_at=None):
        """With `crash_at`, the only fault is a crash at that commit point."""
        self.rng, self.crash_at = rng, crash_at
        self.random = crash_at is None
        self.doing = "nothing"
        self.disk_is_full = False
        self.points = 0
        self.commits = 0
        self.injected = Counter()
        self._failing_calls = 0

    def stop(self):
        self.random = self.disk_is_full = False
        self.crash_at, self._failing_calls = None, 0

    def infest_log(self, database):
        """Every write of the embedded log is one outermost `transaction`."""
        transaction, depth = database.transaction, 0

        @contextmanager
        def faulty():
            nonlocal depth
            depth += 1
            try:
                with transaction() as connection:
                    # SQLite's own SQLITE_FULL, wherever in a statement the file has to grow.
                    pages = 1 if self.disk_is_full else 2**30
                    connection.execute(f"pragma max_page_count = {pages}")
                    yield connection
                    if depth == 1:
                        self._point(f"before {self.doing} commits")
            finally:
                depth -= 1
            if depth == 0:
                self.commits += 1
                self._point(f"after {self.doing} commits")

        database.transaction = faulty

    def infest_catalog(self, catalog):
        for name in CATALOG_WRITES:
            setattr(catalog, name, self._between_points(name, getattr(catalog, name)))

    def model_call(self):
        if not self._failing_calls and self._strikes(MODEL_ERROR_RATE):
            self._failing_calls = self.rng.choice(FAILURES_IN_A_ROW)
        if self._failing_calls:
            self._failing_calls -= 1
            self.injected["model error"] += 1
            raise self.rng.choice([ModelFailed("the model failed"), MemoryError()])

    def _between_points(self, name, write):
        def faulty(*args, **options):
            if self.disk_is_full:
                raise OSError(errno.ENOSPC, "No space left on device")
            self._point(f"before Catalog.{name}")
            result = write(*args, **options)
            self._point(f"after Catalog.{name}")
            return result

        return faulty

    def _point(self, name):
        self.points += 1
        if self.points == self.crash_at or self._strikes(CRASH_RATE):
            self.injected[f"crash {name}"] += 1
            raise Crash(name)
        # After a commit, this is the write that happened although the process was told it had not.
        if self._strikes(WRITE_ERROR_RATE):
            self.injected["write error"] += 1
            raise StorageError(f"the disk failed {name}")

    def _strikes(self, rate):
        return self.random and self.rng.random() < rate


class Interrupted:
    """A model that calls `interrupt` with the arguments of each call, before it answers."""

    def __init__(self, model, interrupt):
        self._model, self._interrupt = model, interrupt

    def __getattr__(self, name):
        attribute = getattr(self._model, name)

        def call(*args, **options):
            self._interrupt(args)
            return attribute(*args, **options)

        return call if callable(attribute) else attribute
