"""Fusing with an LLM: one call words a batch of clusters, and a second verifies the wordings."""

from collections.abc import Sequence
from functools import partial

from pydantic import BaseModel, JsonValue

from memreel.events.base import Usage
from memreel.models.batches import in_batches, once_each
from memreel.models.protocols import Llm
from memreel.processors.fusion.clusters import Cluster
from memreel.processors.fusion.preservation import Proposal, checked, day_of
from memreel.settings import Settings

FUSE = """\
Each group holds one speaker's related memories, oldest first, as [day said, text]. Give each \
group exactly one entry: its id, and all its memories merged into one brief text in their language.
- Say repeated things once. Keep every other fact, name, number, negation and reason, in order.
- Use the memories' own words and grammatical person. Add nothing.
- Copy every date exactly. If the days said differ, write each beside what was said on it."""

VERIFY = """\
Each group holds memories, oldest first, as [day said, text], and a text merged from them. For \
each group's id, say whether the merged text is faithful: it keeps every fact, their order and \
their causes, and adds nothing."""


class _Wording(BaseModel):
    id: int
    text: str


class _Wordings(BaseModel):
    groups: list[_Wording]


class _Verdict(BaseModel):
    id: int
    faithful: bool


class _Verdicts(BaseModel):
    groups: list[_Verdict]


def propose(
    clusters: Sequence[Cluster], *, llm: Llm, settings: Settings
) -> tuple[list[Proposal], Usage]:
    return in_batches(
        partial(_proposals, settings=settings),
        clusters,
        llm,
        size=settings.fusion.clusters_per_call,
        parallel=settings.fusion.parallel_calls,
    )


def _proposals(batch: Sequence[Cluster], llm: Llm, settings: Settings) -> list[Proposal]:
    numbered = dict(enumerate(batch, start=1))
    groups = [_group(n, cluster) for n, cluster in numbered.items()]
    wordings = once_each(numbered, llm.ask(FUSE, {"groups": groups}, _Wordings)[0].groups)
    texts = {wording.id: " ".join(wording.text.split()) for wording in wordings}
    seen = [memory for cluster in batch for memory in cluster.memories]
    proposals = {
        n: checked(cluster, texts[n], by=llm.revision, seen=seen, settings=settings)
        for n, cluster in numbered.items()
    }
    if passed := [n for n, proposal in proposals.items() if not proposal.refusal]:
        groups = [_group(n, numbered[n], merged=texts[n]) for n in passed]
        verdicts = llm.ask(VERIFY, {"groups": groups}, _Verdicts)[0].groups
        for verdict in once_each(passed, verdicts):
            proposals[verdict.id] = _verified(proposals[verdict.id], verdict.faithful)
    return list(proposals.values())


def _group(number: int, cluster: Cluster, **more: str) -> JsonValue:
    return {"id": number, "memories": [[day_of(m), m.text] for m in cluster.memories], **more}


def _verified(proposal: Proposal, faithful: bool) -> Proposal:
    return proposal._replace(
        evidence=proposal.evidence | {"verified": float(faithful)},
        refusal=None if faithful else "unfaithful",
    )
