"""Keeping a forked child away from what its parent has open.

A fork copies memory and descriptors, but neither threads nor file locks. So:

- A fork waits until each database is closed. SQLite and DuckDB note in memory which file locks they
  have. A child would trust the notes and write unprotected, and its parent, closing as the file's
  last user, would delete the write-ahead log under it.
- A fork waits for the blocks under `delaying_fork`, which hold locks that a child will need.
- A fork waits for pydantic, which builds a deferred model, ours or not, under one lock for all.
- What has threads or sockets is `PerProcess`: a child makes its own.
"""

import ctypes
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from importlib import import_module
from typing import TYPE_CHECKING, Any, Generic, Protocol, TypeVar
from weakref import WeakKeyDictionary, WeakSet

T = TypeVar("T")


class Closable(Protocol):
    def closed_for_fork(self) -> AbstractContextManager[object]:
        """Waits for whoever is using the file, and keeps it closed until the block ends."""


class PerProcess(Generic[T]):
    """A value that each process makes for itself, once, when it first asks for it."""

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._making = threading.Lock()
        self._made: list[T] = []
        _per_process.add(self)

    def get(self) -> T:
        if not self._made:
            with self._making:
                if not self._made:
                    self._made.append(self._make())
        return self._made[0]

    def if_made(self) -> T | None:
        with self._making:
            return self._made[0] if self._made else None

    def _disown(self) -> None:
        # The parent's value is never freed, not even at exit. Its finalizers would join threads
        # that are not here, and take sockets off a selector that the parent still shares.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(self._made))
        self._making, self._made = threading.Lock(), []


_files: WeakKeyDictionary[Closable, bool] = WeakKeyDictionary()
_per_process: WeakSet[PerProcess[Any]] = WeakSet()
_registering = threading.Lock()
_delaying: list[int] = []
"""The threads that a fork has to wait for."""
_delays = threading.Condition()
_until_forked = ExitStack()


def close_before_fork(file: Closable, *, first: bool = False) -> None:
    """`first` is for a file whose users go on to use the others, as the tables' do the log."""
    with _registering:
        _files[file] = first


@contextmanager
def delaying_fork() -> Iterator[None]:
    """For imports and calls into libraries, whose own locks a child could never get.

    Blocks may overlap and nest. They must not use a store: the waiting fork has closed its files.
    """
    with _delays:
        _delaying.append(threading.get_ident())
    try:
        yield
    finally:
        with _delays:
            _delaying.remove(threading.get_ident())
            _delays.notify_all()


if TYPE_CHECKING:
    cached_property = functools.cached_property
else:

    class cached_property(functools.cached_property):
        """Its first use may import, and before Python 3.12 holds a lock for the whole class."""

        __get__ = delaying_fork()(functools.cached_property.__get__)


def _pause() -> None:
    _until_forked.enter_context(_registering)
    for file, _ in sorted(_files.items(), key=lambda item: not item[1]):
        _until_forked.enter_context(file.closed_for_fork())
    _until_forked.enter_context(_delays)
    _delays.wait_for(lambda: set(_delaying) <= {threading.get_ident()})
    # Last, as those blocks may need it. The lock is private, and older versions have none.
    building = getattr(sys.modules.get("pydantic.main"), "_rebuild_lock", nullcontext())
    _until_forked.enter_context(building)


def _resume() -> None:
    _until_forked.pop_all().close()


def _start_child() -> None:
    for value in _per_process:
        value._disown()
    _resume()


if hasattr(os, "register_at_fork"):
    # The last hook to be registered runs first. These take locks that our threads need in order to
    # finish with a file, so ours has to come after them.
    for module in ("concurrent.futures.thread", "filelock", "logging"):
        import_module(module)
    os.register_at_fork(before=_pause, after_in_parent=_resume, after_in_child=_start_child)
