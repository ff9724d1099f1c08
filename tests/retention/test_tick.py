"""Given these memories, when time passes."""

import pytest

from memreel.events.envelope import Draft
from memreel.events.use import MemoriesReinforced, MemoryPinned
from memreel.processors import decay, tick
from memreel.settings import Settings
from tests.given import START, Given, day

FIXED_IMPORTANCE = {"relevance_weight": 0, "frequency_weight": 0, "recency_weight": 0}


class Ageing(Given):
    def __init__(self, preset="default", **constants):
        super().__init__()
        self.settings = Settings.load(preset=preset, decay=constants)

    def form(self, salience, at=START, text=None):
        layer, anchor = decay.formed(salience, at, self.settings.decay)
        text = text or f"note{len(self.state.memories)}"
        return self.memory(text, at, salience, layer, anchor).id

    def sleep(self, days):
        """What it decided."""
        known = len(self.events)
        while drafts := tick.plan(self.view, self.settings, day(days)):
            self.commit(drafts)
        return [event.data for event in self.events[known:]]

    def recall(self, memory_id, days):
        anchor = decay.reinforced(self[memory_id], day(days), self.settings.decay)
        self.commit([Draft(MemoriesReinforced(anchors={memory_id: anchor}), day(days))])

    def __getitem__(self, memory_id):
        return self.state.memories[memory_id]


def reasons(decided):
    return {one.memory_id: one.reason for one in decided if hasattr(one, "reason")}


@pytest.mark.parametrize("salience", [0.2, 0.5, 0.9])
def test_with_importance_fixed_sleeping_daily_or_monthly_gives_the_same_strength(salience):
    def strength_after(sleeps):
        ana = Ageing(**FIXED_IMPORTANCE)
        kept = ana.form(salience)
        for days in sleeps:
            ana.sleep(days)
        return decay.strength(ana[kept].anchor, day(30))

    assert 0 < strength_after(range(1, 31)) == strength_after([30]) < 1


def test_sleeping_daily_or_once_leaves_the_same_memories_after_a_year():
    def statuses(sleeps):
        ana = Ageing()
        ids = [ana.form(tenths / 10) for tenths in range(11)]
        for days in sleeps:
            ana.sleep(days)
        return [ana[key].status for key in ids]

    assert statuses(range(366)) == statuses([365])
    assert set(statuses([365])) == {"active", "faded"}


@pytest.mark.parametrize("preset", ["default", "lean", "paper"])
@pytest.mark.parametrize("days", [0, 3, 20, 400])
def test_sleeping_twice_at_one_moment_changes_nothing(preset, days):
    ana = Ageing(preset, long_capacity=3, short_capacity=5)
    for tenths in range(11):
        ana.form(tenths / 10)
    assert ana.sleep(days)
    assert ana.sleep(days) == []


def test_time_never_goes_backwards():
    ana = Ageing()
    ana.form(0.5)
    ana.sleep(10)
    assert ana.sleep(5) == []
    assert ana.state.clock == day(10)


def test_recalls_promote_a_memory_and_it_steps_down_only_far_below_that_mark():
    ana = Ageing()
    kept = ana.form(0.2)
    assert ana[kept].layer == "short"
    for _ in range(5):
        ana.recall(kept, 0)
    ana.sleep(0)
    assert ana[kept].layer == "long"
    ana.sleep(15)
    assert ana[kept].anchor.importance < 0.7
    assert ana[kept].layer == "long"
    assert reasons(ana.sleep(29)) == {kept: "importance"}
    assert (ana[kept].layer, ana[kept].status) == ("short", "active")


def test_a_memory_fades_when_it_is_weak_or_has_lain_unused():
    ana = Ageing()
    weak, unused = ana.form(0.01), ana.form(0.25)
    assert reasons(ana.sleep(25)) == {weak: "weak"}
    assert reasons(ana.sleep(31)) == {unused: "dormant"}


def test_a_recall_puts_off_fading():
    ana = Ageing()
    recalled, left = ana.form(0.25), ana.form(0.25)
    ana.recall(recalled, 20)
    ana.sleep(40)
    assert (ana[recalled].status, ana[left].status) == ("active", "faded")


def test_a_recall_revives_a_faded_memory_for_more_than_one_sleep():
    ana = Ageing()
    gone = ana.form(0.01)
    ana.sleep(100)
    assert ana[gone].status == "faded"
    ana.recall(gone, 100)
    ana.sleep(102)
    assert ana[gone].status == "active"


def test_talking_about_a_memory_makes_it_more_important():
    ana = Ageing()
    bees, cello = ana.form(0.2, text="bees on the roof"), ana.form(0.2, text="cello lessons")
    said = ana.turn("my bees on the roof", day(10))
    ana.state.put_turn(said._replace(vector=ana[bees].vector))
    ana.sleep(10)
    assert ana[bees].anchor.importance > ana[cello].anchor.importance + 0.3


def test_over_capacity_the_weakest_step_down_and_then_the_weakest_fade():
    ana = Ageing(long_capacity=2, short_capacity=2)
    ids = [ana.form(salience) for salience in (0.65, 0.45, 0.6, 0.05, 0.2)]
    assert reasons(ana.sleep(0)) == {ids[1]: "capacity", ids[3]: "capacity"}
    assert [ana[key].layer for key in ids] == ["long", "short", "long", "short", "short"]
    assert [key for key in ids if ana[key].status == "faded"] == [ids[3]]


def test_an_old_fact_does_not_lose_its_place_to_todays_chatter():
    ana = Ageing(long_capacity=1)
    fact, chatter = ana.form(0.9), ana.form(0.4, day(300))
    ana.sleep(300)
    assert (ana[fact].layer, ana[chatter].layer) == ("long", "short")


def test_a_pinned_memory_neither_fades_nor_takes_up_capacity():
    ana = Ageing(short_capacity=0)
    pinned = ana.form(0.01)
    ana.commit([Draft(MemoryPinned(command="c", memory_id=pinned, pinned=True, turns=()), START)])
    ana.sleep(3650)
    assert ana[pinned].status == "active"


def test_with_decay_off_nothing_weakens():
    ana = Ageing(enabled=False)
    kept = ana.form(0.01)
    ana.sleep(3650)
    assert (ana[kept].status, decay.strength(ana[kept].anchor, day(3650))) == ("active", 1)


def test_more_than_a_batch_of_memories_fade_in_one_sleep():
    ana = Ageing()
    ids = [ana.form(0.01) for _ in range(tick.BATCH + 20)]
    assert reasons(ana.sleep(100)).keys() == set(ids)


def test_a_sleep_looks_at_what_is_new_however_long_the_history(monkeypatch):
    def looked_at(old):
        ana = Ageing()
        for _ in range(old):
            ana.form(0.7)
        ana.sleep(200)
        for _ in range(3):
            ana.form(0.7, day(201))
        looks = []
        with monkeypatch.context() as patch:
            patch.setattr(decay, "layer_for", lambda _, layer, s: looks.append(1) or layer)
            ana.sleep(202)
        return len(looks)

    assert looked_at(50) == looked_at(500) == 3
