from importlib import import_module

import pytest

from memreel.moved import _HOMES


@pytest.mark.parametrize(("old", "new"), _HOMES.items())
def test_an_old_name_gives_the_present_module(old, new):
    assert import_module(f"memreel.{old}") is import_module(f"memreel.{new}")


def test_the_types_of_released_results_are_where_they_were():
    from memreel.store.audit.why import Why
    from memreel.store.search import Hit

    from memreel.processors.intake import AddResult, Standing
    from memreel.store.results import Remembered

    assert Standing is AddResult
    assert [kind.__module__ for kind in (Why, Remembered, Hit)] == [
        "memreel.audit.why",
        "memreel.search.results",
        "memreel.search.results",
    ]


def test_a_module_that_never_was_is_not_found():
    with pytest.raises(ModuleNotFoundError):
        import_module("memreel.store.audit.nothing")
