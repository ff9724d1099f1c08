"""Conflicts as an LLM judges them: its word counts, within what can be checked."""

import pytest

from memreel import Memory, Settings
from tests.fakes import fake_models
from tests.given import day
from tests.scripted_llm import ScriptedLlm, faithful

# No rule reads these as an update, and the fake embedder finds them alike.
OLD, NEW = "Our choir rehearses in the old chapel.", "Our choir rehearses in the old library."


@pytest.fixture
def judged(folder):
    """Says both, with an LLM that answers this for each pair. Gives the store, and the report."""

    def judged(**answer):
        def reply(request):
            if pairs := request.data.get("pairs"):
                return {"pairs": [{"id": pair["id"]} | answer for pair in pairs]}
            return faithful(request)

        server.then = reply
        for days, said in ((0, OLD), (10, NEW)):
            memory.add(said, "ana", at=day(days))
            report = memory.sleep("ana", now=day(days))
        return memory, report

    with ScriptedLlm() as server:
        settings = Settings(
            llm=server.settings, summary={"enabled": False}, worker={"retry_delay_s": 0}
        )
        with Memory(folder, settings, models=fake_models(settings)) as memory:
            yield judged


def test_a_contradiction_that_only_the_llm_sees_ends_the_older_and_names_the_judge(judged):
    memory, report = judged(relation="contradictory", ended=[1])
    assert [m.text for m in memory.memories("ana", "superseded")] == [OLD]
    [decided] = memory.events("ana", types=["ConflictDecided"])
    assert (decided.data.rule, decided.data.by, report.usage.calls) == ("llm", "scripted", 1)


@pytest.mark.parametrize(
    "answer",
    [
        {"relation": "contradictory", "ended": [7]},
        {"relation": "contradictory", "ended": []},
        {"relation": "contradictory", "ended": [1], "id": 99},
        {"relation": "delete both", "ended": []},
    ],
)
def test_an_answer_about_nothing_is_a_visible_failure_and_the_rules_take_over(judged, answer):
    memory, report = judged(**answer)
    assert [m.text for m in memory.memories("ana")] == [OLD, NEW]
    assert len(report.failures) == 3
