import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from memreel import Memory, Models, Settings
from tests.fakes import fake_models
from tests.given import START, day

SAID = ["I keep bees on the roof.", "My sister Ida plays the oboe.", "I bought a kayak in Bergen."]


def tell(memory, user_id, texts):
    for n, text in enumerate(texts):
        memory.add({"id": f"t{n}", "content": text}, user_id=user_id, at=day(n))
    memory.sleep(user_id, now=day(len(texts)))


def test_a_turn_is_found_at_once_and_as_a_memory_after_a_flush(memory):
    (turn_id,) = memory.add(SAID[0], user_id="ana", at=START)
    assert [hit.turn_ids for hit in memory.search("bees", "ana")] == [(turn_id,)]
    memory.flush()
    assert [(hit.kind, hit.text) for hit in memory.search("bees", "ana")] == [("memory", SAID[0])]


def test_no_hit_or_score_depends_on_other_users(memory, tmp_path):
    others = {f"user{n}": [f"I sold {n + 2} kayaks and my bees."] * 3 for n in range(7)}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda item: tell(memory, *item), {"ana": SAID, **others}.items()))
    with Memory(tmp_path / "alone", models=fake_models()) as alone:
        tell(alone, "ana", SAID)
        expected = alone.search("kayak bees", "ana", reinforce=False)
    assert len(expected) == 3
    assert memory.search("kayak bees", "ana", reinforce=False) == expected


def test_a_rebuild_gives_the_same_context(memory):
    tell(memory, "ana", SAID)
    before = memory.context("Who plays the oboe?", "ana", reinforce=False)
    memory.rebuild()
    assert before.hits[0].text == SAID[1]
    assert memory.context("Who plays the oboe?", "ana", reinforce=False) == before


@pytest.mark.models
def test_searching_imports_no_torch(folder):
    with Memory(folder, models=fake_models(embedder=Models(Settings()).embedder)) as memory:
        tell(memory, "ana", SAID)
    script = f"""
import sys, memreel
with memreel.Memory({str(folder)!r}) as memory:
    assert "oboe" in memory.context("oboe", "ana").text
assert not {{"torch", "transformers"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", script], check=True)
