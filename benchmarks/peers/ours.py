"""memreel, asked as an agent asks it: with the profile, and the default `min_relevance`."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.datasets import Conversation
from benchmarks.measures import Context, Entry
from benchmarks.peers.system import Contexts
from memreel import Memory
from memreel.search.results import Hit, Remembered
from memreel.settings import Settings


class Memreel:
    def __init__(self, memory: Memory, *, deep: bool = False) -> None:
        self.memory, self.deep = memory, deep

    def remember(self, chat: Conversation) -> None:
        chat.live_through(self.memory)

    def ask(self, chat: Conversation, question: str) -> Contexts:
        def within(budget: int) -> Context:
            # The budget decides the profile too, so each gets a call of its own.
            # Without reinforcement, no question helps a later one.
            found = self.memory.context(
                question,
                user_id=chat.id,
                max_tokens=budget,
                now=chat.asked_at,
                deep=self.deep,
                reinforce=False,
            )
            in_profile = {hit.id for hit in found.profile}
            hits = [_entry(hit) for hit in found.hits if hit.id not in in_profile]
            return Context(found.text, hits, [_entry(hit) for hit in found.profile])

        return within

    def working_set(self, chat: Conversation) -> Sequence[Entry]:
        active = self.memory.memories(user_id=chat.id, status="active")
        past = self.memory.memories(user_id=chat.id, status="superseded")
        return [_entry(memory) for memory in (*active, *past)]


def _entry(memory: Hit | Remembered) -> Entry:
    return Entry(memory.text, memory.turn_ids, memory.status != "superseded")


def without_llm(**overrides: Any) -> Settings:
    """So that an endpoint in the environment is not sent a data set by accident."""
    return Settings.load(**overrides | {"llm": {"model": None}})


@contextmanager
def open_memreel(settings: Settings, *, deep: bool = False, **options: Any) -> Iterator[Memreel]:
    with TemporaryDirectory() as folder, Memory(folder, settings, **options) as memory:
        yield Memreel(memory, deep=deep)
