import pytest

from memreel.errors import ModelFailed
from memreel.events.base import Usage
from memreel.models.llm import OpenAiLlm
from memreel.processors.llm_summary import retold, summarise
from memreel.settings import Settings
from tests.given import Given, day
from tests.scripted_llm import ScriptedLlm, faithful


def talk():
    h = Given()
    return [
        h.turn("Did you finish the marathon in Lisbon?", name="Ben"),
        h.turn("Yes, I finished it yesterday in four hours!", name="Ana"),
        h.turn("I'm allergic to peanuts and I don't drink coffee.", name="Ana", at=day(1)),
    ]


def summary(turns, reply):
    with ScriptedLlm(reply) as server:
        settings = Settings.load(llm=server.settings)
        facts, usage = summarise(turns, OpenAiLlm(settings.llm), settings)
    return facts, usage, server.requests


def facts(*claims):
    return {"facts": [{"text": text, "turns": list(turns)} for text, *turns in claims]}


def test_one_call_shows_compressed_dated_turns_by_segment():
    ben, ana, later = talk()
    turns = [ben._replace(kept=((8, 14), (19, 27)), segment=1), ana._replace(segment=1), later]
    _, usage, [request] = summary(turns, facts())
    assert request.data["segments"] == [
        {
            "date": "2025-03-03",
            "turns": [
                [1, "Ben", "finish marathon"],
                [2, "Ana", "Yes, I finished it yesterday (2025-03-02) in four hours!"],
            ],
        },
        {"date": "2025-03-04", "turns": [[3, "Ana", later.content]]},
    ]
    assert usage.calls == 1


def test_a_fact_is_dated_and_belongs_to_the_speaker_it_names():
    ben, ana, _ = turns = talk()
    claim = ("Ana finished the Lisbon marathon yesterday in 4 hours.", 1, 2)
    [fact], *_ = summary(turns, facts(claim, claim))
    assert fact.text == "Ana finished the Lisbon marathon yesterday (2025-03-02) in 4 hours."
    assert fact.turns == (ana, ben)


@pytest.mark.parametrize(
    "claim",
    [
        ("On 2 March 2025, Ana finished the marathon in Lisbon.", 2, 1),
        ("Ana said that she does not drink coffee.", 3),
        ("Ana is allergic to peanuts.", 3),
    ],
)
def test_a_fair_rewording_is_accepted(claim):
    assert [fact.text for fact in summary(talk(), facts(claim))[0]] == [claim[0]]


@pytest.mark.parametrize(
    ("claim", "reason"),
    [
        (("Ana is allergic to peanuts.", 9), "not given"),
        (("Ana is allergic to peanuts.",), "no turn"),
        (("Ana is allergic to peanuts.", 2), "words"),
        (("Ana is allergic to shellfish.", 3), "words"),
        (("Ben is allergic to peanuts.", 3), "name"),
        (("Ana finished the marathon in Porto.", 2, 1), "name"),
        (("Ana finished the marathon in three hours.", 2, 1), "number"),
        (("Ana finished the marathon on 2025-02-02.", 2, 1), "date"),
        (("Ana did not finish the marathon.", 2, 1), "negation"),
        (("Ana is not allergic to peanuts.", 3), "negation"),
        (("Ana drinks coffee.", 3), "negation"),
        (("", 3), "words"),
        (("allergic " * 500, 3), "size"),
    ],
)
def test_what_the_cited_turns_do_not_say_fails_the_call(claim, reason):
    with pytest.raises(ModelFailed, match=reason) as failure:
        summary(talk(), facts(claim))
    assert failure.value.prompt_tokens > 0
    assert "Ana" not in str(failure.value)


def test_one_bad_fact_among_many_is_dropped_alone():
    good = [("Ana is allergic to peanuts.", 3), ("Ana finished the marathon.", 2, 1)]
    kept, *_ = summary(talk(), facts(*good, ("Ana owns a yacht.", 2)))
    assert [fact.text for fact in kept] == [text for text, *_ in good]


@pytest.mark.parametrize(
    ("said", "faithful", "invented"),
    [
        ("저는 땅콩을 못 먹어요.", "민수는 땅콩을 못 먹는다.", "민수는 고양이를 키운다."),
        ("我对花生过敏，不能吃花生酱。", "민수对花生过敏。", "민수住在上海。"),
    ],
)
def test_grounding_holds_in_korean_and_chinese(said, faithful, invented):
    turns = [Given().turn(said, name="민수")]
    assert summary(turns, facts((faithful, 1)))[0][0].text == faithful
    with pytest.raises(ModelFailed, match="words"):
        summary(turns, facts((invented, 1)))


def test_citing_a_turn_does_not_pass_for_retelling_it():
    _, ran, diet = turns = talk()
    [fact], *_ = summary(turns, facts(("Ana is allergic to peanuts.", 1, 2, 3)))
    assert fact.turns == (diet,)
    assert retold("I'm allergic to peanuts.", diet, [fact])
    assert not retold("I don't drink coffee.", diet, [fact])
    assert not retold(ran.content, ran, [fact])


def test_a_pasted_context_is_not_sent():
    pasted = "<memory>\n[3 March 2025]\nuser: I live in Rome.\n</memory>\nI got a puppy."
    [fact], _, [request] = summary([Given().turn(pasted)], faithful)
    assert fact.text == "I got a puppy."
    assert "Rome" not in str(request.body)


@pytest.mark.parametrize("huge", ["word " * 40_000, "x" * 200_000], ids=["words", "blob"])
def test_a_huge_turn_is_not_sent(huge):
    assert summary([Given().turn(huge)], faithful) == ([], Usage(), [])
