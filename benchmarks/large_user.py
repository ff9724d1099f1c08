"""Search for one user with 100,000 memories, beside one with 1,000.

    python -m benchmarks.large_user locomo10.json

Embedding that many texts would take most of the run. So each memory joins two sentences of the
data, and its vector is the mean of theirs. The events go straight into a store's log. The queries
are the data's questions, embedded by the real model inside the time that is measured.

A cold search is the first of a new process, with the snapshot that the last one left. It is timed
from `Memory(folder)`, once with the embedder still to load and once with it loaded.
"""

import random
import resource
import tempfile
import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

import numpy as np

from benchmarks.command import parser_for, positive, report
from benchmarks.datasets import Conversation, load
from benchmarks.synthetic import apart, seconds
from memreel import Memory, Models, Settings
from memreel.events import codec
from memreel.events.envelope import Draft, Record
from memreel.events.forming import MemoryFormed, SummaryWritten, TurnEmbedded
from memreel.events.intake import TurnRecorded
from memreel.events.query import Query
from memreel.events.vectors import pack
from memreel.processors import decay
from memreel.projections.index import Index, RowStatus
from memreel.projections.vectors import Floats, best
from memreel.runtime.asking import ask
from memreel.runtime.node import Node
from memreel.search import signals
from memreel.search.matches import Matches
from memreel.search.question import read
from memreel.text.english.salience import salience
from memreel.text.sentences import sentences

HITS = 10
SMALL = 1_000
COLD_RUNS = 3
SENTENCES = 3_000
QUERIES = 300
COLD_QUERIES = 20
COMPARED_QUERIES = 100
TURNS_PER_SESSION = 20
HISTORY = timedelta(days=700)
END = datetime(2024, 1, 1, tzinfo=UTC)


class Sentence(NamedTuple):
    speaker: str | None
    text: str
    salience: float
    vector: Floats


def _sentences(chats: Sequence[Conversation], node: Node, count: int) -> list[Sentence]:
    said = {text: turn.name for c in chats for turn in c.turns for text in sentences(turn.content)}
    texts = [text for text in said if 5 <= len(text.split()) <= 40]
    texts = random.Random(0).sample(texts, min(count, len(texts)))
    vectors = node.models.embedder.embed(texts)
    return [Sentence(said[t], t, salience(t), v) for t, v in zip(texts, vectors, strict=True)]


def _history(size: int, pool: Sequence[Sentence], node: Node) -> Iterator[Draft]:
    """Four events for each memory."""
    rng = random.Random(size)
    for n in range(size):
        first, second = rng.sample(pool, 2)
        text, vector = f"{first.text} {second.text}", first.vector + second.vector
        packed = pack(vector / np.linalg.norm(vector))
        session, place = divmod(n, TURNS_PER_SESSION)
        at = END - HISTORY * (1 - session * TURNS_PER_SESSION / size) + timedelta(seconds=place)
        layer, anchor = decay.formed(first.salience, at, node.settings.decay)
        seq = 4 * n + 1
        turn = TurnRecorded(
            id=f"t{n}", role="user", name=first.speaker, content=text, session_id=f"s{session}"
        )
        memory = MemoryFormed(
            memory_id=f"m{n}",
            text=text,
            turns=(seq,),
            salience=first.salience,
            layer=layer,
            anchor=anchor,
            vector=packed,
            by="benchmark",
        )
        yield Draft(turn, at)
        yield Draft(TurnEmbedded(turn=seq, vector=packed, by="benchmark"), at, (seq,))
        yield Draft(SummaryWritten(turns=(seq,), by="benchmark"), at, (seq,))
        yield Draft(memory, at, (seq,))


def _sealed(user_id: str, drafts: Iterator[Draft]) -> Iterator[Record]:
    previous = codec.GENESIS
    for seq, draft in enumerate(drafts, 1):
        record = codec.seal(draft, user_id=user_id, seq=seq, previous=previous, recorded_at=END)
        previous = codec.hash_of(record)
        yield record


def _search_ms(node: Node, user_id: str, text: str) -> float:
    start = time.perf_counter()
    ask(node, user_id, Query(text=text, limit=HITS), END)
    return 1000 * (time.perf_counter() - start)


def _agreement(node: Node, index: Index, text: str) -> tuple[float, float]:
    """How many of the nearest vectors the graph finds, and of the best hits a search finds."""
    vector, active = node.models.embedder.embed_query(text), index.having(RowStatus.ACTIVE)
    slots = np.flatnonzero(active)
    tenth = np.sort(index.matrix.cosines(vector, slots))[-HITS]
    near = np.mean(index.nearest(vector, active, HITS)[1] >= tenth)
    question = read(text, vector, [index], END, {})
    scores = signals.measure(index, question, Matches(index, question.keywords), slots).sum(axis=0)
    exact = {index.rows[slot].id for slot in slots[best(scores, HITS)].tolist()}
    hits = ask(node, "large", Query(text=text, limit=HITS), END).hits
    return float(near), len(exact & {hit.id for hit in hits}) / HITS


def _measure(node: Node, size: int, queries: Sequence[str]) -> dict[str, Any]:
    _search_ms(node, "small", queries[0])
    start = time.perf_counter()
    first_ms = _search_ms(node, "large", queries[0])
    _search_ms(node, "tenth", queries[0])
    cold_ms = [_search_ms(node, "large", text) for text in queries[:COLD_QUERIES]]
    with node.hold("large") as stream:
        index = stream.view.index
    served_while_building = index.building
    _await_graph(index)
    graph_s = time.perf_counter() - start - first_ms / 1000

    # In turns, so that whatever else the machine does slows both alike.
    waits = [[_search_ms(node, user, text) for user in ("small", "large")] for text in queries]
    (small_p50, large_p50), (small_p95, large_p95) = np.percentile(waits, [50, 95], axis=0)
    near, same = np.mean([_agreement(node, index, q) for q in queries[:COMPARED_QUERIES]], axis=0)
    return {
        "memories": size,
        "p95_ratio": round(large_p95 / small_p95, 2),
        "recall_at_10": round(near, 3),
        "same_hits_as_scoring_all": round(same, 3),
        "small_ms": {"p50": round(small_p50, 2), "p95": round(small_p95, 2)},
        "large_ms": {"p50": round(large_p50, 2), "p95": round(large_p95, 2)},
        "full_fold_s": round(first_ms / 1000, 1),
        "served_while_building": served_while_building,
        "while_building_ms": round(float(np.median(cold_ms)), 1),
        "graph_s": round(graph_s, 1),
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024,
    }


def _first_search_s(folder: str, user_id: str, text: str, embedder_is_loaded: bool) -> float:
    if embedder_is_loaded:
        Models(Settings()).embedder.embed_query(text)
    start = time.perf_counter()
    with Memory(folder) as memory:
        memory.search(text, user_id, now=END, reinforce=False)
        return time.perf_counter() - start


def _graph_load_s(folder: str, text: str) -> float:
    with Memory(folder) as memory, memory._node.hold("large") as stream:
        memory.search(text, "large", now=END, reinforce=False)
        return seconds(lambda: _await_graph(stream.view.index))


def _await_graph(index: Index) -> None:
    while index.building:
        time.sleep(0.05)


def _cold(folder: str, text: str, full_fold_s: float) -> dict[str, Any]:
    figures: dict[str, Any] = {"graph_load_s": round(apart(_graph_load_s, folder, text)[0], 1)}
    for name, loaded in (("cold", False), ("cold_with_embedder_loaded", True)):
        runs = [
            [apart(_first_search_s, folder, user, text, loaded)[0] for user in ("tenth", "large")]
            for _ in range(COLD_RUNS)
        ]
        tenth_s, large_s = np.median(runs, axis=0)
        figures[name] = {
            "seconds": round(large_s, 3),
            "faster_than_a_full_fold": round(full_fold_s / large_s, 1),
            "against_a_tenth_of_the_history": round(large_s / tenth_s, 2),
        }
    return figures


def run(chats: Sequence[Conversation], size: int) -> dict[str, Any]:
    questions = [question.question for chat in chats for question in chat.questions]
    queries = random.Random(0).sample(questions, min(QUERIES, len(questions)))
    with tempfile.TemporaryDirectory() as folder:
        node = Node.open(folder, None, None, {})
        try:
            pool = _sentences(chats, node, min(SENTENCES, size // 10 + HITS))
            for user_id, memories in (("small", SMALL), ("tenth", size // 10), ("large", size)):
                node.log.load(_sealed(user_id, _history(memories, pool, node)))
            warm = _measure(node, size, queries)
        finally:
            node.close()
        return warm | _cold(folder, queries[0], warm["full_fold_s"])


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--memories", type=positive, default=100_000, help="default: 100,000")
    args = parser.parse_args()
    report(lambda: run(load(args.data, args.first), max(args.memories, SMALL)))


if __name__ == "__main__":
    main()
