"""FadeMem's fusion: memories that are close in meaning and time become one, if nothing is lost.

`clusters` finds them, `wording` or an LLM (`rewriting`) drafts the text, and `preservation` may
refuse it. Each new memory gets one try, so a sleep's cost follows what is new.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial
from itertools import islice

from memreel.events.base import Usage
from memreel.events.envelope import Draft
from memreel.events.sleep import MemoriesMerged, MemoriesReviewed, MergeRejected
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.processors import decay
from memreel.processors.fusion import rewriting, wording
from memreel.processors.fusion.clusters import Cluster, clusters
from memreel.processors.fusion.preservation import Proposal
from memreel.processors.step import Step, new_memory_id
from memreel.projections.view import View
from memreel.settings import Settings

SEEDS_PER_STEP = 128

Propose = Callable[[Sequence[Cluster]], tuple[list[Proposal], Usage]]


def plan(view: View, settings: Settings, models: Models, now: datetime) -> Step | None:
    state = view.state
    seeds = [state.memories[key] for key in islice(state.reviews["fusion"], SEEDS_PER_STEP)]
    if not seeds:
        return None
    # An LLM words several clusters in one call, and may draw on all of them.
    seeds = [seed for seed in seeds if seed.scope == seeds[0].scope]
    found = clusters(seeds, view, settings.fusion) if settings.fusion.enabled else []
    ids = [new_memory_id(state.user_id, (m.id for m in c.memories), state.memories) for c in found]
    # Marking whole clusters keeps a refused one from being tried again around its other members.
    reviewed = {m.id: m for m in (*seeds, *(m for c in found for m in c.memories)) if m.awaits}

    def run(propose: Propose) -> list[Draft]:
        proposals, usage = propose(found) if found else ([], Usage())
        done = MemoriesReviewed(stage="fusion", memory_ids=tuple(reviewed), usage=usage)
        decisions = zip(ids, proposals, strict=True)
        return [*(_decided(*pair, settings, models, now) for pair in decisions), Draft(done, now)]

    read = (*seeds, *(memory for cluster in found for memory in cluster.memories))
    extractive = partial(run, partial(wording.propose, settings=settings))
    if models.llm is None:
        return Step("fusion", extractive, memories=read)
    rewritten = partial(run, partial(rewriting.propose, llm=models.llm, settings=settings))
    return Step("fusion", rewritten, fallback=extractive, memories=read)


def _decided(
    memory_id: str, proposal: Proposal, settings: Settings, models: Models, now: datetime
) -> Draft:
    sources = proposal.cluster.memories
    source_ids = tuple(source.id for source in sources)
    evidence = {"similarity": round(proposal.cluster.similarity, 3)} | proposal.evidence
    if proposal.refusal:
        rejected = MergeRejected(
            sources=source_ids, rule=proposal.refusal, evidence=evidence, by=proposal.by
        )
        return Draft(rejected, now, proposal.causes)
    merged = MemoriesMerged(
        memory_id=memory_id,
        sources=source_ids,
        kind="fusion",
        text=proposal.text,
        salience=max(source.salience for source in sources),
        layer="long" if any(source.layer == "long" for source in sources) else "short",
        anchor=decay.fused(sources, now, settings.decay),
        vector=pack(models.embedder.embed([proposal.text])[0]),
        evidence=evidence,
        by=proposal.by,
    )
    return Draft(merged, now, proposal.causes)
