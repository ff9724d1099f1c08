"""What an agent is given for the user's latest message, with the real models."""

from datetime import timedelta

import pytest

from memreel import Memory
from memreel.reading import corpus
from tests.given import day

pytestmark = [pytest.mark.models, pytest.mark.xdist_group("agent")]

ARTICLE = "summarise this for me:\n\n" + " ".join(
    [
        "Honeybee colonies lose up to a third of their workers over a hard winter.",
        "Keepers in Slovenia wrap their hives in straw, and have done so for centuries.",
        "The cluster inside keeps its core at about 27 degrees by shivering.",
        "Damp kills more colonies than cold does, so the top of a hive needs a vent.",
        "A colony eats some 18 kilograms of honey between October and March.",
        "Varroa mites weaken the winter bees, and are best treated in August.",
    ]
)
TOLD = [
    "hey im noor, i live in glasgow",
    "heads up, im allergic to shellfish",
    "my sister is allergic to cats",
    "keep answers short from now on",
    "I can't stand horror films, they give me nightmares for weeks",
    "I need to renew my driving licence",
    "I have to book the boiler service",
    "I must remember to return Tom's ladder",
    "finished reading Middlemarch last night",
    "just read Dune, what a book",
    "My locker code at the pool is 4417.",
    ARTICLE,
]
SMALL_TALK = [line.text for line in corpus.lines() if line.category == "chatter"][:60]


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("agent")) as memory:
        for n, text in enumerate([*TOLD, *SMALL_TALK]):
            memory.add(text, "noor", at=day(min(n, 20)) + timedelta(minutes=n))
        memory.sleep("noor", now=day(21))
        yield memory


def context(memory, message, **options):
    return memory.context(message, "noor", 300, now=day(21), reinforce=False, **options)


def texts(hits):
    return " | ".join(hit.text for hit in hits)


MESSAGES = ["book me dinner somewhere", "what is 17 times 23", "morning!", "fix my regex: (a|b"]


class TestTheProfile:
    @pytest.mark.parametrize("message", MESSAGES)
    def test_it_opens_every_context_with_instructions_then_constraints(self, memory, message):
        found = context(memory, message)
        heading, first, second = found.text.splitlines()[1:4]
        assert (heading, first) == ("[Profile]", "user: keep answers short from now on")
        assert second.endswith("im allergic to shellfish")
        assert found.profile == context(memory, MESSAGES[0]).profile
        assert "sister" not in texts(found.profile)

    def test_a_line_that_bears_on_the_message_is_a_hit_too_and_is_shown_once(self, memory):
        found = context(memory, "What am I allergic to?")
        assert "shellfish" in found.hits[0].text
        assert found.text.count("shellfish") == 1

    def test_it_can_be_left_out(self, memory):
        assert context(memory, "what is 17 times 23", profile=False).text == ""

    def test_what_does_not_fit_is_named(self, memory):
        whole, cut = memory.profile("noor"), memory.profile("noor", max_tokens=30)
        assert not whole.left_out
        assert cut.hits
        assert cut.left_out
        assert {*cut.left_out, *(hit.id for hit in cut.hits)} == {hit.id for hit in whole.hits}

    def test_each_line_has_a_why_and_is_not_there_before_it_was_formed(self, memory):
        for hit in memory.profile("noor").hits:
            assert hit.text in str(memory.why(hit.id, "noor"))
        assert memory.profile("noor", as_of=2).hits == ()

    def test_many_instructions_leave_room_for_an_allergy(self, memory):
        rules = [
            "Always answer in British English.",
            "Never use emojis in your replies.",
            "From now on, give measurements in metric units.",
            "Always put code in fenced blocks.",
            "Don't ever end your answers with a question.",
            "From now on, use bullet points for steps.",
        ]
        memory.add([*rules, "I'm allergic to penicillin."], "ruled", at=day(0))
        memory.flush("ruled")
        found = memory.context("hello", "ruled", 180, reinforce=False)
        assert found.left_out
        assert found.profile[-1].text == "I'm allergic to penicillin."

    def test_what_is_pinned_comes_first(self, memory):
        memory.add(["Keep your answers brief.", "The spare key is under the frog."], "pinner")
        memory.flush("pinner")
        [key] = [one for one in memory.memories("pinner") if "frog" in one.text]
        memory.pin(key.id, "pinner")
        assert memory.profile("pinner").hits[0].id == key.id


class TestRelevance:
    @pytest.mark.parametrize(
        "message",
        ["what is the capital of Mongolia?", "write a haiku about rust", "xqzzy plorf", "thanks!"],
    )
    def test_a_message_that_nothing_bears_on_gets_no_hits(self, memory, message):
        assert context(memory, message).hits == ()

    def test_it_compares_between_messages(self, memory):
        answered = memory.search("what's my locker code?", "noor", reinforce=False)[0]
        unanswered = memory.search("what's my blood type?", "noor", reinforce=False)[0]
        assert 0 <= unanswered.relevance < 0.5 < answered.relevance <= 1

    @pytest.mark.parametrize("words", ["Middlemarch", "boiler", "locker pool"])
    def test_bare_keywords_are_looked_up(self, memory, words):
        assert words.split()[0] in context(memory, words).hits[0].text

    def test_a_request_brings_the_taste_that_it_does_not_name(self, memory):
        assert "horror" in texts(context(memory, "pick something for us to watch tonight").hits)

    def test_a_pasted_article_comes_only_where_it_bears(self, memory):
        assert "straw" in context(memory, "what did that article say about hives?").text
        assert not any("hives" in context(memory, message).text for message in MESSAGES)

    @pytest.mark.parametrize("shape", ["{other} {asked}", "{asked} {other}"])
    def test_a_question_is_found_in_a_long_message(self, memory, shape):
        other = "The quarterly figures were late again, and the board is restless. " * 23
        message = shape.format(other=other, asked="What's my locker code at the pool?")
        assert "4417" in texts(context(memory, message).hits[:3])

    @pytest.mark.parametrize(
        "message", ["What did we talk about on 7 March?", "what did i tell you on march 7th"]
    )
    def test_a_day_that_is_named_comes_before_the_next(self, memory, message):
        first = context(memory, message).hits[0]
        assert first.at.date().day == 7
        assert first.relevance > 0.5


@pytest.mark.parametrize(
    ("message", "items"),
    [
        ("what is left on my list?", ["licence", "boiler", "ladder"]),
        ("which books have I mentioned?", ["Middlemarch", "Dune"]),
    ],
)
def test_a_list_brings_every_item_once(memory, message, items):
    text = context(memory, message).text
    assert [text.count(item) for item in items] == [1] * len(items)


def test_a_list_brings_items_that_do_not_name_their_kind(memory):
    seen = ["we watched Amelie last night", "saw Jaws on the big screen", "put on Fargo, loved it"]
    for n, text in enumerate([*seen, "had the brakes done", *SMALL_TALK[:20]]):
        memory.add(text, "ivo", at=day(n))
    memory.flush("ivo")
    hits = memory.context("which films have I seen?", "ivo", now=day(24), reinforce=False).hits
    assert {hit.turn_ids for hit in hits[:3]} == {m.turn_ids for m in memory.memories("ivo")[:3]}
    assert "brakes" not in texts(hits)


def test_get_gives_a_memory_or_a_turn_and_category_filters(memory):
    [allergy] = memory.memories("noor", category="constraint")
    assert memory.get(allergy.id, "noor") == allergy
    assert memory.get(allergy.turn_ids[0], "noor").text == "heads up, im allergic to shellfish"
    hits = memory.search("anything", "noor", category="task", reinforce=False)
    assert {hit.category for hit in hits} == {"task"}


def test_small_talk_fades_as_in_an_import_when_every_turn_asks_for_a_context(memory):
    for user in ("live", "imported"):
        for n, text in enumerate(SMALL_TALK[:24]):
            if user == "live":
                memory.context(text, user, 300, now=day(n))
            memory.add(text, user, at=day(n))
            if n % 8 == 7:
                memory.sleep(user, now=day(n))
        memory.sleep(user, now=day(45))
    live, imported = (len(memory.memories(user, "faded")) for user in ("live", "imported"))
    assert live >= 0.9 * imported > 5


def test_a_system_prompt_that_is_sent_every_time_is_one_memory_and_in_no_context(memory):
    prompt = {"role": "system", "content": "You are Pip, a cheerful helper for a garden centre."}
    for n in range(6):
        memory.add([prompt, f"Do you have {n + 2} garden chairs?"], "shopper", at=day(n))
    memory.sleep("shopper", now=day(6))
    assert sum("Pip" in one.text for one in memory.memories("shopper")) == 1
    assert "Pip" not in memory.context("Who is Pip, the helper?", "shopper").text
    assert "Pip" in memory.context("Who is Pip, the helper?", "shopper", role="system").text
