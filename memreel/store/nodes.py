"""The node behind a `Memory`: one for each process that uses it."""

from pathlib import Path
from typing import Any

from memreel.errors import StorageError
from memreel.forking import PerProcess
from memreel.models import Models
from memreel.runtime.node import Node
from memreel.runtime.rights import Rights
from memreel.runtime.walls import Confined
from memreel.settings import Settings


class Nodes:
    """Opens the store at once, and again on its first use in a forked child."""

    def __init__(
        self,
        location: str | Path,
        settings: Settings | None,
        models: Models | None,
        overrides: dict[str, Any],
    ) -> None:
        self._location, self._closed = location, False
        self._arguments = settings, models, overrides
        self._nodes = PerProcess(self._open)
        first = self.own()
        # A child may have another environment and another working directory.
        self._arguments = first.settings, first.models, {}
        if "://" not in str(location):
            self._location = Path(location).expanduser().absolute()

    def own(self) -> Node:
        return self._nodes.get()

    def close(self) -> None:
        self._closed = True
        if node := self._nodes.if_made():
            node.close()

    def _open(self) -> Node:
        if self._closed:
            raise StorageError(f"cannot use {self._location}: the store is closed")
        return Node.open(self._location, *self._arguments)


class ConfinedNodes:
    """The same nodes, behind the walls of some rights. They remain their owner's to close."""

    def __init__(self, whole: Nodes, rights: Rights) -> None:
        self._nodes = PerProcess(lambda: Confined(whole.own(), rights))

    def own(self) -> Node:
        return self._nodes.get()

    def close(self) -> None:
        pass
