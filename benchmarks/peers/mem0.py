"""mem0 with `infer=False`, a local Qdrant, its keyword search, and MiniLM for vectors."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.datasets import Conversation, Turn
from benchmarks.peers.system import Verbatim, dated
from memreel.errors import InvalidInput


class Mem0(Verbatim):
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


def require_mem0() -> None:
    """Without one of these mem0 would still run, and quietly find less."""
    needed = ("mem0", "fastembed", "spacy", "en_core_web_sm")
    if missing := [name for name in needed if not find_spec(name)]:
        raise InvalidInput(
            f"the comparison with mem0 lacks {', '.join(missing)}; install memreel[bench], "
            "and run `python -m spacy download en_core_web_sm`"
        )


@contextmanager
def open_mem0() -> Iterator[Mem0]:
    require_mem0()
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
            memory.vector_store._bm25_encoder = _keyword_encoder(folder)
            yield Mem0(memory)


def _keyword_encoder(folder: str) -> object:
    """The one that mem0 would make, but with spaCy's stop words, which need no download."""
    from fastembed.sparse.bm25 import Bm25
    from spacy.lang.en.stop_words import STOP_WORDS

    return Bm25("Qdrant/bm25", folder, specific_model_path=folder, stopwords=STOP_WORDS)
