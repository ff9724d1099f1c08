"""`turn_days` and `max_days`."""

import random
from datetime import timedelta

import pytest

from memreel import Memory, Rights
from memreel.errors import InvalidInput
from tests.fakes import fake_models
from tests.given import day
from tests.scripted_llm import FaithfulLlm
from tests.store.support import FACTS, files_holding, memory_of, opened, tell, texts

LATER = "2025-07-01"
SAID = {"peanuts": "Hello! I am allergic to peanuts.", "sister": FACTS["sister"]}


def told(memory):
    memory.add({"role": "tool", "id": "dump", "content": "zqdump"}, "ana", at="2025-03-03")
    tell(memory, **SAID)
    memory.forget("dump", "ana")
    memory.search("zqasked peanuts", "ana", now="2025-03-04")
    tell(memory, at="2025-06-01", bees="I keep bees on the roof.")


def test_by_default_nothing_expires(memory):
    told(memory)
    assert memory.sleep("ana", now="2026-06-01").expired_events == 0
    assert memory.get("peanuts", "ana").text == SAID["peanuts"]


def test_old_turns_go_and_their_lasting_memories_stay_as_they_were(folder, tmp_path):
    with opened(folder) as memory:
        told(memory)
        memory.sleep("ana", now=LATER)
        lasting, early = memory.memories("ana"), memory_of(memory, "peanuts")
        before = memory.seq_at("ana")
    with opened(folder, privacy={"turn_days": 90}) as memory:
        assert memory.sleep("ana", now=LATER).expired_events

        def plain(memories):
            return [m.model_copy(update={"topic": ""}) for m in memories]

        assert early in lasting
        assert plain(memory.memories("ana")) == plain(lasting)
        assert plain(memory.memories("ana", as_of=before)) == plain(lasting)
        said = memory.sql("select id, content from turns where content != ''")
        assert said == [{"id": "bees", "content": "I keep bees on the roof."}]
        assert memory.get("peanuts", "ana").status == "expired"
        assert memory.search("allergic", "ana", deep=True, reinforce=False)[0].id == early.id
        assert "expired" in str(memory.why(early.id, "ana"))
        assert files_holding(folder, "zqdump") == files_holding(folder, "zqasked") == []
        assert memory.add({"id": "peanuts", "content": SAID["peanuts"]}, "ana") == []
        assert memory.sleep("ana", now=LATER).expired_events == 0

        memory.reprocess(tmp_path / "again", models=fake_models())
        with opened(tmp_path / "again") as again:
            assert early.text in texts(again.memories("ana"))
        memory.rewind("ana", before)
        memory.rebuild()
        assert plain(memory.memories("ana")) == plain(lasting)
        assert memory.verify().ok

        assert memory.erase("ana", mentioning="peanuts").turns == 1
        assert "peanuts" not in texts(memory.memories("ana", "all"))
        memory.forget(memory_of(memory, "sister").id, "ana")
        memory.sleep("ana", now=LATER)
        assert files_holding(folder, "Marta") == []
        assert memory.verify().ok


def test_past_max_days_even_a_pinned_memory_goes(folder):
    with opened(folder, privacy={"turn_days": 10, "max_days": 100}) as memory:
        told(memory)
        memory.pin(memory_of(memory, "peanuts").id, "ana")
        memory.sleep("ana", now=LATER)

        assert texts(memory.memories("ana", "all")) == "I keep bees on the roof."
        assert files_holding(folder, "allergic") == []
        memory.rebuild()
        assert memory.verify().ok


def test_erasing_a_neighbour_spares_a_memory_whose_turn_has_expired(folder):
    with Memory(folder, models=fake_models(llm=FaithfulLlm()), privacy={"turn_days": 1}) as memory:
        tell(memory)
        memory.sleep("ana", now="2025-03-06")
        kept = {m.text for m in memory.memories("ana") if "Marta" not in m.text}

        memory.erase("ana", "sister")

        assert {m.text for m in memory.memories("ana")} == kept != set()


def test_a_wall_stands_after_its_turns_have_expired(folder):
    with Memory(folder, models=fake_models(llm=FaithfulLlm()), privacy={"turn_days": 1}) as memory:
        memory.forget(*memory.add("This one goes.", "ana", at="2025-03-03", scope="cello"), "ana")
        for scope, fact in FACTS.items():
            memory.add(fact, "ana", at="2025-03-03", scope=scope)
        assert memory.sleep("ana", now="2025-03-06").expired_events
        seen = memory.within(Rights(read=[{"user_id": "ana", "scopes": ["cello"]}]))

        assert [m.scope for m in seen.memories("ana")] == ["cello"]
        assert "peanuts" not in repr([*seen.events("ana")])


@pytest.mark.parametrize("seed", range(3))
def test_expiry_changes_nothing_about_a_memory_that_lasts(folder, seed):
    chance = random.Random(seed)
    said = [*FACTS.values(), *(f"I live in {city}." for city in ("Oslo", "Rome", "Lima"))]
    said += ["I am vegan and I work as a nurse.", "I work as a pilot now.", "ok thanks"]
    with opened(folder) as memory:
        for days in range(0, 60, 6):
            memory.add(chance.sample(said, 3), "ana", str(days), day(days))
            memory.sleep("ana", now=day(days))
        end = day(60)
        memory.sleep("ana", now=end)
        before = {m.id: (m.text, m.status, m.valid_until) for m in memory.memories("ana", "all")}
        lasting = {m.id for m in memory.memories("ana") if m.category != "chatter"}
    with opened(folder, privacy={"turn_days": 20}) as memory:
        memory.sleep("ana", now=end)
        after = {m.id: (m.text, m.status, m.valid_until) for m in memory.memories("ana", "all")}

        assert lasting <= after.keys()
        assert after.items() <= before.items()
        assert all(t.expired for t in memory.export("ana").turns if t.at < end - timedelta(20))
        assert memory.verify().ok


@pytest.mark.parametrize("setting", ["turn_days", "max_days"])
def test_the_log_gets_smaller(folder, setting):
    chance = random.Random(1)
    chat = [
        {"role": "assistant", "content": " ".join(chance.randbytes(3).hex() for _ in range(60))}
        for _ in range(80)
    ]
    sizes = []
    for privacy in ({}, {setting: 90}):
        with opened(folder, privacy=privacy) as memory:
            memory.add([] if privacy else [*FACTS.values(), *chat], "ana", at="2025-01-01")
            memory.sleep("ana", now=LATER)
        sizes.append((folder / "log.sqlite3").stat().st_size)
    assert sizes[1] < sizes[0]


@pytest.mark.parametrize("days", [0, -1, "soon", float("nan"), 1e9])
def test_a_bad_age_is_refused(folder, days):
    with pytest.raises(InvalidInput, match="turn_days"):
        opened(folder, privacy={"turn_days": days})
