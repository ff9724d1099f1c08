"""The LLM path from end to end: `Memory`, the official client, and a scripted server."""

import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from memreel import Memory, Settings
from tests.fakes import fake_models
from tests.given import day
from tests.scripted_llm import CutOff, ScriptedLlm, Status, faithful

PEANUTS = "I am allergic to peanuts."
CELLO = "I play the cello in an orchestra."
RUNS = {
    "tom": "I am training for the Berlin marathon with Tom.",
    "knee": "I am training for the Berlin marathon despite arthrosis.",
    "hills": "I am training for the Berlin marathon on hills.",
}
BAD_REPLIES = {
    "prose with braces": 'Sure! {Ana} says: {"facts": [{"text": "Owns a yacht.", "turns": [1]}]}',
    "cut off": CutOff('{"facts": [{"text": "Owns a yacht'),
    "unknown turn": {"facts": [{"text": "Owns a yacht.", "turns": [41]}]},
    "invention": {"facts": [{"text": "Owns a yacht.", "turns": [1]}]},
    "overloaded": Status(503, {"Retry-After": "0.01"}),
}


class Held:
    """A reply that the server keeps back until the test lets it go."""

    def __init__(self, reply=faithful):
        self._reply, self._asked, self._released = reply, threading.Event(), threading.Event()

    def __call__(self, request):
        self._asked.set()
        self._released.wait(60)
        return self._reply(request) if callable(self._reply) else self._reply

    @contextmanager
    def during(self, call):
        """Gives a pool for whatever else has to wait for the reply."""
        with ThreadPoolExecutor() as pool:
            waiting = pool.submit(call)
            try:
                assert self._asked.wait(60)
                yield pool
                assert not waiting.done()
            finally:
                self._released.set()
            waiting.result()


def erase_meanwhile(memory, pool):
    """`erase` returns only once the other turns have formed again, and that takes the LLM."""
    pool.submit(erase, memory)
    next(memory.events("ana", types=["Erased"], follow=True))


@contextmanager
def opened(folder, server=None, **overrides):
    settings = Settings.load(
        llm=server.settings if server else {},
        compression={"enabled": False},
        worker={"retry_delay_s": 0},
        **overrides,
    )
    with Memory(folder, settings, models=fake_models(settings)) as memory:
        yield memory


def say(memory, **turns):
    memory.add([{"id": key, "content": text} for key, text in turns.items()], "ana", at=day(0))


def texts(memory, status="active"):
    return [remembered.text for remembered in memory.memories("ana", status)]


def logged(memory, kind):
    return [event.data for event in memory.events("ana", types=[kind])]


def sent(requests):
    return json.dumps([request.body for request in requests])


def test_the_llms_facts_become_memories_and_their_cost_is_counted(tmp_path):
    fact = {"text": "The user is allergic to peanuts.", "turns": [1]}
    with ScriptedLlm({"facts": [fact]}) as server, opened(tmp_path, server) as memory:
        say(memory, nuts=PEANUTS, cello=CELLO)
        report = memory.flush()
        assert texts(memory) == [fact["text"], CELLO]
        assert memory.stats().usage == {"summary": report.usage}
        assert report.usage.calls == len(server.requests) == 1
        before = memory.fingerprint("ana")
        memory.rebuild()
        assert (memory.fingerprint("ana"), len(server.requests)) == (before, 1)


def test_a_slow_llm_holds_up_neither_add_nor_search_nor_another_user(tmp_path):
    with ScriptedLlm(slow := Held(), then=faithful) as server, opened(tmp_path, server) as memory:
        say(memory, nuts=PEANUTS)
        with slow.during(lambda: memory.flush("ana")):
            say(memory, cello=CELLO)
            assert memory.search("peanuts", "ana")[0].text == PEANUTS
            assert memory.search("cello", "ana")[0].text == CELLO
            memory.add("I keep bees on the roof.", "ben")
            assert memory.flush("ben").formed == 1


@pytest.mark.parametrize("bad", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_a_bad_reply_is_a_visible_failure_and_a_retry(tmp_path, bad):
    with ScriptedLlm(bad, then=faithful) as server, opened(tmp_path, server) as memory:
        say(memory, nuts=PEANUTS)
        assert len(memory.flush().failures) == memory.status().failed_steps == 1
        assert texts(memory, "all") == [PEANUTS]
        assert [formed.by for formed in logged(memory, "MemoryFormed")] == ["scripted"]


@pytest.mark.parametrize("bad", BAD_REPLIES.values(), ids=BAD_REPLIES)
def test_an_llm_that_never_answers_well_loses_and_invents_nothing(tmp_path, bad):
    with ScriptedLlm(then=bad) as server, opened(tmp_path / "llm", server) as memory:
        say(memory, nuts=PEANUTS, **RUNS)
        assert memory.sleep(now=day(0)).fused == len(RUNS)
        assert {failure.attempt for failure in logged(memory, "StepFailed")} == {1, 2, 3}
        with opened(tmp_path / "plain") as plain:
            say(plain, nuts=PEANUTS, **RUNS)
            plain.sleep(now=day(0))
            assert texts(memory, "all") == texts(plain, "all")


@pytest.mark.parametrize("turn_id", ["knee", None], ids=["turn", "user"])
def test_no_prompt_after_an_erasure_holds_the_erased_text(tmp_path, turn_id):
    with ScriptedLlm(then=faithful) as server, opened(tmp_path, server) as memory:
        say(memory, **RUNS)
        memory.sleep(now=day(0))
        memory.erase("ana", turn_id)
        earlier = len(server.requests)
        say(memory, dawn="I am training for the Berlin marathon at dawn.")
        memory.sleep(now=day(1))
        assert "arthrosis" in sent(server.requests[:earlier])
        assert "arthrosis" not in sent(server.requests[earlier:])
        assert "dawn" in sent(server.requests[earlier:])
        assert ("hills" in " ".join(texts(memory))) == bool(turn_id)


@pytest.mark.parametrize("reply", [faithful, Status(503)], ids=["its result", "its retry"])
def test_an_erasure_during_a_call_withdraws(tmp_path, reply):
    with ScriptedLlm(held := Held(reply), then=faithful) as server, opened(tmp_path, server) as m:
        say(m, **RUNS)
        with held.during(lambda: m.flush("ana")) as pool:
            erase_meanwhile(m, pool)
        assert "arthrosis" not in sent(server.requests[1:])
        assert texts(m, "all") == [RUNS["tom"], RUNS["hills"]]


def test_an_erasure_between_the_two_calls_of_a_fusion_withdraws_the_second(tmp_path):
    with (
        ScriptedLlm(faithful, wording := Held(), then=faithful) as server,
        opened(tmp_path, server, conflicts={"enabled": False}) as memory,
    ):
        say(memory, **RUNS)
        with wording.during(lambda: memory.sleep("ana", day(0))) as pool:
            erase_meanwhile(memory, pool)
        assert "groups" in server.requests[1].data
        assert "arthrosis" not in sent(server.requests[2:])
        assert texts(memory) == [RUNS["tom"], RUNS["hills"]]


def forget(memory):
    [source] = [m for m in memory.memories("ana", "merged") if m.turn_ids == ("knee",)]
    memory.forget(source.id, "ana")


def erase(memory):
    memory.erase("ana", "knee")


@pytest.mark.parametrize("remove", [forget, erase])
@pytest.mark.parametrize("with_llm", [False, True], ids=["extractive", "llm"])
def test_a_fact_that_is_removed_leaves_its_fusion_and_the_others_stay(tmp_path, remove, with_llm):
    with ScriptedLlm(then=faithful) as server, opened(tmp_path, with_llm and server) as memory:
        say(memory, **RUNS)
        memory.sleep(now=day(0))
        [fused] = memory.memories("ana")
        assert (fused.turn_ids, "arthrosis" in fused.text) == (tuple(RUNS), True)
        remove(memory)
        for _ in range(2):
            found = memory.context("marathon arthrosis", "ana", deep=True).text
            assert ("arthrosis" in found, "Tom" in found, "hills" in found) == (False, True, True)
            memory.sleep(now=day(1))
        assert texts(memory) == [RUNS["tom"], RUNS["hills"]]
        assert memory.verify().ok
