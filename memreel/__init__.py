"""Long-term memory for LLM agents that can be replayed.

The names in `__all__` are the public API. They load on first use, so that `memreel --help` and a
program that only wants the error types do not wait for DuckDB and numpy.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

from memreel.moved import MovedModules

if TYPE_CHECKING:
    from memreel.audit.export import Export
    from memreel.audit.receipts import Erasure
    from memreel.errors import MemreelError
    from memreel.events.turn import Turn
    from memreel.models import Models
    from memreel.runtime.rights import Rights
    from memreel.search.results import Context, Hit, Remembered, Said
    from memreel.settings import Settings
    from memreel.store.asynchronous import AsyncMemory
    from memreel.store.copying import copy
    from memreel.store.memory import Memory
    from memreel.store.results import Report

__all__ = [
    "AsyncMemory",
    "Context",
    "Erasure",
    "Export",
    "Hit",
    "Memory",
    "MemreelError",
    "Models",
    "Remembered",
    "Report",
    "Rights",
    "Said",
    "Settings",
    "Turn",
    "copy",
]

_HOMES = {
    "AsyncMemory": "store.asynchronous",
    "Context": "search.results",
    "Erasure": "audit.receipts",
    "Export": "audit.export",
    "Hit": "search.results",
    "Memory": "store.memory",
    "MemreelError": "errors",
    "Models": "models",
    "Remembered": "search.results",
    "Report": "store.results",
    "Rights": "runtime.rights",
    "Said": "search.results",
    "Settings": "settings",
    "Turn": "events.turn",
    "copy": "store.copying",
}

sys.meta_path.insert(0, MovedModules())


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'memreel' has no attribute {name!r}")
    return getattr(import_module(f"memreel.{_HOMES[name]}"), name)
