"""FadeMem's formulas, against figures worked out from the paper."""

from math import exp, log

import pytest

from memreel.events.anchor import Anchor
from memreel.processors import decay
from memreel.settings import Settings
from tests.given import START, Given, day

PAPER = Settings.load(preset="paper").decay


def curve(importance=0.0, layer="short", strength=1.0):
    start = Anchor(strength=strength, at=START, rate=1, shape=1, importance=0, due=START)
    return decay.bent(start, importance, layer, PAPER)


def memory(anchor, **fields):
    return Given().memory("I keep bees.", anchor=anchor)._replace(**fields)


@pytest.mark.parametrize(("layer", "half_life"), [("long", 11.25), ("short", 5.02)])
def test_the_half_lives_are_the_published_ones(layer, half_life):
    assert decay.days_until(0.5, curve(layer=layer)) == pytest.approx(half_life, abs=0.01)
    assert decay.strength(curve(layer=layer), day(half_life)) == pytest.approx(0.5, abs=0.001)


def test_an_important_long_term_memory_lasts_three_to_five_times_as_long():
    plain, important = (decay.days_until(0.5, curve(i, "long")) for i in (0.0, 1.0))
    assert 3 < important / plain < 5


def test_importance_weighs_relevance_recalls_and_age():
    f = decay.frequency([day(0), day(10)], day(10), PAPER)
    assert f == pytest.approx(1 + exp(-1))
    assert decay.importance(0.5, f, age=10, s=PAPER) == pytest.approx(0.4837, abs=1e-4)


def test_under_the_papers_constants_salience_counts_for_nothing():
    assert decay.formed(1.0, START, PAPER) == decay.formed(0.0, START, PAPER)


@pytest.mark.parametrize(
    ("importance", "from_short", "from_long"),
    [
        (0.29, "short", "short"),
        (0.3, "short", "long"),
        (0.69, "short", "long"),
        (0.7, "long", "long"),
    ],
)
def test_between_the_thresholds_a_memory_stays_in_its_layer(importance, from_short, from_long):
    assert decay.layer_for(importance, "short", PAPER) == from_short
    assert decay.layer_for(importance, "long", PAPER) == from_long


def test_a_time_before_the_curve_starts_does_not_raise_it():
    assert decay.strength(curve(strength=0.5), day(-3)) == 0.5


@pytest.mark.parametrize(
    ("accesses", "gain"),
    [((), 0.1), ((day(-1),) * 10, 0.1 / exp(1)), ((day(-8),) * 10, 0.1)],
    ids=["first", "after ten this week", "after ten earlier"],
)
def test_a_recall_gives_back_less_the_more_it_is_repeated(accesses, gain):
    recalled = decay.reinforced(memory(curve(strength=0.5), accesses=accesses), START, PAPER)
    assert recalled.strength == pytest.approx(0.5 + gain, abs=1e-4)


@pytest.mark.parametrize(("gap", "left"), [(0, 1), (15, exp(-0.25)), (300, exp(-0.5))])
def test_a_contradiction_weakens_by_the_gap_in_age_up_to_a_month(gap, left):
    older = decay.suppressed(memory(curve()), day(gap), day(gap), PAPER)
    assert older.strength == pytest.approx(left, abs=1e-4)


def test_only_the_closest_compatible_memory_takes_importance_away():
    once = decay.crowded(memory(curve()), 0.9, START, PAPER)
    assert once.weight == pytest.approx(1 - 0.3 * 0.9)
    assert decay.crowded(memory(once), 0.8, START, PAPER) == once


def test_a_fused_memory_is_as_strong_as_its_best_source_and_decays_more_slowly():
    fused = decay.fused([memory(curve(strength=v)) for v in (0.2, 0.5, 0.8)], START, PAPER)
    assert fused.strength == pytest.approx(0.8 + 0.1 * 0.06)
    assert fused.rate == pytest.approx(0.1 / (1 + log(3)), abs=1e-5)
