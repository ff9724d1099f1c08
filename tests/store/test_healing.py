"""Faults stay with their user, and when their cause is gone the work goes on by itself."""

import threading
from itertools import pairwise

import pytest

from memreel import Memory
from memreel.errors import CommandFailed, ModelFailed, ModelUnavailable
from memreel.runtime import retries, streams, worker
from tests.fakes import FakeEmbedder, fake_models
from tests.logs import eventually
from tests.store.support import FACTS, memory_of, opened, tell


class Broken(FakeEmbedder):
    is_broken = True

    def embed(self, texts):
        if self.is_broken:
            raise ModelFailed("the model is down")
        return super().embed(texts)


@pytest.fixture
def hurried(folder, monkeypatch):
    monkeypatch.setattr(retries, "FIRST_REST_S", 0.05)
    monkeypatch.setattr(worker, "CHORES_EVERY_S", 0.02)
    return lambda embedder: Memory(
        folder, models=fake_models(embedder=embedder), worker={"retry_delay_s": 0}
    )


@pytest.mark.parametrize("other", [FakeEmbedder("fake@2"), FakeEmbedder(dimensions=64)])
def test_another_embedder_under_the_same_name_is_refused_and_writes_no_vector(folder, other):
    with opened(folder) as memory:
        tell(memory)
        cello, last = memory_of(memory, "cello").id, memory.seq_at("ana")
    with Memory(folder, models=fake_models(embedder=other)) as memory:
        memory.add([f"I own {n} goats." for n in range(20)], "ana")
        eventually(lambda: list(memory.events("ana", types=["StepFailed"])))
        for verb in (
            lambda: memory.flush("ana"),
            lambda: memory.search("cello", "ana"),
            lambda: memory.correct(cello, "I play the viola.", "ana"),
        ):
            with pytest.raises(ModelUnavailable, match="embedded with fake-embedder in 384"):
                verb()
        assert {e.type for e in memory.events("ana", last + 1)} == {"TurnRecorded", "StepFailed"}
    with opened(folder) as memory:
        assert memory.flush("ana").formed == 20


def test_a_step_that_gave_up_goes_on_once_its_model_is_back(hurried):
    with hurried(embedder := Broken()) as memory:
        memory.add([f"I own {n} goats." for n in range(16)], "ana")
        eventually(lambda: len([*memory.events("ana", types=["StepFailed"])]) > 4)
        embedder.is_broken = False
        eventually(lambda: [*memory.events("ana", types=["TurnEmbedded"])])


@pytest.mark.parametrize("restarts", [False, True])
def test_a_sleep_that_failed_is_made_up_for(hurried, restarts):
    memory = hurried(embedder := Broken())
    memory.add(["I live in Oslo.", "I moved to Rome."], "ana", at="2025-03-03")
    with pytest.raises(CommandFailed):
        memory.sleep("ana", now="2025-03-03")
    if restarts:
        memory.close()
        memory = hurried(embedder)
        memory.add(FACTS["cello"], "bo")
    with memory:
        embedder.is_broken = False
        eventually(lambda: memory.memories("ana", "superseded"))


def test_each_rest_is_twice_as_long_up_to_a_limit_and_short_again_once_mended(monkeypatch):
    clock, rests, tries = [0.0], retries.Retries(), [0.0]
    monkeypatch.setattr(retries, "time", type("Clock", (), {"monotonic": lambda: clock[0]}))
    for n in range(9):
        if n == 8:
            rests.mended("ana")
        rests.rest("ana")
        while not rests.due():
            clock[0] += 1
        tries.append(clock[0])
    assert [b - a for a, b in pairwise(tries)] == [5, 10, 20, 40, 80, 160, 300, 300, 5]


def test_a_user_who_is_slow_to_load_keeps_no_other_waiting(folder, monkeypatch):
    with opened(folder) as memory:
        tell(memory, "slow")
    loading, may_load, fold = threading.Event(), threading.Event(), streams.Streams._fold

    def held_up(self, stream, to):
        if stream.user_id == "slow":
            loading.set()
            assert may_load.wait(120)
        fold(self, stream, to)

    monkeypatch.setattr(streams.Streams, "_fold", held_up)
    monkeypatch.setattr(streams, "QUICKLY_FOLDED", 5)
    with opened(folder, worker={"pickup_timeout_s": 10}) as memory:
        try:
            memory.add([f"I own {n} goats." for n in range(600)], "slow")
            assert loading.wait(30)
            assert tell(memory).formed == len(FACTS)
            assert memory.pin(memory.search("cello", "ana")[0].id, "ana").pinned
        finally:
            may_load.set()
        assert memory.flush("slow").formed == 600
        said = [e.data.content for e in memory.events("slow", types=["TurnRecorded"])]
        assert said[len(FACTS) :] == [f"I own {n} goats." for n in range(600)]
