"""Judging pairs with no LLM: rules find what may conflict, and an NLI model may say no."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memreel.events.sleep import Relation
from memreel.models import Models
from memreel.processors.conflicts.pairs import Pair, may_merge
from memreel.projections.rows import MemoryRow
from memreel.settings.conflicts import Conflicts
from memreel.text.english.claims import Claim, claims
from memreel.text.english.details import details
from memreel.text.english.rules import Suspicion, suspicion

RULES = "rules"


class Verdict(NamedTuple):
    pair: Pair
    relation: Relation
    rule: str
    by: str
    evidence: dict[str, float]
    ended: dict[int, int | None] = {}
    """Of a contradiction: each clause of the older that ends, and the newer's that ends it."""


def judge(pairs: Sequence[Pair], models: Models, s: Conflicts) -> list[Verdict]:
    verdicts = (
        _contradiction(pair, models, s) or _subsumption(pair, models, s) or _likeness(pair, s)
        for pair in pairs
    )
    return [verdict for verdict in verdicts if verdict]


def suspicions(pair: Pair) -> Iterator[tuple[int, int, Claim, Claim, Suspicion]]:
    """By the clauses' numbers. What an assistant or a tool says ends nothing."""
    if pair.older.role != "user":
        return
    for n, old in enumerate(_claims(pair.older)):
        for m, new in enumerate(_claims(pair.newer)):
            if old and new and (suspected := suspicion(old, new)):
                yield n, m, old, new, suspected


def _claims(memory: MemoryRow) -> tuple[Claim | None, ...]:
    return claims(memory.text, memory.speaker)


def _contradiction(pair: Pair, models: Models, s: Conflicts) -> Verdict | None:
    """Its rule and evidence are those of the first clause that ends."""
    verdict, ended = None, dict[int, int | None]()
    for n, m, old, new, suspected in suspicions(pair):
        if n in ended:
            continue
        if suspected.is_certain:
            by, evidence = RULES, dict[str, float]()
        elif evidence := _confirmation(old, new, suspected, models, s):
            by = models.nli.revision
        else:
            continue
        ended[n] = m
        verdict = verdict or Verdict(pair, "contradictory", suspected.rule, by, evidence)
    return verdict._replace(ended=ended) if verdict else None


def _confirmation(
    old: Claim, new: Claim, suspected: Suspicion, models: Models, s: Conflicts
) -> dict[str, float]:
    """The evidence, or none if the models do not bear the suspicion out."""
    evidence = {}
    if suspected.min_similarity:
        first, second = models.embedder.embed([old.text, new.text])
        evidence["clause_similarity"] = float(first @ second)
        if evidence["clause_similarity"] < suspected.min_similarity:
            return {}
    # The model often sees a contradiction in one direction only.
    for premise, hypothesis in ((new, old), (old, new)):
        [inference] = models.nli.infer([(premise.text, hypothesis.text)])
        if inference.contradiction >= s.contradiction:
            return evidence | {"contradiction": inference.contradiction}
    return {}


def _subsumption(pair: Pair, models: Models, s: Conflicts) -> Verdict | None:
    older, newer, _ = pair
    if not (may_merge(older) and may_merge(newer)):
        return None
    ways: list[tuple[Relation, MemoryRow, MemoryRow]] = [
        ("subsumes", newer, older),
        ("subsumed", older, newer),
    ]
    for relation, whole, part in ways:
        if _covers(whole, part) and (whole is newer or is_timeless(whole)):
            [inference] = models.nli.infer([(whole.text, part.text)])
            if inference.entailment >= s.entailment:
                evidence = {"entailment": inference.entailment}
                return Verdict(pair, relation, "covered", models.nli.revision, evidence)
    return None


def is_timeless(memory: MemoryRow) -> bool:
    """A merged memory is dated by its last source, which would move an older one's events."""
    return all(claim and claim.is_standing and not claim.is_partial for claim in _claims(memory))


def _covers(whole: MemoryRow, part: MemoryRow) -> bool:
    """Each claim of `part` stands in `whole`, with every word. Two events may be two occasions."""
    return all(
        said and any(other and _repeats(other, said) for other in _claims(whole))
        for said in _claims(part)
    ) and is_timeless(part)


def _repeats(claim: Claim, said: Claim) -> bool:
    same = (said.subject, said.verb, said.is_negated, True, False)
    if (claim.subject, claim.verb, claim.is_negated, claim.is_standing, claim.is_partial) != same:
        return False
    more, less = details(claim.text), details(said.text)
    # "I don't eat red meat" has more words than "I don't eat meat", and says less.
    has_words = less.words == more.words if said.is_negated else less.words <= more.words
    return has_words and less.numbers <= more.numbers and less.dates <= more.dates


def _likeness(pair: Pair, s: Conflicts) -> Verdict | None:
    is_alike = pair.similarity >= s.similarity
    return Verdict(pair, "compatible", "similar", RULES, {}) if is_alike else None
