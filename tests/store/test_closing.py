import threading

from memreel import Memory
from memreel.log.embedded import EmbeddedLog
from tests.fakes import fake_models


def test_closing_just_as_the_intake_goes_idle_returns(folder, monkeypatch):
    with Memory(folder, models=fake_models()) as memory:
        memory.add("I keep bees on the roof.", user_id="ana")
        memory.flush()
    going_idle, may_go_on = threading.Event(), threading.Event()
    backlog = EmbeddedLog.backlog

    def backlog_that_stalls_the_intake(log):
        found = backlog(log)
        if threading.current_thread().name == "memreel-intake" and not found.waiting:
            going_idle.set()
            may_go_on.wait()
        return found

    monkeypatch.setattr(EmbeddedLog, "backlog", backlog_that_stalls_the_intake)
    reader = Memory(folder, models=fake_models())
    reader.context("bees", "ana")
    assert going_idle.wait(30)

    closing = threading.Thread(target=reader.close, daemon=True)
    closing.start()
    closing.join(0.5)  # as far as it can get while the intake is stalled
    may_go_on.set()
    closing.join(30)
    assert not closing.is_alive()
