import random
import time

import numpy as np
import pytest

from memreel.events.vectors import pack, unpack
from memreel.projections import index as index_module
from memreel.projections.graph import Graph
from memreel.projections.index import EXACT_UP_TO, RowStatus
from memreel.projections.view import View
from tests.fakes import FakeEmbedder, fake_models
from tests.given import day
from tests.search.asking import Asking

WORDS = [f"w{n}" for n in range(300)]


def phrase(rng, words=WORDS):
    return " ".join(rng.choices(words, k=rng.randint(2, 9)))


@pytest.mark.parametrize("seed", range(10))
def test_an_index_that_grew_event_by_event_answers_like_one_built_at_once(ana, seed):
    rng, words = random.Random(seed), WORDS[:20]
    for _ in range(60):
        active = [memory for memory in ana.state.memories.values() if memory.status == "active"]
        if len(active) < 3 or rng.random() < 0.6:
            say = rng.choice([ana.memory, ana.memory, ana.turn])
            say(phrase(rng, words), day(rng.randrange(3)), session_id=rng.choice("ab"))
        else:
            one, other = rng.sample(active, 2)
            change, *arguments = rng.choice(
                [
                    (ana.fade, one),
                    (ana.forget, one),
                    (ana.supersede, one, other),
                    (ana.merge, phrase(rng, words), one, other),
                ]
            )
            change(*arguments)
        ana.ask("w1")
    queries = [(phrase(rng, words), deep) for deep in (False, True) for _ in range(5)]
    grown = [ana.ask(text, max_tokens=300, deep=deep) for text, deep in queries]
    ana.view = View(ana.state)
    assert [ana.ask(text, max_tokens=300, deep=deep) for text, deep in queries] == grown
    assert all(context.hits for context in grown)


def test_a_new_turn_is_the_only_text_that_is_read(ana, monkeypatch):
    for n in range(50):
        ana.memory(f"old {n}")
    assert ana.view.index.rows
    read = []
    monkeypatch.setattr(index_module, "keywords", lambda text: read.append(text) or set())
    ana.turn("new")
    assert len(ana.view.index.rows) == 101
    assert list(filter(None, read)) == ["new"]


def test_similar_gives_the_closest_memories_of_a_status(ana):
    exact, near, far, gone = map(ana.memory, ["red kayak", "red kayak trip", "cello", "kayak red"])
    ana.fade(gone)
    closest = ana.view.similar(exact.vector, limit=5, floor=0.5)
    assert [memory.id for memory, _ in closest] == [exact.id, near.id]
    faded = ana.view.similar(far.vector, limit=5, floor=-1, statuses=["faded"])
    assert [memory.id for memory, _ in faded] == [gone.id]


def built(thing):
    deadline = time.monotonic() + 120
    while thing.building and time.monotonic() < deadline:
        time.sleep(0.01)
    assert not thing.building


def test_a_graph_finds_the_nearest_vectors_among_many_copies_of_one():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(2000, 16))
    rows[500:1000] = rows[0]
    vectors = [pack(row / np.linalg.norm(row)) for row in rows]
    graph, matrix = Graph(enumerate(vectors)), np.array([unpack(v) for v in vectors])
    assert graph.propose(matrix[0], 10) is None
    built(graph)
    for query in matrix[1000:1050]:
        exact = np.argsort(matrix @ query)[-10:]
        assert set(exact.tolist()) <= set(graph.propose(query, 20).tolist())


@pytest.fixture(scope="module")
def large():
    ana, rng = Asking(fake_models(embedder=FakeEmbedder(dimensions=64))), random.Random(0)
    ana.memory("the spare key is under the flowerpot", session_id="rare")
    for n in range(EXACT_UP_TO + 300):
        ana.memory(phrase(rng), day(n // 20), session_id=f"s{n // 20}")
    return ana


def test_a_large_user_is_served_the_same_while_the_graph_builds_as_after(large):
    large.view = View(large.state)
    cold = large.ask("w7 w8 w9").hits
    assert large.view.index.building
    built(large.view.index)
    assert large.ask("w7 w8 w9").hits == cold


def test_a_large_users_graph_proposes_what_comparing_every_vector_finds(large):
    index, rng = large.view.index, random.Random(1)
    active = index.having(RowStatus.ACTIVE)
    index.nearest(large.embedder.embed_query("w1"), active, 10)
    built(index)
    found = []
    for _ in range(50):
        vector = large.embedder.embed_query(phrase(rng))
        tenth = np.sort(index.matrix.cosines(vector, np.flatnonzero(active)))[-10]
        found += list(index.nearest(vector, active, 10)[1] >= tenth)
    assert np.mean(found) >= 0.97


def test_a_large_user_finds_by_a_rare_word_a_narrow_filter_or_a_date(large):
    assert "flowerpot" in large.found("flowerpot")[0]
    assert "flowerpot" in large.found("w7", session_id="rare")[0]
    assert large.ask("anything on 13 March 2025").hits[0].at == day(10)


def test_a_large_user_finds_a_new_memory_at_once_and_a_forgotten_one_never(large):
    large.ask("w1")
    built(large.view.index)
    zither = large.memory("zither lessons", day(300))
    assert large.view.similar(zither.vector, limit=1, floor=0.99)[0][0].id == zither.id
    large.forget(zither)
    assert zither.text not in large.found("zither lessons", deep=True)
