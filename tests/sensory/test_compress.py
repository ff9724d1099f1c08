import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memreel import Memory, Settings
from memreel.errors import ModelFailed
from memreel.events.forming import TurnCompressed, TurnEmbedded
from memreel.events.operation import StepFailed
from memreel.processors import compress
from memreel.text.english.protected import merged, protected_spans
from tests.fakes import FakeScorer, fake_models
from tests.given import Given


class KeepsNothing(FakeScorer):
    def keep(self, texts, rate):
        self.read = list(texts)
        return [[] for _ in texts]


def compressed(text, role="user", scorer=None, **compression):
    history, chosen = Given(), Settings.load(compression=compression)
    turn = history.turn(text, role=role)
    models = fake_models(scorer=scorer or KeepsNothing())
    history.run(compress.plan(history.state, chosen, models, None, True))
    return history.state.turns[turn.seq].compressed


def test_a_turn_is_compressed_then_embedded_and_is_the_only_cause_of_both():
    history = Given()
    history.turn("we adopted a greyhound in autumn")
    history.turn("it sleeps a lot")
    drafts = history.run(compress.plan(history.state, Settings(), fake_models(), None, True))
    assert [(type(draft.data), draft.causes) for draft in drafts] == [
        (TurnCompressed, (1,)),
        (TurnCompressed, (2,)),
        (TurnEmbedded, (1,)),
        (TurnEmbedded, (2,)),
    ]
    assert (drafts[0].data.tokens_before, drafts[0].data.tokens_after) == (6, 4)
    assert history.state.turns[1].compressed == "we adopted greyhound autumn"


def test_turns_wait_for_a_full_batch_and_a_flush_takes_only_those_before_it():
    history, chosen = Given(), Settings.load(compression={"batch_turns": 3, "enabled": False})
    history.turn("one")
    history.turn("two")
    assert compress.plan(history.state, chosen, fake_models(), None, False) is None
    history.turn("three")
    assert len(compress.plan(history.state, chosen, fake_models(), None, False).run()) == 3
    assert len(compress.plan(history.state, chosen, fake_models(), 2, True).run()) == 2


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I never drink coffee after noon", "never"),
        ("I can’t eat it and I don't care", "can’t don't"),
        ("It cost $1,299.99 for two nights", "$1,299.99 two"),
        ("Rates fell by -0.5 % at 9:30", "-0.5 % 9:30"),
        ("See https://example.org/a?b=c#d first", "https://example.org/a?b=c#d"),
        ("Write to ana@example.org today", "ana@example.org"),
        ("Then run `git log -p` in src/app with --force", "`git log -p` src/app --force"),
        ("Try\n```\nif a is b: pass\n```\nthen tell me", "```\nif a is b: pass\n```"),
        ("Yesterday I met Will O'Brien. He has an iPhone", "Will O'Brien iPhone"),
        ("ich trinke nie kaffee", "nie"),
        ("я не ем мясо", "не"),
        ("我不吃花生", "不"),
        ("땅콩을 못 먹어요", "못"),
        ("我今年30岁，住在海边", "30"),
    ],
)
def test_what_would_change_the_meaning_survives_whatever_the_model_says(text, kept):
    assert compressed(text) == kept
    assert compressed(text, protect=False) == ""


def test_a_word_that_is_kept_in_pieces_is_not_pulled_apart():
    assert merged("re-run it now", [(3, 6), (0, 2), (2, 3), (10, 13)]) == ((0, 6), (10, 13))


@settings(derandomize=True, deadline=None)
@given(st.text(st.sampled_from("aN1 .`'/\n\0不😀")))
def test_kept_spans_are_in_order_apart_and_inside_the_text(text):
    edges = [edge for span in merged(text, protected_spans(text)) for edge in span]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize("unit", ["some words ", "x", "字", "`", "😀"])
def test_the_model_reads_only_the_opening_of_a_document_and_the_rest_is_kept(unit):
    document, scorer = unit * (200_000 // len(unit.encode())), KeepsNothing()
    kept = compressed(document, scorer=scorer, protect=False)
    [read] = scorer.read
    assert 300 < len(read) < 3100
    assert read + kept == document


def test_less_is_read_of_an_assistant_than_of_a_user():
    scorer = KeepsNothing()
    compressed("word " * 200, role="assistant", scorer=scorer)
    assert 40 <= len(scorer.read[0].split()) <= 48
    compressed("word " * 200, scorer=scorer)
    assert len(scorer.read[0].split()) == 200


class Broken(FakeScorer):
    def keep(self, texts, rate):
        raise ModelFailed("no luck")

    def attention(self, texts, *, joint):
        raise ModelFailed("no luck")


def remember(folder, scorer, **overrides):
    chosen = Settings.load(worker={"retry_delay_s": 0}, **overrides)
    with Memory(folder, chosen, models=fake_models(chosen, scorer=scorer)) as memory:
        memory.add(["I keep bees on the roof.", "My sister teaches geology."], "ana")
        memory.flush("ana")
        assert "bees" in memory.search("bees", "ana")[0].text
        return [event.data for event in memory.events("ana")]


def test_a_failing_model_is_on_record_and_the_turns_go_on_uncompressed(folder):
    events = remember(folder, Broken())
    failed = [event.step for event in events if isinstance(event, StepFailed)]
    assert failed == ["compress"] * 3 + ["segment"] * 3


@pytest.mark.parametrize("segmentation", [{"enabled": False}, {"attention": False}])
def test_with_its_stages_off_the_model_is_never_called(folder, segmentation):
    events = remember(folder, Broken(), compression={"enabled": False}, segmentation=segmentation)
    assert not any(isinstance(event, StepFailed | TurnCompressed) for event in events)
