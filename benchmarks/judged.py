"""The papers' own measure: an LLM answers from memreel's context, and an LLM judges the answer.

    python -m benchmarks.judged locomo10.json --model gpt-4o-mini

It makes two calls for each question, at your endpoint and your expense. The key is
`$MEMREEL_LLM__API_KEY`. The store uses no LLM unless `--remember-with-llm` is given. The prompts
are this file's own, so a figure compares runs of this command and not papers.
"""

import argparse
import json
import sys
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

from pydantic import BaseModel, JsonValue

from benchmarks.datasets import Conversation, Question, load
from memreel import Memory
from memreel.errors import MemreelError, ModelFailed
from memreel.events.base import Usage
from memreel.models.llm import OpenAiLlm
from memreel.models.protocols import Llm, Reply
from memreel.settings import Settings

ATTEMPTS = 3
MAX_FAILURES_IN_A_ROW = 5

ANSWER = """\
Answer the question from the dated memories alone, in a few words. Give a time as a date, and not \
relative to another day. If the memories disagree, go by the latest. If they do not say, say so."""

JUDGE = """\
Say whether the answer to the question agrees with the reference. Other wording, another format \
of the same date and extra detail are fine. An answer that misses or contradicts the reference \
is not."""


class Answer(BaseModel):
    answer: str


class Verdict(BaseModel):
    correct: bool


@dataclass
class Examiner:
    answerer: Llm
    judge: Llm
    retry_delay_s: float
    usage: Usage = field(default_factory=Usage)
    failures_in_a_row: int = 0

    def grade(self, question: Question, context: str, today: str) -> bool | None:
        """None if a call kept failing. An endpoint that is plainly down ends the run."""
        asked = {"question": question.question}
        try:
            shown = {"today": today, "memories": context} | asked
            answer = self._ask(self.answerer, ANSWER, {**shown}, Answer).answer
            pair = asked | {"reference": question.answer, "answer": answer}
            correct = self._ask(self.judge, JUDGE, {**pair}, Verdict).correct
        except ModelFailed:
            self.failures_in_a_row += 1
            if self.failures_in_a_row == MAX_FAILURES_IN_A_ROW:
                raise
            return None
        self.failures_in_a_row = 0
        return correct

    def _ask(
        self, llm: Llm, instructions: str, data: JsonValue, reply: type[Reply], attempt: int = 1
    ) -> Reply:
        try:
            answer, usage = llm.ask(instructions, data, reply)
        except ModelFailed:
            if attempt == ATTEMPTS:
                raise
            time.sleep(self.retry_delay_s * 2 ** (attempt - 1))
            return self._ask(llm, instructions, data, reply, attempt + 1)
        self.usage += usage
        return answer


def judged(
    memory: Memory, chats: Sequence[Conversation], examiner: Examiner, budget: int
) -> dict[str, Any]:
    """A question whose calls failed counts as wrong, and also under `failed`."""
    by_kind: dict[str, list[bool | None]] = defaultdict(list)
    for chat in chats:
        chat.live_through(memory)
        for question in chat.questions:
            context = memory.context(
                question.question,
                user_id=chat.id,
                max_tokens=budget,
                now=chat.asked_at,
                reinforce=False,
            )
            by_kind[question.kind].append(
                examiner.grade(question, context.text, chat.asked_at.date().isoformat())
            )
    grades = [grade for kind in by_kind.values() for grade in kind]
    return {
        "accuracy": _accuracy(grades),
        "accuracy_by_kind": {kind: _accuracy(by_kind[kind]) for kind in sorted(by_kind)},
        "questions": len(grades),
        "failed": grades.count(None),
        "answering_and_judging": examiner.usage.model_dump(),
    }


def _accuracy(grades: Sequence[bool | None]) -> float | None:
    return round(fmean(map(bool, grades)), 3) if grades else None


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", help="a LoCoMo or LongMemEval file")
    parser.add_argument("--model", required=True, help="the model that answers")
    parser.add_argument("--judge", help="the model that judges; by default the same")
    parser.add_argument("--base-url", help="an OpenAI-compatible endpoint; by default OpenAI's")
    parser.add_argument("--budget", type=int, default=1000, help="tokens of context")
    parser.add_argument("--first", type=int, help="only the first N conversations")
    parser.add_argument("--remember-with-llm", action="store_true", help="the store uses --model")
    args = parser.parse_args()

    def using(model: str | None) -> Settings:
        endpoint = {"base_url": args.base_url} if args.base_url else {}
        return Settings.load(llm={"model": model} | endpoint)

    try:
        settings = using(args.model if args.remember_with_llm else None)
        answerer, judge = (OpenAiLlm(using(m).llm) for m in (args.model, args.judge or args.model))
        examiner = Examiner(answerer, judge, settings.worker.retry_delay_s)
        chats = load(args.data, args.first)
        if not all(question.answer for chat in chats for question in chat.questions):
            sys.exit("the data has questions without a reference answer to judge against")
        with TemporaryDirectory() as folder, Memory(folder, settings) as memory:
            result = judged(memory, chats, examiner, args.budget)
    except MemreelError as error:
        sys.exit(str(error))
    print(json.dumps(result | {"model": answerer.revision, "judge": judge.revision}))


if __name__ == "__main__":
    main()
