"""A sleep's work follows the length of the input. It is counted in calls, and never timed."""

import itertools
import sys
import threading

from memreel.reading import corpus
from tests.given import day
from tests.store.support import opened

PROSE = " ".join(line.text for line in corpus.lines() if line.text.endswith("."))


def calls_in_a_sleep(folder, text):
    calls = itertools.count()

    def count(*_):
        next(calls)

    threading.setprofile(count)
    sys.setprofile(count)
    try:
        with opened(folder) as memory:
            memory.add(text, "ana", at=day(0))
            before = next(calls)
            assert not memory.sleep("ana", now=day(1)).failures
            return next(calls) - before
    finally:
        sys.setprofile(None)
        threading.setprofile(None)


def test_a_turn_ten_times_as_long_takes_about_ten_times_the_work(tmp_path):
    calls_in_a_sleep(tmp_path / "warm", PROSE[-5_000:])
    short = calls_in_a_sleep(tmp_path / "short", PROSE[:6_000])
    long = calls_in_a_sleep(tmp_path / "long", PROSE[6_000:66_000])
    assert 5 < long / short < 15
