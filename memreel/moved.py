"""Modules that an earlier release had elsewhere. Importing an old name gives the present module."""

import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

_HOMES = {
    "store.logs": "log",
    "store.search": "search",
    "store.audit": "audit",
    "store.archive": "log.archive",
    "store.patience": "log.polling",
    "store.overview": "audit.overview",
    "store.asking": "runtime.asking",
    "store.catalog": "runtime.catalog",
    "store.inbox": "runtime.inbox",
    "store.jobs": "runtime.jobs",
    "store.node": "runtime.node",
    "store.steps": "runtime.steps",
    "store.streams": "runtime.streams",
    "store.worker": "runtime.worker",
    "processors.replies": "text.english.replies",
    "processors.salience": "text.english.salience",
    "text.dates": "text.english.dates",
    "text.details": "text.english.details",
    "text.periods": "text.english.periods",
    "text.protected": "text.english.protected",
    "text.terms": "text.english.terms",
    "text.words": "text.english.words",
}


class MovedModules:
    """A finder for `sys.meta_path`, and its loader."""

    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        for old, new in _HOMES.items():
            if f"{name}.".startswith(f"memreel.{old}."):
                return ModuleSpec(name, self, loader_state=name.replace(old, new, 1))  # type: ignore[arg-type]
        return None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        assert module.__spec__
        sys.modules[module.__name__] = import_module(module.__spec__.loader_state)
