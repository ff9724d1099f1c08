"""Which turns a user must have, worked out from what entered the inbox and from nothing else."""

from dataclasses import dataclass, field

from memreel.events.commands import Erase, Recall, Rewind
from memreel.events.turn import Turn


@dataclass
class Oracle:
    turns: dict[str, Turn] = field(default_factory=dict)
    """In force, in the order they were recorded."""
    erased: dict[str, Turn] = field(default_factory=dict)
    commands: set[str] = field(default_factory=set)
    """The ids of those that must have an outcome."""
    checkpoints: dict[int, dict[str, Turn]] = field(default_factory=dict)
    """The turns at each seq that a rewind may go to."""
    _ever: dict[str, Turn] = field(default_factory=dict)

    def note(self, item):
        match item:
            case Turn():
                if item.id not in self.erased:
                    self.turns.setdefault(item.id, item)
                    self._ever[item.id] = item
                return
            case Recall():
                return
            case _ if item.id in self.commands:
                return
            case Rewind():
                self.turns = self.checkpoints[item.to]
            case Erase():
                self.erased |= {k: t for k, t in self._ever.items() if item.turn_id in (None, k)}
        self.commands.add(item.id)
        self.turns = {key: turn for key, turn in self.turns.items() if key not in self.erased}
