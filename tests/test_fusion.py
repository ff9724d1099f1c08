import threading

import pytest

from memreel.errors import ModelFailed
from memreel.events.envelope import Draft
from memreel.events.sleep import MemoriesMerged, MemoriesReviewed, MergeRejected
from memreel.processors import decay, fusion
from memreel.settings import Settings
from tests.fakes import fake_models
from tests.given import Given, day
from tests.scripted_llm import ScriptedLlm, faithful

RUNS = [
    "I am training for the Berlin marathon with Tom.",
    "I am training for the Berlin marathon, 30 km a week.",
    "I am training for the Berlin marathon, never on asphalt.",
]
FAITHFUL = (
    "I am training for the Berlin marathon with Tom (2025-03-03), 30 km a week (2025-03-04), "
    "never on asphalt."
)
BAKES = [
    f"Our bakery sells warm sourdough loaves plus {extra}." for extra in ("jam", "tea", "figs")
]
KNITS = [f"Grandma knits long woollen scarves, mostly {hue}." for hue in ("red", "blue", "grey")]


def given(texts, h=None, days=(0, 1, 2), **fields):
    h = h or Given()
    rows = [h.memory(text, at=day(n), **fields) for text, n in zip(texts, days, strict=True)]
    reviewed = MemoriesReviewed(stage="conflicts", memory_ids=tuple(row.id for row in rows))
    h.commit([Draft(reviewed, day(0))])
    return h


def plan(h, **overrides):
    settings = Settings.load(**overrides)
    return fusion.plan(h.view, settings, fake_models(settings), day(3))


def sleep(h, **overrides):
    drafts = []
    while step := plan(h, **overrides):
        drafts += h.run(step)
    return drafts


def of(kind, drafts):
    return [draft.data for draft in drafts if isinstance(draft.data, kind)]


def active(h):
    return [memory for memory in h.state.memories.values() if memory.status == "active"]


def worded(*texts):
    return {"groups": [{"id": n, "text": text} for n, text in enumerate(texts, 1)]}


def verdict(is_faithful):
    return {"groups": [{"id": 1, "faithful": is_faithful}]}


def test_a_cluster_becomes_one_memory_with_its_facts_order_and_dates():
    h = given(RUNS[::-1], days=(2, 1, 0))
    sources = active(h)[::-1]
    merge, _ = sleep(h)
    [fused] = active(h)
    assert fused.text == (
        "I am training for the Berlin marathon with Tom (said 2025-03-03). "
        "I am training for the Berlin marathon, 30 km a week (said 2025-03-04). "
        "I am training for the Berlin marathon, never on asphalt."
    )
    assert fused.sources == tuple(source.id for source in sources)
    assert fused.turn_ids == ("t3", "t2", "t1")
    assert fused.anchor == decay.fused(sources, day(3), Settings().decay)
    assert set(merge.causes) == {source.text_seq for source in sources}


def test_a_repeated_sentence_is_kept_once_with_each_of_its_days():
    h = given([f"I swim in the cold lake every morning. {end}" for end in ("Brr!", "Nice.", "Ha.")])
    sleep(h)
    assert [memory.text for memory in active(h)] == [
        "I swim in the cold lake every morning (said 2025-03-03, 2025-03-04, 2025-03-05). "
        "Brr (said 2025-03-03)! Nice (said 2025-03-04). Ha."
    ]


def test_a_new_memory_fuses_with_those_of_earlier_sleeps():
    h = given(RUNS[:2], days=(0, 1))
    assert not of(MemoriesMerged, sleep(h))
    assert of(MemoriesMerged, sleep(given(RUNS[2:], h, days=(2,))))


@pytest.mark.parametrize(
    "third",
    [{"days": (9,)}, {"days": (2,), "name": "Ben"}, {"days": (2,), "role": "assistant"}],
)
def test_another_week_or_speaker_is_no_part_of_a_cluster(third):
    h = given(RUNS[2:], given(RUNS[:2], days=(0, 1)), **third)
    sleep(h)
    assert len(active(h)) == 3


@pytest.mark.parametrize("change", [{"pinned": True}, {"apart": ("m1",)}, {"status": "superseded"}])
def test_what_is_pinned_restored_or_past_is_never_fused(change):
    h = given(RUNS)
    h.state.put_memory(active(h)[1]._replace(**change))
    assert not of(MemoriesMerged, sleep(h))


def test_switched_off_it_only_marks_memories_reviewed():
    h = given(RUNS)
    [done] = sleep(h, fusion={"enabled": False})
    assert len(done.data.memory_ids) == len(active(h)) == 3


def test_fused_memories_stay_small_however_much_is_alike():
    texts = [f"I walked the dog around the park for {n} minutes." for n in range(200)]
    h = given(texts, days=[0] * 200)
    assert len(of(MemoriesMerged, sleep(h))) > 15
    assert max(len(memory.turns) for memory in active(h)) == 8
    assert all(any(text in memory.text for memory in active(h)) for text in texts)


def test_sources_that_disagree_are_refused_once_and_stay_active(monkeypatch):
    monkeypatch.setattr(fusion, "SEEDS_PER_STEP", 1)
    h = given([f"I {verb} strong coffee at work." for verb in ("drink", "never drink", "brew")])
    [refusal] = of(MergeRejected, sleep(h))
    assert (refusal.rule, refusal.evidence["disagreements"]) == ("disagreements", 1)
    assert len(active(h)) == 3


def test_a_fusion_that_would_be_too_long_is_refused():
    [refusal] = of(MergeRejected, sleep(given(RUNS), fusion={"max_tokens": 20}))
    assert refusal.rule == "too_long"


def test_an_llms_wording_is_used_once_it_is_checked_and_verified():
    h = given(RUNS)
    with ScriptedLlm(worded(FAITHFUL), verdict(True)) as server:
        merge, done = sleep(h, llm=server.settings)
    assert [memory.text for memory in active(h)] == [FAITHFUL]
    assert (merge.data.by, merge.data.evidence["verified"]) == ("scripted", 1)
    assert done.data.usage.calls == 2


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (" with Tom", "", "names_lost"),
        ("30 km", "many km", "numbers_lost"),
        ("never", "always", "negations_changed"),
        ("am training", "am not training", "negations_changed"),
        (" (2025-03-04)", "", "dates_lost"),
        (" km a week", "", "words_lost"),
        ("with Tom", "with Tom and Eve", "invented_name"),
        ("a week", "a week in 4 runs", "invented_number"),
        ("asphalt", "asphalt since 1 May 2024", "invented_date"),
        ("asphalt", "asphalt, hoping to win gold despite a broken ankle", "invented_words"),
    ],
)
def test_a_wording_that_loses_or_invents_is_refused_whatever_the_llm_thinks(old, new, rule):
    h = given(RUNS)
    with ScriptedLlm(worded(FAITHFUL.replace(old, new)), verdict(True)) as server:
        [refusal] = of(MergeRejected, sleep(h, llm=server.settings))
    assert refusal.rule == rule
    assert [memory.text for memory in active(h)] == RUNS


def test_the_llms_verification_can_refuse():
    with ScriptedLlm(worded(FAITHFUL), verdict(False)) as server:
        [refusal] = of(MergeRejected, sleep(given(RUNS), llm=server.settings))
    assert (refusal.rule, refusal.evidence["verified"]) == ("unfaithful", 0)


def test_an_answer_may_be_repeated_but_not_changed():
    yes, no = (verdict(faithful)["groups"] for faithful in (True, False))
    with ScriptedLlm(worded(FAITHFUL), {"groups": 2 * yes}) as server:
        assert len(of(MemoriesMerged, plan(given(RUNS), llm=server.settings).run())) == 1
    with ScriptedLlm(worded(FAITHFUL), {"groups": no + yes}) as server:
        step = plan(given(RUNS), llm=server.settings)
        with pytest.raises(ModelFailed, match="once for each item"):
            step.run()


def test_a_failure_reports_all_that_was_spent_and_has_a_fallback():
    h = given(RUNS)
    with ScriptedLlm(worded(FAITHFUL), {"groups": [{"id": 7, "faithful": True}]}) as server:
        step = plan(h, llm=server.settings)
        with pytest.raises(ModelFailed, match="once for each item") as failure:
            step.run()
    assert failure.value.calls == 2
    assert failure.value.completion_tokens > len(FAITHFUL) // 4
    assert [merge.by for merge in of(MemoriesMerged, step.fallback())] == ["extractive"]


def test_batches_run_in_parallel_and_each_cites_all_that_its_call_saw():
    h = given(KNITS, given(BAKES, given(RUNS, days=(0, 0, 0)), days=(0, 0, 0)), days=(0, 0, 0))
    both_batches = threading.Barrier(2, timeout=20)

    def together(request):
        both_batches.wait()
        return faithful(request)

    with ScriptedLlm(then=together) as server:
        *merges, done = sleep(h, llm=server.settings, fusion={"clusters_per_call": 2})
    assert [len(merge.causes) for merge in merges] == [6, 6, 3]
    assert (len(active(h)), done.data.usage.calls) == (3, 4)
