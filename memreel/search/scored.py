"""A row with its score, on its way to being a hit."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple, Self

from memreel.events.reading import Category
from memreel.projections.index import Index, Row
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.search.results import Hit


class Scored(NamedTuple):
    row: Row
    text: str
    score: float
    signals: dict[str, float]
    turn: TurnRow
    """The turn whose words a memory holds."""
    user_id: str
    relevance: float
    valid_until: datetime | None
    linked_to: tuple[str, ...] = ()
    """The memories that it may not be shown without."""
    replaced_by: tuple[str, ...] = ()
    excerpt: str | None = None

    @classmethod
    def of(cls, index: Index, slot: int, signals: dict[str, float], relevance: float = 0.0) -> Self:
        row, state = index.rows[slot], index.state
        if isinstance(row, MemoryRow):
            text, turn, until = row.text, state.turns[row.turns[0]], row.valid_until
        else:
            text, turn, until = index.text(slot), row, None
        return cls(row, text, sum(signals.values()), signals, turn, state.user_id, relevance, until)

    @property
    def category(self) -> Category | None:
        reading = self.row.reading if isinstance(self.row, MemoryRow) else None
        return reading.category if reading else None

    def plus(self, signal: str, amount: float) -> Self:
        signals = self.signals | {signal: self.signals.get(signal, 0) + amount}
        return self._replace(score=self.score + amount, signals=signals)

    def raised_to(self, other: "Scored", signal: str) -> Self:
        raised = self.plus(signal, max(0, other.score - self.score))
        return raised._replace(relevance=max(self.relevance, other.relevance))

    def as_hit(self) -> Hit:
        row = self.row
        memory = row if isinstance(row, MemoryRow) else None
        return Hit(
            id=row.id,
            kind="memory" if memory else "turn",
            text=self.text,
            turn_ids=memory.turn_ids if memory else (row.id,),
            status=memory.status if memory else "verbatim",
            at=row.at,
            score=float(f"{self.score:.7g}"),  # all that float32 holds; more would swell the log
            speaker=row.speaker,
            role=row.role,
            session_id=row.session_id,
            scope=row.scope,
            metadata=row.metadata,
            topic=memory.topic if memory else "",
            valid_until=self.valid_until,
            category=self.category,
            linked_to=self.linked_to,
            signals={name: value for name, value in self.signals.items() if value},
            relevance=round(self.relevance, 3),
            excerpt=self.excerpt,
            user_id=self.user_id,
        )


def best_first(found: Iterable[Scored]) -> list[Scored]:
    """Of equals, the one that was recorded later comes first."""
    return sorted(found, key=lambda one: (one.score, one.row.seq), reverse=True)
