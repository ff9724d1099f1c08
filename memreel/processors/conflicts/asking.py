"""Judging pairs with an LLM, in batches. It picks among numbers, and writes no text."""

from collections import Counter
from collections.abc import Iterator, Sequence

from pydantic import BaseModel, JsonValue

from memreel.errors import ModelFailed
from memreel.events.base import Usage
from memreel.events.sleep import Relation
from memreel.models.batches import in_batches, once_each
from memreel.models.protocols import Llm
from memreel.processors.conflicts.endings import Ending
from memreel.processors.conflicts.pairs import Pair, is_own
from memreel.processors.conflicts.verdicts import Verdict, is_timeless
from memreel.projections.rows import MemoryRow
from memreel.reading.statements import statements
from memreel.settings.conflicts import Conflicts
from memreel.text.english.details import details
from memreel.text.tokens import count_tokens

ALIKE_PER_MEMORY = 3
MAX_TOKENS = 400
"""A pair with a longer memory is left to the heads."""
DOUBTFUL, CERTAIN = 0.5, 0.9
"""So is an update that is not between these. A less likely one is only linked, which is cheap."""
NEARLY_THE_SAME = 0.85
"""Standing facts this alike are doubtful whatever the heads say: they differ in a word or two."""
KEPT_SHARE = 0.6
"""The share of a memory's words that must stand in the one said to subsume it."""

INSTRUCTIONS = """\
Each pair holds two memories of one speaker: "older", as [part number, text], and "newer". For \
each pair's id give the relation.
- contradictory: after the newer, a part of the older is no longer true. List only such parts in \
"ended". Two allergies, likes, skills or past events, facts about different people, plans and \
questions contradict nothing.
- subsumes: the newer says all that the older does.
- subsumed: the older says all that the newer does.
- compatible: anything else, and whenever you are in doubt."""


class _Answer(BaseModel):
    id: int
    relation: Relation
    ended: list[int]


class _Answers(BaseModel):
    pairs: list[_Answer]


def worth_asking(pairs: Sequence[Pair], endings: Sequence[Ending], s: Conflicts) -> list[Pair]:
    doubtful = {
        (ending.pair.older.id, ending.pair.newer.id)
        for ending in endings
        if ending.confidence >= DOUBTFUL and not (ending.confidence >= CERTAIN and ending.may_end)
    }
    chosen, alike = [], Counter[str]()
    for pair in sorted(pairs, key=lambda pair: -pair.similarity):
        both = pair.older, pair.newer
        if not all(is_own(m) and count_tokens(m.text) <= MAX_TOKENS for m in both):
            continue
        is_legible = all(m.reading and m.reading.legible for m in both)
        is_twin = pair.similarity >= NEARLY_THE_SAME and is_timeless(pair.older)
        is_alike = pair.similarity >= s.llm_similarity and (is_twin or not is_legible)
        is_alike &= alike[pair.newer.id] < ALIKE_PER_MEMORY
        if is_alike or (pair.older.id, pair.newer.id) in doubtful:
            alike[pair.newer.id] += is_alike
            chosen.append(pair)
    return chosen


def ask(pairs: Sequence[Pair], llm: Llm, s: Conflicts) -> tuple[list[Verdict], Usage]:
    verdicts, usage = in_batches(
        _verdicts, pairs, llm, size=s.pairs_per_call, parallel=s.parallel_calls
    )
    kept = [v for v in verdicts if v.relation != "compatible" or v.pair.similarity >= s.similarity]
    return kept, usage


def _verdicts(batch: Sequence[Pair], llm: Llm) -> list[Verdict]:
    numbered = dict(enumerate(batch, start=1))
    reply, _ = llm.ask(INSTRUCTIONS, {"pairs": list(_shown(numbered))}, _Answers)
    answers = once_each(numbered, reply.pairs)
    return [_checked(numbered[answer.id], answer, llm.revision) for answer in answers]


def _shown(numbered: dict[int, Pair]) -> Iterator[JsonValue]:
    for number, (older, newer, *_) in numbered.items():
        parts: JsonValue = [[n, part] for n, part in enumerate(statements(older.text), start=1)]
        yield {"id": number, "older": parts, "newer": newer.text}


def _checked(pair: Pair, answer: _Answer, by: str) -> Verdict:
    older, newer = pair[:2]
    match answer.relation:
        case "contradictory":
            parts = range(1, len(statements(older.text)) + 1)
            if not answer.ended or not set(answer.ended) <= set(parts):
                raise ModelFailed("the LLM ended no part of a memory, or one that it was not given")
            ended: dict[int, int | None] = dict.fromkeys(n - 1 for n in answer.ended)
            return Verdict(pair, "contradictory", "llm", by, {}, ended)
        case "subsumes" if not _keeps(newer, older):
            return Verdict(pair, "compatible", "details_lost", by, {})
        case "subsumed" if not _keeps(older, newer):
            return Verdict(pair, "compatible", "details_lost", by, {})
    return Verdict(pair, answer.relation, "llm", by, {})


def _keeps(whole: MemoryRow, part: MemoryRow) -> bool:
    """A merge takes a text out of the working set, so the LLM's word alone is not enough."""
    kept, lost = details(whole.text), details(part.text)
    return (
        lost.names <= kept.words
        and lost.numbers <= kept.numbers
        and lost.dates <= kept.dates
        and lost.denied <= kept.doubted | kept.denied
        and len(lost.words & kept.words) >= KEPT_SHARE * len(lost.words)
    )
