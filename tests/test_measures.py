from datetime import UTC, datetime

import pytest

from benchmarks.datasets import Conversation, Question, Statement, Withdrawn
from benchmarks.datasets.shape import session_of
from benchmarks.measures import Context, Entry, grade_context, grade_store
from benchmarks.peers import Bm25
from benchmarks.peers.ours import Memreel
from benchmarks.tally import Tally

START = datetime(2025, 6, 1, tzinfo=UTC)
SAID = ("I love polka.", "Polka bores me now.", "I am allergic to peanuts.", "Nice weather.")
POLKA, BORED, PEANUTS, WEATHER = (Entry(text, [f"s0:{n}"]) for n, text in enumerate(SAID))
SNACK = Question(question="Any snack?", evidence=("s0:2",), kind="implicit")
SUM = Question(question="What is 2+2?", evidence=(), kind="needs-nothing")
CHAT = Conversation(
    id="ana",
    asked_at=START.replace(hour=1),
    turns=session_of(0, START, (("user", text) for text in SAID)),
    questions=(SNACK, SUM),
    facts={"s0:0", "s0:1", "s0:2"},
    ended=[Withdrawn(turn="s0:0", value="polka", by="s0:1")],
    standing=[Statement(turn="s0:2", value="peanuts")],
)


def marks(question, *hits, profile=(), budget=100):
    text = "\n".join(entry.text for entry in (*profile, *hits))
    return dict(grade_context(CHAT, question, Context(text, hits, profile), budget))


def test_the_profile_counts_as_evidence_but_not_as_noise():
    assert marks(SNACK, WEATHER)["evidence"] == 0
    assert marks(SNACK, WEATHER, profile=[PEANUTS])["evidence"] == 1
    assert marks(SUM, WEATHER, profile=[PEANUTS]) == {"noise": 3 / 100}


def test_a_context_over_its_budget_earns_nothing():
    assert marks(SNACK, PEANUTS, budget=6)["evidence"] == 1
    assert marks(SNACK, PEANUTS, budget=5) == {"over_budget": True, "evidence": 0, "stale": False}


def test_junk_goes_by_characters():
    assert marks(SNACK, WEATHER, profile=[PEANUTS])["junk"] == 13 / (13 + 25)


@pytest.mark.parametrize(
    ("hits", "is_stale"),
    [([POLKA], True), ([POLKA, BORED], False), ([POLKA._replace(is_active=False)], False)],
)
def test_a_withdrawn_statement_is_stale_if_shown_alone_as_true(hits, is_stale):
    assert marks(SNACK, *hits)["stale"] is is_stale


@pytest.mark.parametrize(
    ("kept", "caught", "harmed"),
    [
        ([POLKA, PEANUTS], False, False),
        ([POLKA._replace(is_active=False), PEANUTS._replace(is_active=False)], True, True),
        ([], False, True),
    ],
)
def test_a_statement_that_is_lost_is_harmed_and_never_caught(kept, caught, harmed):
    assert dict(grade_store(CHAT, kept)) == {"caught": caught, "harmed": harmed}


def test_a_set_gets_only_the_measures_that_it_has_labels_for():
    plain = Conversation(id="ana", asked_at=START, turns=CHAT.turns, questions=(SNACK,))
    for chat, lacking in ((CHAT, ""), (plain, "noise junk stale caught harmed")):
        (tally := Tally([100])).examine(Bm25(), chat)
        figures = tally.figures(100)
        assert [name for name in figures if figures[name] is None] == ["answer", *lacking.split()]


def test_memreel_is_asked_with_its_profile_and_no_line_counts_twice(memory):
    (system := Memreel(memory)).remember(CHAT)
    [allergy] = (m for m in memory.memories(user_id="ana") if "peanuts" in m.text)
    memory.pin(allergy.id, user_id="ana")
    context = system.ask(CHAT, "Am I allergic to peanuts?")(300)
    assert "peanuts" in context.profile[0].text
    assert not any("peanuts" in hit.text for hit in context.hits)
