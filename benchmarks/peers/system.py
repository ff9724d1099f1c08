"""What a benchmark asks of a system, and what the peers have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

from benchmarks.datasets import Conversation, Turn
from benchmarks.measures import Context, Entry
from benchmarks.words import tokens

CANDIDATES = 200
"""How far down its ranking a peer looks for turns that still fit the budget."""

Contexts = Callable[[int], Context]
"""For one question, the context at any budget."""


class System(Protocol):
    def remember(self, chat: Conversation) -> None: ...

    def ask(self, chat: Conversation, question: str) -> Contexts: ...

    def working_set(self, chat: Conversation) -> Sequence[Entry]:
        """What a search goes through."""


class Verbatim(ABC):
    """A peer that keeps every turn whole, and fills a context with the best that fit."""

    @abstractmethod
    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]: ...

    def ask(self, chat: Conversation, question: str) -> Contexts:
        lines = [Entry(dated(turn), [turn.id]) for turn in self.ranked(chat, question, CANDIDATES)]
        costs = [tokens(line.text) for line in lines]

        def within(budget: int) -> Context:
            hits = []
            for line, cost in zip(lines, costs, strict=True):
                if cost <= budget:
                    hits.append(line)
                    budget -= cost
            return Context("\n".join(hit.text for hit in hits), hits)

        return within

    def working_set(self, chat: Conversation) -> Sequence[Entry]:
        return [Entry(turn.content, [turn.id]) for turn in chat.turns]


def dated(turn: Turn) -> str:
    """A turn as the peers index and show it. Without date and speaker they would do worse."""
    return f"{turn.at.day} {turn.at:%B %Y} {turn.name or turn.role}: {turn.content}"
