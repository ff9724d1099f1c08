"""LoCoMo's `locomo10.json`, less its adversarial questions and those that cite no known turn."""

import re
from collections.abc import Iterator

from benchmarks.datasets.shape import TURN_GAP, Conversation, Question, Row, Turn, utc

KINDS = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop"}
# The published citations include "D8:6; D9:17", "D:11:26" and "D30:05".
_CITATION = re.compile(r"D:?(\d+):0*(\d+)")


def conversation(row: Row) -> Conversation:
    turns = tuple(_turns(row["conversation"]))
    known = {turn.id for turn in turns}
    questions = []
    for qa in row["qa"]:
        cited = (f"D{session}:{n}" for session, n in _CITATION.findall(" ".join(qa["evidence"])))
        evidence = tuple(turn_id for turn_id in dict.fromkeys(cited) if turn_id in known)
        if evidence and (kind := KINDS.get(qa["category"])):
            questions.append(
                Question(question=qa["question"], answer=qa["answer"], evidence=evidence, kind=kind)
            )
    return Conversation(
        id=row["sample_id"].removeprefix("conv-"),
        asked_at=max(turn.at for turn in turns),
        turns=turns,
        questions=tuple(questions),
    )


def _turns(chat: Row) -> Iterator[Turn]:
    # Some conversations date more sessions than they hold.
    numbers = sorted(
        int(found[1]) for key in chat if (found := re.fullmatch(r"session_(\d+)", key))
    )
    for number in numbers:
        start = utc(chat[f"session_{number}_date_time"], "%I:%M %p on %d %B, %Y")
        for index, said in enumerate(chat[f"session_{number}"]):
            caption = said.get("blip_caption")
            yield Turn(
                id=said["dia_id"],
                role="user",
                name=said["speaker"],
                content=said["text"].strip() + (f" [photo: {caption}]" if caption else ""),
                at=start + index * TURN_GAP,
                session_id=f"s{number}",
            )
