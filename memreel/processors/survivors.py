"""What an erasure gives back to the memories that stay, so they stand as if it was never said."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import takewhile

from memreel.events.base import Payload
from memreel.events.envelope import Draft, Event
from memreel.events.forming import MemoryFormed, SummaryWritten, TopicNamed
from memreel.events.sleep import ConflictDecided, DecayTicked, MemoriesMerged, MemorySplit
from memreel.events.use import MemoryCorrected, MemoryPinned, MemoryRestored
from memreel.processors.topics import topic_of
from memreel.projections.rows import MemoryRow
from memreel.projections.state import State

BY_CORRECTION = "correction"


def to_review(events: Sequence[Event[Payload]]) -> Iterator[str]:
    """The memories that an erased decision had bound or ended. Another may end them instead."""
    for event in events:
        match event.data:
            case MemoriesMerged(sources=sources):
                yield from sources
            case MemorySplit(memory_id=memory_id):
                yield memory_id
            case ConflictDecided(older=older):
                yield older


@dataclass(frozen=True)
class Survivors:
    state: State
    """As it is before the erasure."""
    erased: set[int]
    """The seqs of the events that lose their data."""
    chosen: Container[int]
    """Those of them that were asked for, and did not just draw on one that was."""
    command: str
    at: datetime

    def mended(self, doomed: Sequence[Event[Payload]]) -> Iterator[Draft]:
        for event in doomed:
            yield from self._made_again(event)
        for memory in self.state.memories.values():
            if memory.seq not in self.erased:
                yield from self._kept_apart(memory)
            elif memory.sources and memory.status not in ("merged", "forgotten"):
                for heir in self._heirs(memory):
                    yield from self._inherited(memory, heir)

    def _made_again(self, event: Event[Payload]) -> Iterator[Draft]:
        """What forming the surviving turns again would not bring back: topics and corrections."""
        state = self.state
        match event.data:
            case TopicNamed(segment=seq) if seq in state.segments:
                if turns := tuple(n for n in state.segments[seq].turns if n not in self.erased):
                    topic = topic_of(state.known_turns(turns))
                    yield Draft(TopicNamed(segment=seq, topic=topic), self.at, turns)
            case MemoryCorrected(memory_id=memory_id) if memory := state.memories.get(memory_id):
                current = memory.text_seq == event.seq and memory.status != "forgotten"
                if (
                    current
                    and event.seq not in self.chosen
                    and self.erased.isdisjoint(memory.turns)
                ):
                    yield from self._formed(memory, BY_CORRECTION)
            case MemoryFormed(memory_id=memory_id, by=by) if memory := state.memories.get(
                memory_id
            ):
                # Its turn has expired, so nothing could form it again.
                is_orphan = memory.seq == event.seq and state.turns[memory.turns[0]].expired
                if is_orphan and self.erased.isdisjoint(memory.turns):
                    is_lost = memory.status == "forgotten" or memory.corrected_at
                    yield from () if is_lost else self._formed(memory, by)

    def _formed(self, memory: MemoryRow, by: str) -> Iterator[Draft]:
        formed = MemoryFormed(**memory._asdict(), memory_id=memory.id, by=by)
        summary = SummaryWritten(turns=memory.turns, by=by)
        yield from (Draft(data, self.at, memory.turns) for data in (summary, formed))

    def _heirs(self, merged: MemoryRow) -> Iterator[MemoryRow]:
        """The largest parts of an erased merge that stay."""
        pending = [merged]
        while pending:
            whole = pending.pop()
            parts = [
                m for m in self.state.known_memories(whole.sources) if m.merged_into == whole.id
            ]
            yield from (part for part in parts if part.seq not in self.erased)
            pending += (part for part in parts if part.seq in self.erased)

    def _inherited(self, merged: MemoryRow, heir: MemoryRow) -> Iterator[Draft]:
        """What a person did to a merge, and what recalls earned it, they did to its parts."""
        own = {"command": self.command, "memory_id": heir.id}
        edits: list[Payload] = []
        if heir.status == "forgotten" or (merged.apart and merged.status == "active"):
            edits.append(MemoryRestored(**own, anchor=merged.anchor, apart=merged.apart))
        if fixed := self._correction(heir):
            edits.append(
                MemoryCorrected(**own, text=fixed.text, anchor=merged.anchor, vector=fixed.vector)
            )
        if merged.pinned:
            edits.append(MemoryPinned(**own, pinned=True, turns=heir.turns[:1]))
        if not edits and merged.accesses and merged.status == "active" and self.state.clock:
            curve = merged.anchor.model_copy(update={"fused": heir.anchor.fused})
            yield Draft(DecayTicked(anchors={heir.id: curve}), self.state.clock, (heir.seq,))
        yield from (Draft(edit, self.at, (heir.text_seq,)) for edit in edits)

    def _correction(self, heir: MemoryRow) -> MemoryRow | None:
        """Only one of the very same words is sure to hold all of these, and none of the erased."""
        copies = takewhile(lambda m: m.merge_kind == "duplicate", self.state.merges_of(heir))
        corrected = [m for m in copies if m.corrected_at and m.text_seq not in self.chosen]
        return corrected[-1] if corrected and not self.state.split_from_merges(heir) else None

    def _kept_apart(self, memory: MemoryRow) -> Iterator[Draft]:
        """A restore against an erased merge holds against its parts."""
        erased = (m for m in self.state.known_memories(memory.apart) if m.seq in self.erased)
        heirs = tuple(heir.id for merged in erased for heir in self._heirs(merged))
        if heirs and memory.status == "active":
            restored = MemoryRestored(
                command=self.command, memory_id=memory.id, anchor=memory.anchor, apart=heirs
            )
            yield Draft(restored, self.at, (memory.seq,))
