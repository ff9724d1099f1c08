"""A person's edits: correct, forget, pin and restore."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from memreel.errors import InvalidInput
from memreel.events.commands import Correct, Edit, Forget, Pin, Restore
from memreel.events.envelope import Draft
from memreel.events.use import MemoryCorrected, MemoryForgotten, MemoryPinned, MemoryRestored
from memreel.processors import decay
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State
from memreel.settings import Settings


def decide(state: State, edit: Edit, at: datetime, settings: Settings) -> Draft:
    memory = state.memories.get(edit.memory_id)
    if memory is None:
        if isinstance(edit, Forget) and (turn := state.turn(edit.memory_id)):
            made = [state.memories[memory_id] for memory_id in turn.memory_ids]
            return Draft(_forget(state, edit.id, None, made, [turn.seq]), at, (turn.seq,))
        raise InvalidInput("there is no such memory")
    data: MemoryCorrected | MemoryForgotten | MemoryPinned | MemoryRestored
    match edit:
        case Correct():
            _require_own_life(state, memory)
            if len(edit.vector) != len(memory.vector):
                raise InvalidInput("the correction was embedded by another model than the store's")
            data = MemoryCorrected(
                command=edit.id,
                memory_id=memory.id,
                text=edit.text,
                vector=edit.vector,
                anchor=decay.renewed(memory, at, settings.decay),
            )
        case Forget():
            data = _forget(state, edit.id, memory.id, [memory], [])
        case Pin():
            _require_own_life(state, memory)
            data = MemoryPinned(
                command=edit.id, memory_id=memory.id, pinned=edit.pinned, turns=memory.turns[:1]
            )
        case Restore():
            data = _restore(state, edit, memory, at, settings)
    return Draft(data, at, (memory.text_seq,))


def _require_own_life(state: State, memory: MemoryRow) -> None:
    if memory.status == "forgotten":
        raise InvalidInput(f"memory {memory.id} is forgotten; restore it first")
    if memory.status == "merged":
        whole = state.whole(memory)
        raise InvalidInput(
            f"memory {memory.id} was merged into {whole.id}; edit that, or restore it"
        )


def _forget(
    state: State, command: str, memory_id: str | None, targets: list[MemoryRow], turns: list[int]
) -> MemoryForgotten:
    """Whatever holds the same words goes too. What was only fused with them is let go again."""
    same, fusions = list(_with_sources(state, targets)), []
    for target in targets:
        merges = list(state.merges_of(target))
        while merges and merges[0].merge_kind != "fusion":
            same += _with_sources(state, [merges.pop(0)])
        fusions += merges
    gone = {memory.id: memory for memory in same + fusions}
    return MemoryForgotten(
        command=command,
        memory_id=memory_id,
        turns=tuple(sorted({*turns, *(seq for memory in same for seq in memory.turns)})),
        also=tuple(key for key in gone if key != memory_id),
        released=_held_by(state, fusions, but=gone),
    )


def _restore(
    state: State, edit: Restore, memory: MemoryRow, at: datetime, settings: Settings
) -> MemoryRestored:
    merges = list(state.merges_of(memory))
    dissolved = tuple(merge.id for merge in merges)
    released = _held_by(state, merges, but=[memory.id, *dissolved])
    successor = state.memories.get(memory.superseded_by or "")
    winners = [successor, *state.merges_of(successor)] if successor else []
    return MemoryRestored(
        command=edit.id,
        memory_id=memory.id,
        anchor=decay.renewed(memory, at, settings.decay),
        apart=(*(winner.id for winner in winners), *released, *memory.linked_to),
        dissolved=dissolved,
        released=released,
    )


def _with_sources(state: State, memories: Iterable[MemoryRow]) -> Iterator[MemoryRow]:
    pending = list(memories)
    while pending:
        yield (memory := pending.pop())
        sources = (state.memories[source] for source in memory.sources)
        pending += (source for source in sources if source.merged_into == memory.id)


def _held_by(state: State, merges: list[MemoryRow], *, but: Iterable[str]) -> tuple[str, ...]:
    excluded = set(but)
    sources = (source for merge in merges for source in merge.sources if source not in excluded)
    return tuple(source for source in sources if state.memories[source].status == "merged")
