"""memreel and its peers, behind one small interface. None of them calls an LLM."""

import math
import os
import socket
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any, Protocol

from benchmarks.datasets import Conversation, Turn
from benchmarks.measures import Context, Shown, stems, tokens
from memreel import Memory
from memreel.errors import InvalidInput
from memreel.settings import Settings

CANDIDATES = 200
"""How far down its ranking a peer looks for turns that still fit the budget."""

Contexts = Callable[[int], Context]
"""For one question, the context at any budget."""


class System(Protocol):
    def remember(self, chat: Conversation) -> None: ...

    def ask(self, chat: Conversation, question: str) -> Contexts: ...

    def working_characters(self, chat: Conversation) -> int:
        """The size of what a search goes through."""


class Memreel:
    def __init__(self, memory: Memory, *, deep: bool = False) -> None:
        self.memory, self.deep = memory, deep

    def remember(self, chat: Conversation) -> None:
        chat.live_through(self.memory)

    def ask(self, chat: Conversation, question: str) -> Contexts:
        def within(budget: int) -> Context:
            # Without reinforcement, no question helps a later one.
            found = self.memory.context(
                question,
                user_id=chat.id,
                max_tokens=budget,
                now=chat.asked_at,
                deep=self.deep,
                reinforce=False,
            )
            return Context(found.text, [Shown(hit.text, hit.turn_ids) for hit in found.hits])

        return within

    def working_characters(self, chat: Conversation) -> int:
        active = self.memory.memories(user_id=chat.id, status="active")
        past = self.memory.memories(user_id=chat.id, status="superseded")
        return sum(len(memory.text) for memory in (*active, *past))


class _Verbatim(ABC):
    """A peer that keeps every turn whole, and fills a context with the best that fit."""

    @abstractmethod
    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]: ...

    def ask(self, chat: Conversation, question: str) -> Contexts:
        lines = [Shown(dated(turn), [turn.id]) for turn in self.ranked(chat, question, CANDIDATES)]
        costs = [tokens(line.text) for line in lines]

        def within(budget: int) -> Context:
            hits = []
            for line, cost in zip(lines, costs, strict=True):
                if cost <= budget:
                    hits.append(line)
                    budget -= cost
            return Context("\n".join(hit.text for hit in hits), hits)

        return within

    def working_characters(self, chat: Conversation) -> int:
        return chat.characters


class Bm25(_Verbatim):
    """Keywords alone, over each turn with its date and speaker."""

    K1, B = 1.2, 0.6

    def __init__(self) -> None:
        self._postings: dict[str, dict[str, dict[int, float]]] = {}

    def remember(self, chat: Conversation) -> None:
        documents = [stems(dated(turn)) for turn in chat.turns]
        usual_length = fmean(map(len, documents))
        postings = self._postings[chat.id] = defaultdict(dict)
        for n, document in enumerate(documents):
            damping = self.K1 * (1 - self.B + self.B * len(document) / usual_length)
            for stem, count in Counter(document).items():
                postings[stem][n] = count / (count + damping)

    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]:
        scores = [0.0] * len(chat.turns)
        for stem in dict.fromkeys(stems(question)):
            holders = self._postings[chat.id].get(stem, {})
            rarity = math.log((len(scores) + 1) / (len(holders) + 0.5))
            for n, weight in holders.items():
                scores[n] += rarity * weight
        best = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)
        return [chat.turns[n] for n in best[:limit]]


class Mem0(_Verbatim):
    """mem0 with `infer=False`, a local Qdrant and memreel's default embedding model.

    It searches by keywords too if `fastembed` is installed, and else by vectors alone.
    """

    def __init__(self, memory: Any) -> None:
        self.memory = memory
        self._turns: dict[str, Turn] = {}

    def remember(self, chat: Conversation) -> None:
        for session in chat.sessions():
            messages = [{"role": turn.role, "content": dated(turn)} for turn in session]
            added = self.memory.add(messages, user_id=chat.id, infer=False)["results"]
            self._turns.update(zip((entry["id"] for entry in added), session, strict=True))

    def ranked(self, chat: Conversation, question: str, limit: int) -> Sequence[Turn]:
        found = self.memory.search(question, top_k=limit, filters={"user_id": chat.id})
        return [self._turns[entry["id"]] for entry in found["results"]]


def dated(turn: Turn) -> str:
    """A turn as the peers index and show it. Without date and speaker they would do worse."""
    return f"{turn.at.day} {turn.at:%B %Y} {turn.name or turn.role}: {turn.content}"


def without_llm(**overrides: Any) -> Settings:
    """So that an endpoint in the environment is not sent a data set by accident."""
    return Settings.load(**overrides | {"llm": {"model": None}})


def mem0_facts() -> dict[str, bool]:
    """What this installation of mem0 can use. Both change its recall and its speed."""
    if not find_spec("mem0"):
        raise InvalidInput("mem0 is not installed; install memreel[bench]")
    return {"keywords": bool(find_spec("fastembed")), "spacy": bool(find_spec("spacy"))}


@contextmanager
def open_memreel(settings: Settings, *, deep: bool = False, **options: Any) -> Iterator[Memreel]:
    with TemporaryDirectory() as folder, Memory(folder, settings, **options) as memory:
        yield Memreel(memory, deep=deep)


@contextmanager
def open_mem0() -> Iterator[Mem0]:
    # mem0 insists on an LLM client. It gets a port of ours on which nothing listens.
    with TemporaryDirectory() as folder, socket.socket() as nobody:
        nobody.bind(("127.0.0.1", 0))
        llm = {"api_key": "none", "openai_base_url": f"http://127.0.0.1:{nobody.getsockname()[1]}"}
        os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=folder)  # both are read on import
        import mem0

        store = {"path": str(Path(folder, "qdrant")), "on_disk": True, "embedding_model_dims": 384}
        embedder = {"model": "sentence-transformers/all-MiniLM-L6-v2"}
        memory = mem0.Memory.from_config(
            {
                "llm": {"provider": "openai", "config": llm},
                "embedder": {"provider": "huggingface", "config": embedder},
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(Path(folder, "history.db")),
            }
        )
        with closing(memory.db), closing(memory.vector_store.client):
            yield Mem0(memory)
