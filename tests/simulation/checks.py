"""What must hold. These raise and do not `assert`, so that they hold under `python -O` too."""

from collections import Counter

from memreel.audit.mentions import memories_in
from memreel.events.use import MemoryForgotten, MemoryPinned, MemoryRestored
from memreel.projections import snapshot
from memreel.projections.stream import Stream
from memreel.projections.tables import NAMES
from tests.simulation.client import CORRECTION, secret_of


class Violation(BaseException):
    """Not an `Exception`, or a step would take one from inside a model for a failed call."""


def require(holds, complaint):
    if not holds:
        raise Violation(complaint)


def no_turn_is_lost_or_doubled(state, oracle):
    found = [(turn.id, turn.content) for turn in state.turns.values()]
    expected = [(turn.id, turn.content) for turn in oracle.turns.values()]
    lost, extra = Counter(expected) - Counter(found), Counter(found) - Counter(expected)
    require(not lost, f"{state.user_id} lost turns: {list(lost)}")
    require(not extra, f"{state.user_id} has doubled, rewound or erased turns: {list(extra)}")
    require(found == expected, f"{state.user_id}'s turns are out of order")


def live_equals_rebuilt(live, journal):
    """The live one may have come from a snapshot. The rebuilt one never does."""
    rebuilt = Stream(live.user_id, journal.read)
    rebuilt.catch_up(journal.head(live.user_id).seq)
    require(snapshot.are_alike(live, rebuilt), f"{live.user_id}'s live and rebuilt states differ")


def edits_stand(stream):
    """The last thing that a person did to a memory still shows, whatever came after it."""
    last = {}
    for event in stream.in_force():
        if isinstance(event.data, MemoryPinned | MemoryForgotten | MemoryRestored):
            last |= dict.fromkeys(memories_in(event.data), event)
    for memory in stream.state.known_memories(last):
        edit = last[memory.id]
        if edit.data.memory_id == memory.id and edit.seq > memory.seq:
            match edit.data:
                case MemoryPinned(pinned=True):
                    require(memory.pinned, f"{memory.id} lost its pin")
                case MemoryForgotten():
                    require(memory.status == "forgotten", f"{memory.id} was forgotten, and is back")


def every_command_has_ended(stream, oracle):
    waiting = oracle.commands - stream.ledger.outcomes.keys()
    require(not waiting, f"{stream.user_id}'s commands never ended: {sorted(waiting)}")


def every_turn_is_remembered_once(state):
    """After a sleep. Every simulated turn states a fact, so none may be passed over."""
    for turn in state.turns.values():
        own = [state.memories[key] for key in turn.memory_ids]
        texts = [memory.text for memory in own if memory.text != CORRECTION]
        require(turn.stage == "summarised", f"turn {turn.id} is stuck at {turn.stage}")
        require(own or turn.forgotten, f"turn {turn.id} has no memory")
        require(len(texts) == len(set(texts)), f"turn {turn.id} was formed twice")
    for memory in state.memories.values():
        if memory.status == "merged":
            require(memory.merged_into in state.memories, f"{memory.id} was merged into nothing")


def holds_nothing_erased(content, erased, where):
    leaked = [turn.id for turn in erased if secret_of(turn).encode() in content]
    require(not leaked, f"{where} holds words of the erased turns {leaked}")


def tables_equal_rebuilt(catalog):
    def dump(connection):
        return {n: connection.execute(f"from {n} order by user_id, seq").fetchall() for n in NAMES}

    grown, damage = catalog.current(dump)
    require(not damage, f"streams are damaged: {damage}")
    catalog.rebuild()
    rebuilt, _ = catalog.current(dump)
    for name in NAMES:
        require(grown[name] == rebuilt[name], f"the grown and the rebuilt table {name} differ")
