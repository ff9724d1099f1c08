import pytest

from tests.given import day


@pytest.fixture
def ana(ana):
    ana.memory("one", day(1), session_id="a", name="Bo", metadata={"app": "mail", "n": 1})
    ana.memory("two", day(2), session_id="a", role="assistant", metadata={"app": "chat", "n": True})
    ana.memory("three", day(3), session_id="b", metadata={"app": "chat", "at": {"x": 1, "y": [2]}})
    return ana


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"session_id": "a"}, "one two"),
        ({"session_id": "c"}, ""),
        ({"role": "assistant"}, "two"),
        ({"speaker": "bo"}, "one"),
        ({"speaker": "user"}, "three"),
        ({"since": day(2)}, "two three"),
        ({"until": day(2)}, "one"),
        ({"valid_at": day(2)}, "one two"),
        ({"metadata": {"app": "chat"}}, "two three"),
        ({"metadata": {"n": 1.0}}, "one"),
        ({"metadata": {"n": True}}, "two"),
        ({"metadata": {"n": "1"}}, ""),
        ({"metadata": {"n": None}}, ""),
        ({"metadata": {"n": {"gte": 1}}}, "one"),
        ({"metadata": {"n": {"gt": 0, "lt": 1}}}, ""),
        ({"metadata": {"n": {"$lte": 1.5}}}, "one"),
        ({"metadata": {"n": {"ne": 1}}}, "two"),
        ({"metadata": {"app": {"lt": "d"}}}, "two three"),
        ({"metadata": {"app": {"in": ["mail", "fax"]}}}, "one"),
        ({"metadata": {"app": {"nin": ["mail"]}}}, "two three"),
        ({"metadata": {"at": {"y": [2], "x": 1}}}, "three"),
        ({"metadata": {"app": "chat"}, "session_id": "a"}, "two"),
    ],
)
@pytest.mark.parametrize("deep", [False, True])
def test_every_filter_that_is_given_must_match(ana, filters, expected, deep):
    assert sorted(ana.found("one two three", deep=deep, **filters)) == sorted(expected.split())


def test_a_filter_applies_before_the_limit(ana):
    for n in range(50):
        ana.memory(f"oboe {n}", session_id="z")
    assert ana.found("oboe", limit=1, session_id="b") == ["three"]


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({"role": "user"}, "both"),
        ({"session_id": "b"}, "three"),
        ({"metadata": {"app": "mail"}}, "one"),
        ({"until": day(2)}, "one"),
        ({"since": day(3)}, "three"),
        ({"valid_at": day(1)}, "one"),
    ],
)
def test_a_merged_memory_gives_way_to_its_parts_unless_they_all_match(ana, filters, expected):
    one, _, three = ana.state.memories.values()
    ana.merge("both", one, three)
    assert [(h.text, h.status) for h in ana.ask("both", **filters).hits] == [(expected, "active")]


@pytest.mark.parametrize(("days", "expected"), [(9, []), (10, ["Oslo"]), (20, ["Rome"])])
def test_valid_at_gives_what_was_true_then(ana, days, expected):
    oslo, rome = (ana.memory(c, day(n), session_id="z") for c, n in [("Oslo", 10), ("Rome", 20)])
    ana.supersede(oslo, rome)
    hits = ana.ask("Oslo Rome", valid_at=day(days), session_id="z").hits
    assert [hit.text for hit in hits] == expected
    assert all("superseded" not in hit.signals for hit in hits)


def test_a_successor_does_not_slip_past_a_filter(ana):
    oslo, rome = (ana.memory(c, day(n), session_id=c) for c, n in [("Oslo", 10), ("Rome", 20)])
    ana.supersede(oslo, rome)
    assert ana.found("Oslo", session_id="Oslo") == ["Oslo"]
