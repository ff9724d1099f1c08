from datetime import timedelta

import pytest

from memreel.events.envelope import Draft
from memreel.events.forming import SummaryWritten
from memreel.events.sleep import DecayTicked
from memreel.events.turn import Turn
from memreel.events.use import MemoryCorrected
from memreel.models import Models
from memreel.processors import decay
from memreel.search.signals import WEIGHTS
from memreel.settings import Settings
from tests.fakes import fake_models
from tests.given import START, day
from tests.search.asking import Asking

CHATTER = ["The garden needs more compost.", "My cello lesson moved.", "We repainted the hall."]


def chatter(ana):
    for n, text in enumerate(CHATTER):
        ana.memory(text, day(100 + n))


def reword(ana, memory, text):
    corrected = MemoryCorrected(
        command="c", memory_id=memory.id, text=text, anchor=memory.anchor, vector=memory.vector
    )
    ana.commit([Draft(corrected, START)])


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("汇率", "外币汇率换算"),
        ("땅콩", "저는 땅콩을 못 먹어요"),
        ("猫", "我的猫叫小白"),
        ("hikes", "I went hiking near Bergen."),
        ("buy", "I bought a kayak."),
        ("cafe", "Meet me at the Café Central."),
    ],
)
def test_a_word_is_found_in_another_form_or_inside_unspaced_text(ana, query, text):
    ana.memory(text)
    chatter(ana)
    best = ana.ask(query).hits[0]
    assert best.text == text
    assert best.signals["keywords"] > 0


def test_signals_add_up_to_the_score_and_hits_come_best_first(ana):
    ana.supersede(ana.memory("I live in Oslo."), ana.memory("I moved to Rome.", day(9)))
    chatter(ana)
    hits = ana.ask("Where do I live?").hits
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in hits:
        assert sum(hit.signals.values()) == pytest.approx(hit.score)


def test_a_reply_is_found_by_the_question_that_it_answers(ana):
    asked = ana.turn("Which instrument does your niece play?", role="assistant")
    ana.commit([Draft(SummaryWritten(turns=(asked.seq,), by="given"), START)])
    ana.memory("Mostly the oboe.")
    chatter(ana)
    best = ana.ask("niece instrument").hits[0]
    assert best.text == "Mostly the oboe."
    assert best.signals["reply"] > 0


def test_a_turn_of_another_session_or_day_is_no_neighbour(ana):
    ana.memory("Which instrument does your niece play?", session_id="a")
    ana.memory("Mostly tea.", session_id="b")
    ana.memory("Mostly jam.", day(1), session_id="a")
    assert all("reply" not in hit.signals for hit in ana.ask("niece instrument").hits)


def test_a_question_that_names_a_speaker_prefers_their_words(ana):
    ana.memory("I adopted a greyhound.", name="Bo Lind")
    ana.memory("I adopted a tortoise.", day(1), name="Cy")
    assert ana.found("What did Bo adopt?")[0] == "I adopted a greyhound."
    assert ana.found("what did cy adopt?")[0] == "I adopted a tortoise."


@pytest.mark.parametrize(
    ("query", "dish"),
    [
        ("What did I cook on 3 March 2025?", "dal"),
        ("What did I cook in May?", "pho"),
        ("What did I cook on 2025-01-20?", "stew"),
        ("What did I cook yesterday?", "rice"),
    ],
)
def test_a_date_in_the_question_prefers_what_was_said_then_or_is_about_then(ana, query, dish):
    ana.memory("I cooked dal.", START)
    ana.memory("I cooked pho.", day(70))
    ana.memory("I cooked stew on 20 January 2025.", day(100))
    ana.memory("I cooked rice.", day(199))
    ana.memory("I cooked soup.", day(150))
    assert dish in ana.found(query, now=day(200))[0]


def test_what_replaced_a_memory_comes_first_without_sharing_a_word(ana):
    oslo, rome = ana.memory("I live in Oslo."), ana.memory("We moved to Rome.", day(10))
    lima = ana.memory("Home is Lima now.", day(20))
    chatter(ana)
    ana.supersede(oslo, rome)
    ana.supersede(rome, lima)
    first, second, *_ = ana.ask("Do I live in Oslo?").hits
    assert (first.id, first.valid_until) == (lima.id, None)
    assert (second.id, second.status, second.valid_until) == (oslo.id, "superseded", day(10))


def test_strength_is_read_at_the_last_sleep_and_not_at_the_time_of_asking(ana):
    memory = ana.memory("I play the oboe.")
    ana.commit([Draft(DecayTicked(anchors={}), day(9))])
    soon, late = (ana.ask("oboe", now=now).hits for now in (day(9), day(900)))
    assert soon == late
    strength = decay.strength(memory.anchor, day(9))
    assert soon[0].signals["strength"] == pytest.approx(WEIGHTS["strength"] * strength)


def test_only_a_deep_search_finds_a_faded_memory_and_does_not_repeat_its_turn(ana):
    ana.fade(ana.memory("The bus is late again."))
    assert ana.found("bus") == []
    assert [hit.status for hit in ana.ask("bus", deep=True).hits] == ["faded"]


def test_a_deep_search_finds_the_words_that_a_correction_left_out(ana):
    reword(ana, ana.memory("I got a kayak. It is mauve."), "I got a kayak.")
    assert ana.found("mauve") == ana.found("kayak", deep=True) == ["I got a kayak."]
    found = {(hit.kind, hit.status, hit.text) for hit in ana.ask("mauve", deep=True).hits}
    assert ("turn", "verbatim", "I got a kayak. It is mauve.") in found


def test_a_deep_search_gives_the_whole_turn_of_an_abridged_memory_and_revives_it(memory):
    said = "Hi there! Ugh, the bus is late again."
    memory.add(said, "ana", at=START)
    memory.sleep("ana", now=day(365))
    assert [hit.text for hit in memory.search("bus", "ana", deep=True, now=day(365))] == [said]
    assert [one.text for one in memory.memories("ana")] == ["Ugh, the bus is late again."]


def test_the_users_words_come_first_unless_the_question_is_about_a_reply(ana):
    ana.memory("I will pack a tent for the trip.")
    ana.memory("Pack a stove for the trip.", day(1), role="assistant")
    assert "tent" in ana.found("What to pack for the trip?")[0]
    assert "stove" in ana.found("What did you say to pack for the trip?")[0]


def test_a_verbatim_turn_ends_when_its_memory_does(ana):
    oslo = ana.memory("I live in Oslo. The tram is loud.")
    reword(ana, oslo, "I live in Oslo.")
    ana.supersede(oslo, ana.memory("I live in Rome.", day(10)))
    (turn,) = (hit for hit in ana.ask("tram", deep=True).hits if hit.kind == "turn")
    assert turn.valid_until == day(10)
    assert ana.found("tram", deep=True, valid_at=day(11)) == ["I live in Rome."]


def test_a_merged_memory_stands_for_its_sources_and_their_turns(ana):
    ana.merge("I row. I ski.", ana.memory("I row."), ana.memory("I ski."))
    assert ana.found("row ski", deep=True) == ["I row. I ski."]


def test_what_was_forgotten_is_not_returned_and_lifts_no_neighbour(ana):
    secret = ana.memory("My locker code is 4471.")
    ana.memory("Lunch was fine.")
    assert len(ana.found("locker code")) == 2
    ana.forget(secret)
    (only,) = ana.ask("locker code", deep=True).hits
    assert only.text == "Lunch was fine."
    assert not {"reply", "exchange"} & only.signals.keys()


def test_a_turn_is_found_verbatim_in_the_inbox_and_with_the_same_score_once_recorded(ana):
    chatter(ana)
    sent = Turn(user_id="ana", id="new", content="I keep bees.", at=START)
    early = ana.ask("bees", unrecorded=[sent, sent]).hits
    ana.turn(sent.content, id=sent.id)
    late = ana.ask("bees", unrecorded=[sent]).hits
    assert (early[0].id, early[0].status, len(early)) == ("new", "verbatim", 4)
    assert early[0].signals["meaning"] > 0
    assert late[0] == early[0]
    assert [(hit.id, hit.score) for hit in late] == [(hit.id, hit.score) for hit in early]


def test_filters_hold_for_the_inbox_too(ana):
    sent = [Turn(user_id="ana", id=s, content=f"Bees {s}.", session_id=s) for s in "ab"]
    assert ana.found("bees", unrecorded=sent, session_id="a") == ["Bees a."]


@pytest.mark.parametrize("query", ["", "   ", "the of and", "🙂", "\x00[SEP]", "word " * 4000])
def test_a_query_with_nothing_to_go_by_still_gets_an_answer(ana, query):
    chatter(ana)
    assert sorted(ana.found(query)) == sorted(CHATTER)


def test_a_long_query_is_matched_by_its_rarest_words(ana):
    common = " ".join(f"w{n}" for n in range(200))
    for n in range(3):
        ana.memory(common, day(n))
    ana.memory("zither", day(9))
    hits = {hit.text: hit for hit in ana.ask(f"{common} zither").hits}
    assert hits["zither"].signals["keywords"] > 0


class Unusable:
    def __getattr__(self, name):
        raise AssertionError("a model was used")


def test_a_user_without_turns_needs_no_model():
    nobody = Asking(fake_models(embedder=Unusable(), tokens=Unusable()))
    context = nobody.ask("anything", max_tokens=100)
    assert (context.text, context.hits, context.tokens) == ("", (), 0)


class PrefersHalls:
    def score(self, question, texts):
        return [20.0 if "hall" in text else -20.0 for text in texts]


def test_a_reranker_adds_a_signal_that_can_change_the_order():
    ana = Asking(fake_models(reranker=PrefersHalls()))
    chatter(ana)
    first, second, _ = ana.ask("cello").hits
    assert (first.text, second.text) == (CHATTER[2], CHATTER[1])
    assert first.signals["reranker"] > 0


FACTS = {
    "Is there any food I must avoid?": "I'm allergic to peanuts.",
    "What is my job?": "I work as a nurse at the children's hospital.",
    "Do I have pets?": "Our beagle is called Juno.",
    "What car do I drive?": "I bought a used Volvo last spring.",
    "Which instrument do I play?": "I have been learning the cello for two years.",
    "Where is my sibling?": "My sister moved to Lisbon.",
}


@pytest.mark.models
@pytest.mark.parametrize("reranker", [None, "cross-encoder/ms-marco-MiniLM-L6-v2"])
def test_real_models_find_a_fact_that_shares_no_word_with_the_question(reranker):
    ana = Asking(Models(Settings.load(search={"reranker": reranker})))
    for n, fact in enumerate(FACTS.values()):
        ana.memory(fact, START + timedelta(minutes=n))
    assert {question: ana.found(question)[0] for question in FACTS} == FACTS
