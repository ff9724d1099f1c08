"""The check that comes before a fusion: is all that the sources say still there, and no more?"""

from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import NamedTuple

from memreel.processors.fusion.clusters import Cluster
from memreel.projections.rows import MemoryRow
from memreel.settings import Settings
from memreel.text.english.details import Details, details, invention
from memreel.text.tokens import count_tokens

_LOSSES = ("dates_lost", "numbers_lost", "names_lost", "negations_changed", "disagreements")


class Proposal(NamedTuple):
    """A fused text, and what the check made of it."""

    cluster: Cluster
    text: str
    by: str
    causes: tuple[int, ...]
    evidence: dict[str, float]
    refusal: str | None
    """The rule that refused it."""


def checked(
    cluster: Cluster, text: str, *, by: str, seen: Iterable[MemoryRow], settings: Settings
) -> Proposal:
    """`seen` is all that the writer of `text` was shown."""
    evidence = _evidence(cluster.memories, text)
    refusal = _loss(evidence, settings) or _addition(cluster.memories, text, settings)
    return Proposal(cluster, text, by, tuple(sorted({m.text_seq for m in seen})), evidence, refusal)


def day_of(memory: MemoryRow) -> str:
    return memory.local_at.date().isoformat()


def _evidence(sources: Sequence[MemoryRow], text: str) -> dict[str, float]:
    each, fused = [details(source.text) for source in sources], details(text)
    whole = Details(*(frozenset[str]().union(*parts) for parts in zip(*each, strict=True)))
    # The fused memory is itself dated by its last source. The other days must be in its text.
    days = {day_of(source) for source in sources} - {day_of(sources[-1])}
    kept = min((len(s.words & fused.words) / len(s.words) for s in each if s.words), default=1)
    return {
        "dates_lost": len((whole.dates | days) - fused.dates),
        "numbers_lost": len(whole.numbers - fused.numbers),
        "names_lost": len(whole.names - fused.words),
        "negations_changed": len(whole.denied ^ fused.denied),
        # One source denies what another states. Kept apart, either can still be superseded.
        "disagreements": sum(
            len(a.denied & (b.words - b.denied)) for a, b in permutations(each, 2)
        ),
        "words_kept": round(kept, 3),
        "tokens_before": sum(count_tokens(source.text) for source in sources),
        "tokens_after": count_tokens(text),
    }


def _loss(evidence: dict[str, float], settings: Settings) -> str | None:
    if rule := next((loss for loss in _LOSSES if evidence[loss]), None):
        return rule
    if evidence["words_kept"] < settings.fusion.min_words_kept:
        return "words_lost"
    return "too_long" if evidence["tokens_after"] > settings.fusion.max_tokens else None


def _addition(sources: Sequence[MemoryRow], text: str, settings: Settings) -> str | None:
    said = "\n".join(source.text for source in sources)
    given = " ".join(f"said {source.speaker} {day_of(source)}" for source in sources)
    kind = invention(text, said, given=given, min_share=settings.llm.min_grounding)
    return f"invented_{kind}" if kind else None
