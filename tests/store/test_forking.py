"""Programs that fork with a store open, as gunicorn's `--preload` and Celery do."""

import pytest

from tests.store.support import opened, output_of

CHILDREN_WITH_THEIR_OWN_MEMORY = """
    import multiprocessing
    fork = multiprocessing.get_context("fork")
    begun, go_on = fork.Barrier(3), fork.Event()

    def child(name):
        memory = opened(folder)
        for n in range(21):
            memory.add({"id": f"{name}-{n}", "content": f"I own {n} goats."}, "ana")
            if n == 0:
                begun.wait(60)
                go_on.wait(60)
        os._exit(0)

    parent = opened(folder)
    tell(parent, "bo")
    children = [fork.Process(target=child, args=[name]) for name in "ab"]
    for one in children:
        one.start()
    begun.wait(60)
    if CLOSES == "first":
        parent.close()
    go_on.set()
    for one in children:
        one.join()
    if CLOSES == "last":
        parent.close()
    os._exit(sum(one.exitcode for one in children))
"""


@pytest.mark.parametrize("closes", ["first", "last", "never"])
def test_no_turn_of_a_forked_child_is_lost_whenever_its_parent_closes(folder, closes):
    output_of(folder, CHILDREN_WITH_THEIR_OWN_MEMORY.replace("CLOSES", repr(closes)))
    with opened(folder) as memory:
        assert memory.stats("ana").turns == 42
        assert memory.verify().ok
