"""Which memories say the same thing again, and can become one without losing a date."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from memreel.processors.conflicts.pairs import Pair, is_own, may_merge, when_said, wording
from memreel.processors.conflicts.verdicts import is_timeless
from memreel.projections.rows import MemoryRow

_Words = tuple[str | None, str, str, str]


def repeats(pairs: Sequence[Pair]) -> list[list[MemoryRow]]:
    """Groups of memories in the same words, each oldest first."""
    groups: dict[_Words, dict[str, MemoryRow]] = defaultdict(dict)
    others: dict[_Words, list[Pair]] = defaultdict(list)
    for pair in pairs:
        if (words := _words(pair.older)) != _words(pair.newer):
            others[words].append(pair)
        elif may_merge(pair.older) and may_merge(pair.newer):
            groups[words] |= {memory.id: memory for memory in pair[:2]}
    runs = (
        run for words, group in groups.items() for run in _runs([*group.values()], others[words])
    )
    return [run for run in runs if len(run) > 1]


def _runs(group: list[MemoryRow], others: list[Pair]) -> list[list[MemoryRow]]:
    """A value that returns after another is a new stretch, and an event on another day another."""
    breaks = [when_said(pair.newer) for pair in others if _may_replace(pair)]
    is_dated = group[0].role == "user" and not is_timeless(group[0])

    def stretch(memory: MemoryRow) -> tuple[int, object]:
        return sum(at < when_said(memory) for at in breaks), is_dated and memory.local_at.date()

    return [list(run) for _, run in groupby(sorted(group, key=when_said), stretch)]


def _may_replace(pair: Pair) -> bool:
    """No model may run here. Repeats that are parted for nothing can still subsume each other."""
    old, new = pair.older.reading, pair.newer.reading
    if not (old and new and is_own(pair.newer)):
        return False
    return bool(old.about and old.about == new.about) or (
        new.change > 0.5 and pair.similarity > 0.3
    )


def _words(memory: MemoryRow) -> _Words:
    return memory.scope, memory.speaker, memory.role, wording(memory.text)
