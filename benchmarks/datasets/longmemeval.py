"""LongMemEval's `longmemeval_s.json`, less its abstentions and the questions without evidence."""

from benchmarks.datasets.shape import Conversation, Question, Row, Turn, session_of, utc

_DATE = "%Y/%m/%d (%a) %H:%M"


def conversation(row: Row) -> Conversation:
    turns: list[Turn] = []
    evidence: list[str] = []
    # Sessions go by position, because a history may hold one session id twice.
    sessions = zip(row["haystack_dates"], row["haystack_sessions"], strict=True)
    for number, (date, said) in enumerate(sessions):
        session = session_of(number, utc(date, _DATE), ((m["role"], m["content"]) for m in said))
        turns += session
        evidence += (turn.id for turn, m in zip(session, said, strict=True) if m.get("has_answer"))
    question = Question(
        question=row["question"],
        answer=row["answer"],
        evidence=tuple(evidence),
        kind=row["question_type"],
    )
    return Conversation(
        id=row["question_id"],
        asked_at=utc(row["question_date"], _DATE),
        turns=tuple(turns),
        questions=(question,) if evidence and not row["question_id"].endswith("_abs") else (),
    )
