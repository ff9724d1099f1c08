"""Judging pairs with no LLM: a sure update ends the older memory, and a likely one links them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from memreel.events.sleep import Relation
from memreel.models import Models
from memreel.processors.conflicts.endings import Ending
from memreel.processors.conflicts.pairs import Pair, is_own, may_merge
from memreel.projections.rows import MemoryRow
from memreel.reading.statements import words_alone
from memreel.settings.conflicts import Conflicts
from memreel.text.english.details import details

RULES = "rules"


class Verdict(NamedTuple):
    pair: Pair
    relation: Relation
    rule: str
    by: str
    evidence: dict[str, float]
    ended: dict[int, int | None] = {}
    """Each statement of the older that ends, and the newer's that ends it.

    A contradiction that ends none is only likely.
    """


def judge(
    pairs: Sequence[Pair], endings: Sequence[Ending], models: Models, s: Conflicts
) -> list[Verdict]:
    likely: dict[tuple[str, str], list[Ending]] = defaultdict(list)
    for ending in sorted(endings, key=lambda ending: -ending.confidence):
        if ending.confidence >= min(s.likely, s.sure):
            likely[ending.pair.older.id, ending.pair.newer.id].append(ending)
    verdicts = (
        _subsumption(pair, models, s)
        or _update(likely[pair.older.id, pair.newer.id], s)
        or _likeness(pair, s)
        for pair in pairs
    )
    return [verdict for verdict in verdicts if verdict]


def is_timeless(memory: MemoryRow) -> bool:
    """A merged memory is dated by its last source, which would move an older one's events."""
    reading = memory.reading
    if not reading or reading.category in ("event", "chatter") or reading.change > 0.5:
        return False
    return words_alone(memory.text)["holds"]["yes"] > 0.5


def _update(likely: list[Ending], s: Conflicts) -> Verdict | None:
    """Its evidence is that of the surest of the statements."""
    if not likely:
        return None
    sure = [ending for ending in likely if ending.may_end and ending.confidence >= s.sure]
    best = (sure or likely)[0]
    reading = best.pair.older.reading
    rule = reading.about if reading and reading.about else "update"
    evidence = {"confidence": best.confidence} | best.evidence
    ended: dict[int, int | None] = {ending.part: ending.by_part for ending in reversed(sure)}
    return Verdict(best.pair, "contradictory", rule, best.by, evidence, ended)


def _subsumption(pair: Pair, models: Models, s: Conflicts) -> Verdict | None:
    older, newer = pair[:2]
    if not all(may_merge(m) and is_own(m) and is_timeless(m) for m in (older, newer)):
        return None
    ways: list[tuple[Relation, MemoryRow, MemoryRow]] = [
        ("subsumes", newer, older),
        ("subsumed", older, newer),
    ]
    for relation, whole, part in ways:
        if pair.similarity >= s.similarity / 2 and _covers(whole, part):
            [inference] = models.nli.infer([(whole.text, part.text)])
            if inference.entailment >= s.entailment:
                evidence = {"entailment": inference.entailment}
                return Verdict(pair, relation, "covered", models.nli.revision, evidence)
    return None


def _covers(whole: MemoryRow, part: MemoryRow) -> bool:
    """Every word of `part` stands in `whole`, of the same person."""
    if not all(memory.reading and memory.reading.legible for memory in (whole, part)):
        return False
    more, less = details(whole.text), details(part.text)
    # "I don't eat red meat" has more words than "I don't eat meat", and says less.
    has_words = less.words == more.words if less.denied else less.words <= more.words
    return (
        bool(less.words)
        and has_words
        and (less.denied, less.numbers | more.numbers) == (more.denied, more.numbers)
        and less.dates <= more.dates
        and len({words_alone(memory.text).best("subject") for memory in (whole, part)}) == 1
    )


def _likeness(pair: Pair, s: Conflicts) -> Verdict | None:
    """To an embedder that cannot read them, all texts of a language are alike."""
    is_legible = all(memory.reading and memory.reading.legible for memory in pair[:2])
    is_alike = is_legible and pair.similarity >= s.similarity
    return Verdict(pair, "compatible", "similar", RULES, {}) if is_alike else None
