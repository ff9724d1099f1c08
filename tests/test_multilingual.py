import pytest

from memreel import Memory
from tests.given import day

pytestmark = [pytest.mark.models, pytest.mark.slow]

# For each language: what is said, and questions with the turn that answers each.
TALKS = {
    "korean": (
        [
            "저는 땅콩을 못 먹어요. 알레르기가 아주 심해요.",
            "저는 새우도 못 먹어요.",
            "제 여동생은 부산에서 간호사로 일해요.",
            "주말마다 첼로를 연습하고 있어요.",
            "우리 집 고양이 이름은 보리예요.",
        ],
        {"땅콩": 0, "동생의 직업은 무엇인가요?": 2, "Which instrument do I practise?": 3},
    ),
    "chinese": (
        [
            "我对花生过敏，不能吃花生酱。",
            "我对虾也过敏。",
            "我在银行负责外币汇率换算。",
            "我每个周末都练习大提琴。",
            "我家的猫叫豆豆。",
        ],
        {"汇率": 2, "我的宠物叫什么名字？": 4, "Which instrument do I practise?": 3},
    ),
}
STAGES = {"TurnCompressed", "SegmentClosed", "MemoryFormed", "MemoriesReviewed", "DecayTicked"}


@pytest.mark.parametrize(("said", "questions"), TALKS.values(), ids=TALKS)
def test_a_conversation_goes_through_every_stage_and_stays_whole(tmp_path, said, questions):
    with Memory(tmp_path, preset="multilingual") as memory:
        ids = memory.add([{"content": text} for text in said], "ana", at=day(0))
        assert not memory.sleep(now=day(0)).failures
        assert not memory.sleep(now=day(30)).faded
        assert {event.type for event in memory.events("ana")} >= STAGES
        stats = memory.stats()
        assert 0 < stats.tokens_after_compression < stats.tokens_before_compression
        kept = " ".join(remembered.text for remembered in memory.memories("ana"))
        assert [text for text in said if text not in kept] == []
        for question, answer in questions.items():
            assert ids[answer] in memory.search(question, "ana")[0].turn_ids, question
            assert said[answer] in memory.context(question, "ana", max_tokens=200).text
        before = memory.fingerprint("ana")
        memory.rebuild()
        assert memory.fingerprint("ana") == before
