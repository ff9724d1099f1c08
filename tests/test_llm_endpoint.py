"""A short conversation through a real endpoint. However poor its replies, nothing may be lost.

    llama-server -m SmolLM2-1.7B-Instruct-Q8_0.gguf --host 127.0.0.1 --port 8080
    TEST_LLM_BASE_URL=http://127.0.0.1:8080/v1 TEST_LLM_MODEL=smollm2 \\
        pytest -s tests/test_llm_endpoint.py
"""

import os

import pytest

from memreel import Memory
from tests.given import day

BASE_URL, MODEL = os.environ.get("TEST_LLM_BASE_URL"), os.environ.get("TEST_LLM_MODEL")

pytestmark = [
    pytest.mark.models,
    pytest.mark.timeout(1800),
    pytest.mark.skipif(not (BASE_URL and MODEL), reason="set TEST_LLM_BASE_URL and TEST_LLM_MODEL"),
]

SAID = [
    ("green", 0, "My favourite colour is green."),
    ("Tom", 0, "I am training for the Berlin marathon with Tom."),
    ("30", 0, "My Berlin marathon training is up to 30 km a week."),
    ("hills", 0, "I do my Berlin marathon training on hills."),
    ("blue", 1, "My favourite colour is blue."),
]
"""A detail, a day and a turn. The colours are a doubtful conflict, and the rest a cluster."""


def test_every_stage_is_asked_and_nothing_is_lost_whatever_it_replies(tmp_path):
    llm = {"model": MODEL, "base_url": BASE_URL, "max_reply_tokens": 300, "timeout_s": 600}
    llm["extra_body"] = {"temperature": 0}
    with Memory(tmp_path, llm=llm, worker={"retry_delay_s": 0}) as memory:
        turns = [{"name": "Ana", "content": text, "at": day(n)} for _, n, text in SAID]
        ids = memory.add(turns, "ana")
        report, kept = memory.sleep(now=day(1)), memory.memories("ana", "all")
        spent = memory.stats().usage
        print(spent, *report.failures, *(f"{one.status}: {one.text}" for one in kept), sep="\n")
        answered = {stage for stage, usage in spent.items() if usage.completion_tokens}
        assert answered == {"summary", "conflicts", "fusion"}
        for turn_id, (detail, *_) in zip(ids, SAID, strict=True):
            statuses = {m.status for m in kept if turn_id in m.turn_ids and detail in m.text}
            assert "active" in statuses or (detail, statuses) == ("green", {"superseded"}), detail
        assert memory.verify().ok
