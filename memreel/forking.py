"""Keeping open databases out of a forked child.

SQLite and DuckDB note in the process's memory which file locks it has, and a fork copies the notes
without the locks. A child would then write unprotected, and its parent, closing as the file's last
user, would delete the write-ahead log under it. So a fork first waits until each file is closed.
"""

import os
import threading
from contextlib import AbstractContextManager, ExitStack
from typing import Protocol
from weakref import WeakKeyDictionary


class Closable(Protocol):
    def closed_for_fork(self) -> AbstractContextManager[object]:
        """Waits for whoever is using the file, and keeps it closed until the block ends."""


_files: WeakKeyDictionary[Closable, bool] = WeakKeyDictionary()
_registering = threading.Lock()
_until_forked = ExitStack()


def close_before_fork(file: Closable, *, first: bool = False) -> None:
    """`first` is for a file whose users go on to use the others, as the tables' do the log."""
    with _registering:
        _files[file] = first


def _close_all() -> None:
    _registering.acquire()
    _until_forked.callback(_registering.release)
    for file, _ in sorted(_files.items(), key=lambda item: not item[1]):
        _until_forked.enter_context(file.closed_for_fork())


def _resume() -> None:
    _until_forked.pop_all().close()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all, after_in_parent=_resume, after_in_child=_resume)
