"""What people really type, read by the real models."""

import pytest

from memreel import Memory
from tests.given import day

pytestmark = pytest.mark.models

LEEDS = "I live in Leeds."
STAGES_OFF = {"compression": {"enabled": False}, "segmentation": {"enabled": False}}


@pytest.fixture(scope="module")
def stores(tmp_path_factory):
    with (
        Memory(tmp_path_factory.mktemp("english"), **STAGES_OFF) as english,
        Memory(tmp_path_factory.mktemp("any"), preset="multilingual", **STAGES_OFF) as multilingual,
    ):
        yield {"default": english, "multilingual": multilingual}


def multilingual(*values):
    """That preset's models are a gigabyte to download."""
    return pytest.param("multilingual", *values, marks=pytest.mark.slow)


class Talk:
    """One user, who says each thing ten days after the last."""

    def __init__(self, memory, user):
        self.memory, self.user, self.days = memory, user, 0

    def say(self, *said):
        for messages in said:
            self.days += 10
            self.memory.add(messages, self.user, at=day(self.days))
            self.memory.sleep(self.user, now=day(self.days))
        return self

    def wait(self, days):
        self.memory.sleep(self.user, now=day(self.days + days))
        return self

    def texts(self, status="active"):
        return [m.text for m in self.memory.memories(self.user, status) if m.role == "user"]


@pytest.fixture
def talk(stores, request):
    return lambda preset="default": Talk(stores[preset], request.node.name.encode().hex()[-200:])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (LEEDS, "we moved to bristol"),
        ("I'm going to Lisbon in April.", "I cancelled the Lisbon trip."),
        ("I need to return the ladder to Pat.", "gave pat his ladder back"),
        ("I need to return the ladder to Pat.", "done"),
    ],
)
def test_an_update_ends_the_older_statement_however_it_is_typed(talk, old, new):
    said = talk().say(old, new)
    assert (said.texts("superseded"), said.texts()) == ([old], [new])


def test_done_means_only_the_task_that_came_just_before(talk):
    said = talk().say("I need to return the ladder to Pat.", "I'm allergic to wasps.", "done")
    assert said.texts("superseded") == []


@pytest.mark.parametrize(
    ("errands", "done", "left"),
    [
        ("i gotta renew my permit, get the piano moved", "got the piano moved today", "permit"),
        ("I must have the oven mended, and post Ida her keys.", "oven mended, done", "keys"),
    ],
)
def test_one_errand_that_is_done_leaves_the_others_on_the_list(talk, errands, done, left):
    said = talk().say(errands, done)
    assert left in " ".join(said.texts())
    assert left in said.memory.context("what is left to do?", said.user, now=day(21)).text


@pytest.mark.parametrize(
    "note", ["i gotta renew my permit, get the piano moved", "car insurance sorted, 40 a month"]
)
def test_a_note_that_stays_one_memory_keeps_its_comma(talk, note):
    assert talk().say(note).texts() in ([note], note.split(", "))


def test_a_move_ends_one_statement_of_three(talk):
    said = talk().say("im sam, 34, live in leeds", "I moved to Bristol.")
    assert said.texts("superseded") == ["live in leeds"]
    assert said.texts() == ["im sam", "im 34", "I moved to Bristol."]


@pytest.mark.parametrize(
    ("text", "voice"),
    [
        ("Help me reply to this email from Derek:\n\nHi, I moved to Singapore.", "quoted"),
        ("Translate into French: I live in Paris.", "quoted"),
        ("Is this grammatical? I have moved to Paris last year.", "quoted"),
        ("Let's role-play. I'm a spy, and I live in Vienna.", "played"),
        ("I moved to the Moon. Just kidding!", "played"),
    ],
)
def test_framed_words_end_nothing_and_keep_their_frame(talk, text, voice):
    said = talk().say(LEEDS, text)
    assert [t.split() for t in said.texts()] == [LEEDS.split(), text.split()]
    own, framed = said.memory.memories(said.user)
    assert (own.reading.voice, framed.reading.voice) == ("own", voice)
    assert not own.linked_to


def test_a_pasted_email_is_found_as_its_writers_words(talk):
    said = talk().say(LEEDS, "Help me reply to this email from Derek:\n\nHi, I moved to Singapore.")
    shown = said.memory.context("Who moved to Singapore?", said.user, now=day(21)).text
    assert "user (quoting): Help me reply to this email from Derek:\n> Hi, I moved to Sing" in shown


@pytest.mark.parametrize(
    "turns",
    [
        ["Let's do a role-play: you are a border guard.", "Nice hat.", "I moved to Vienna."],
        ["I moved to Vienna.", "just kidding"],
    ],
)
def test_a_frame_may_stand_in_another_turn(talk, turns):
    said = talk().say(LEEDS, turns)
    assert said.texts("superseded") == []
    [played] = [text for text in said.texts() if "Vienna" in text]
    assert "role-play" in played or "kidding" in played


def test_after_a_role_play_the_speaker_is_heard_again(talk):
    turns = ["Let's do a role-play.", "I'm a wizard.", "OK, end of role-play.", "I moved to York."]
    assert talk().say(LEEDS, turns).texts("superseded") == [LEEDS]


def test_a_figure_of_speech_ends_no_marriage(talk):
    both = ["I'm married to Daniel.", "We split up to search the park."]
    assert talk().say(*both).texts() == both


def test_a_curt_answer_is_kept_with_its_question(talk):
    asked = {"role": "assistant", "content": "Window or aisle?"}
    said = talk().say([asked, "aisle always. and nothing before 9am im useless in the morning"])
    kept = " ".join(said.wait(365).texts())
    assert "“Window or aisle?”: aisle always" in kept
    assert "nothing before 9am" in kept


@pytest.mark.parametrize(
    ("preset", "passing", "lasting"),
    [
        ("default", "Hang on, the kettle is boiling.", "i dont eat pork"),
        multilingual("Un segundo, que suena el teléfono.", "Soy diabética."),
        multilingual("Warte mal, der Postbote ist da.", "Ich bin Diabetikerin."),
        multilingual("等会儿，我去接个电话。", "我有糖尿病。"),
        multilingual("ちょっと待ってね、誰か来たみたい。", "糖尿病があります。"),
        multilingual("잠깐만요, 누가 왔나 봐요.", "저는 당뇨가 있어요."),
    ],
)
def test_after_a_year_of_silence_only_what_was_for_the_moment_has_faded(
    talk, preset, passing, lasting
):
    said = talk(preset).say(passing, lasting).wait(365)
    assert (said.texts("faded"), said.texts()) == ([passing], [lasting])


@pytest.mark.parametrize("preset", ["default", multilingual()])
@pytest.mark.parametrize(
    "facts",
    [
        ["저는 땅콩을 못 먹어요.", "제 여동생은 간호사예요.", "저는 첼로를 연습해요."],
        ["我对花生过敏。", "我在银行工作。", "我家的猫叫豆豆。"],
    ],
)
def test_unrelated_facts_stay_apart_in_any_script(talk, preset, facts):
    assert talk(preset).say(facts).texts() == facts


MOVES = [
    ("저는 서울에 살아요.", "부산으로 이사했어요."),
    ("Vivo en Madrid.", "Me mudé a Valencia."),
    ("我住在北京。", "我搬到上海了。"),
    ("Ich wohne in Hamburg.", "Ich bin nach München gezogen."),
    ("東京に住んでいます。", "大阪に引っ越しました。"),
]


@pytest.mark.slow
@pytest.mark.parametrize(("old", "new"), MOVES)
def test_the_multilingual_preset_follows_a_move(talk, old, new):
    said = talk("multilingual").say(old, new)
    assert (said.texts("superseded"), said.texts()) == ([old], [new])


@pytest.mark.parametrize(("old", "new"), MOVES)
def test_the_english_embedder_ends_nothing_that_it_cannot_read_and_says_so(talk, old, new):
    said = talk().say(old, new)
    assert said.texts() == [old, new]
    [advice] = said.memory.status().advice
    assert "multilingual preset" in advice
