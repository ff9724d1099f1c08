from itertools import combinations, pairwise

import numpy as np
import pytest

from memreel import Settings
from memreel.processors import compress, segment
from memreel.processors.boundaries import Signals, by_cohesion, by_intersection
from tests.fakes import fake_models
from tests.given import START, Given, day

BEES = ["bees honey hive roof", "hive bees swarm", "honey bees hive frames", "bees hive winter"]
TAXES = ["tax return forms due", "tax forms receipts", "return tax refund forms", "tax forms done"]


def closed(history, force=True, **segmentation):
    """Runs both sensory steps until they rest."""
    settings = Settings.load(segmentation=segmentation, compression={"batch_turns": 1})
    asked = (history.state, settings, fake_models(), None, force)
    while step := compress.plan(*asked) or segment.plan(*asked):
        history.run(step)
    return [event.data for event in history.events if event.type == "SegmentClosed"]


def said(texts, roles=("user",)):
    history = Given()
    for number, text in enumerate(texts):
        history.turn(text, role=roles[number % len(roles)])
    return history


def shape(segments):
    return [(len(one.turns), one.reason) for one in segments]


@pytest.mark.parametrize("rule", ["cohesion", "lightmem"])
def test_a_change_of_topic_closes_a_segment_with_the_scores_of_both_signals(rule):
    bees, taxes = closed(said(BEES + TAXES), rule=rule)
    assert (bees.turns, bees.reason) == ((1, 2, 3, 4), "topic")
    assert (taxes.turns, taxes.reason) == ((5, 6, 7, 8), "flush")
    assert bees.similarity[-1] == 0 < min(bees.similarity[:-1])
    assert bees.attention[-1] == 0.25  # it shares no word, so it attends to all four alike
    assert (taxes.similarity[-1], taxes.attention[-1]) == (None, None)
    assert bees.by == f"{rule} fake-scorer"


@pytest.mark.parametrize(("off", "on"), [("attention", "similarity"), ("similarity", "attention")])
def test_each_signal_finds_the_change_alone_and_the_other_is_not_measured(off, on):
    first, *_ = closed(said(BEES + TAXES), cut_cost=0.5, **{off: False})
    assert first.turns == (1, 2, 3, 4)
    assert set(getattr(first, off)) == {None}
    assert None not in getattr(first, on)


def test_with_segmentation_off_only_the_flush_cuts():
    [whole] = closed(said(BEES + TAXES), enabled=False)
    assert (len(whole.turns), whole.reason, whole.by) == (8, "flush", "off")


def test_a_reply_never_opens_a_segment():
    texts = BEES + BEES[:1] + TAXES + TAXES[:1]
    assert len(closed(said(texts))[0].turns) == 5
    assert len(closed(said(texts, roles=("user", "assistant")))[0].turns) in (4, 6)


def test_nothing_closes_until_the_buffer_is_full_and_then_the_last_topic_stays():
    assert closed(said(BEES + TAXES), force=False) == []
    history = said(BEES + TAXES)
    assert shape(closed(history, force=False, buffer_tokens=32)) == [(4, "topic")]
    assert list(history.state.buffers["sensed"]) == [5, 6, 7, 8]


@pytest.mark.parametrize("text", ["bees hive", ""])
def test_a_full_buffer_on_one_topic_is_closed_whole(text):
    segments = closed(said([text] * 9), force=False, buffer_tokens=32)
    assert shape(segments) == [(8, "full")]


def test_sessions_that_interleave_get_a_segment_each():
    history = Given()
    for number, text in enumerate(BEES):
        history.turn(text, session_id="ab"[number % 2])
    assert [(s.turns, s.reason) for s in closed(history)] == [
        ((1, 3), "session"),
        ((2, 4), "flush"),
    ]


def test_a_long_silence_ends_a_segment():
    history = Given()
    for text, at in zip(BEES, (START, START, day(1), day(1)), strict=True):
        history.turn(text, at)
    assert shape(closed(history)) == [(2, "session"), (2, "flush")]


def test_segments_do_not_depend_on_how_the_turns_arrived():
    texts = (BEES + TAXES + TAXES[:3]) * 6
    trickled = Given()
    for text in texts:
        trickled.turn(text)
        closed(trickled, force=False, buffer_tokens=64)
    at_once = closed(said(texts), buffer_tokens=64)
    assert len(at_once) == 12
    assert [(s.reason, s.similarity, s.attention) for s in at_once] == [
        (s.reason, s.similarity, s.attention) for s in closed(trickled, buffer_tokens=64)
    ]


@pytest.mark.parametrize("seed", range(10))
def test_cohesion_finds_the_best_of_all_ways_to_cut(seed):
    vectors = np.random.default_rng(seed).normal(size=(8, 3))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)

    def worth(cuts):
        parts = pairwise([0, *cuts, 8])
        return sum(np.linalg.norm(vectors[a:b].sum(axis=0)) - 0.5 for a, b in parts)

    ways = [list(cuts) for count in range(8) for cuts in combinations(range(1, 8), count)]
    signals = Signals([True] * 8, similarity=vectors @ vectors.T)
    assert by_cohesion(signals, 0.5) == max(ways, key=worth)


@pytest.mark.parametrize(("peak", "cuts"), [(3, [2]), (8, [11]), (7, [2, 11])])
def test_lightmem_cuts_near_a_peak_of_attention_or_else_by_similarity_alone(peak, cuts):
    gaps = np.arange(1, 13)
    attention = np.diag(np.where(gaps == peak, 0.9, 0.3), -1)
    similarity = np.diag(np.where(np.isin(gaps, [2, 11]), 0.0, 0.8), -1)
    assert by_intersection(Signals([True] * 13, attention, similarity), 0.2) == cuts
