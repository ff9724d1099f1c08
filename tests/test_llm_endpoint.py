"""A short conversation through a real endpoint. However poor its replies, nothing may be lost.

    transformers serve HuggingFaceTB/SmolLM2-135M-Instruct --host 127.0.0.1 --port 8000
    TEST_LLM_BASE_URL=http://127.0.0.1:8000/v1 TEST_LLM_MODEL=HuggingFaceTB/SmolLM2-135M-Instruct \\
        pytest -s tests/test_llm_endpoint.py
"""

import os

import pytest

from memreel import Memory
from tests.given import day

BASE_URL, MODEL = os.environ.get("TEST_LLM_BASE_URL"), os.environ.get("TEST_LLM_MODEL")

pytestmark = [
    pytest.mark.models,
    pytest.mark.timeout(900),
    pytest.mark.skipif(not (BASE_URL and MODEL), reason="set TEST_LLM_BASE_URL and TEST_LLM_MODEL"),
]

FACTS = {
    "peanuts": "I am allergic to peanuts.",
    "shellfish": "I am allergic to shellfish.",
    "Tom": "I am training for the Berlin marathon with Tom.",
    "30": "My marathon training is up to 30 km a week.",
    "hills": "I do my marathon training on hills.",
}


def test_nothing_is_lost_whatever_the_model_replies(tmp_path):
    # Older servers know only `max_tokens`, and a small model seldom stops by itself.
    llm = {"model": MODEL, "base_url": BASE_URL, "extra_body": {"max_tokens": 200}}
    with Memory(tmp_path, llm=llm) as memory:
        ids = memory.add([{"name": "Ana", "content": t} for t in FACTS.values()], "ana", at=day(0))
        report, kept = memory.sleep(now=day(0)), memory.memories("ana")
        print(report.usage, *report.failures, *(remembered.text for remembered in kept), sep="\n")
        assert report.usage.completion_tokens, "the endpoint never answered"
        for turn_id, detail in zip(ids, FACTS, strict=True):
            assert any(turn_id in one.turn_ids and detail in one.text for one in kept), detail
        assert memory.verify().ok
