"""Fusing with an LLM: one call words a batch of clusters, and a second verifies the wordings."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor

from pydantic import BaseModel, JsonValue

from memreel.errors import ModelFailed
from memreel.events.base import Usage
from memreel.models.llm import failure
from memreel.models.protocols import Llm, Reply
from memreel.processors.fusion.clusters import Cluster
from memreel.processors.fusion.preservation import Proposal, checked, day_of
from memreel.settings import Settings

FUSE = """\
Each group holds one speaker's related memories, oldest first, as [day said, text]. Merge each \
group into one brief text in the memories' language, and give it the group's id.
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


class _Meter:
    """Adds up a step's calls, so that a failure can report all that was spent before it."""

    def __init__(self, llm: Llm) -> None:
        self.llm = llm
        self._spent: list[Usage] = []

    @property
    def usage(self) -> Usage:
        return sum(self._spent, Usage())

    def ask(self, instructions: str, groups: list[JsonValue], reply: type[Reply]) -> Reply:
        try:
            answer, usage = self.llm.ask(instructions, {"groups": groups}, reply)
        except ModelFailed as error:
            self._spent.append(
                Usage(prompt_tokens=error.prompt_tokens, completion_tokens=error.completion_tokens)
            )
            raise
        self._spent.append(usage)
        return answer


def propose(
    clusters: Sequence[Cluster], *, llm: Llm, settings: Settings
) -> tuple[list[Proposal], Usage]:
    meter, size = _Meter(llm), settings.fusion.clusters_per_call
    batches = [clusters[start : start + size] for start in range(0, len(clusters), size)]
    try:
        with ThreadPoolExecutor(settings.fusion.parallel_calls) as pool:
            results = list(pool.map(lambda batch: _proposals(batch, meter, settings), batches))
    except ModelFailed as error:
        raise failure(str(error), meter.usage) from None
    return [proposal for result in results for proposal in result], meter.usage


def _proposals(batch: Sequence[Cluster], meter: _Meter, settings: Settings) -> list[Proposal]:
    numbered = dict(enumerate(batch, start=1))
    wordings = meter.ask(FUSE, [_group(n, c) for n, c in numbered.items()], _Wordings).groups
    _require_each(numbered, (wording.id for wording in wordings))
    texts = {wording.id: " ".join(wording.text.split()) for wording in wordings}
    seen = [memory for cluster in batch for memory in cluster.memories]
    proposals = {
        n: checked(cluster, texts[n], by=meter.llm.revision, seen=seen, settings=settings)
        for n, cluster in numbered.items()
    }
    if passed := [n for n, proposal in proposals.items() if not proposal.refusal]:
        groups: list[JsonValue] = [_group(n, numbered[n], merged=texts[n]) for n in passed]
        verdicts = meter.ask(VERIFY, groups, _Verdicts).groups
        _require_each(passed, (verdict.id for verdict in verdicts))
        for verdict in verdicts:
            proposals[verdict.id] = _verified(proposals[verdict.id], verdict.faithful)
    return list(proposals.values())


def _group(number: int, cluster: Cluster, **more: str) -> JsonValue:
    return {"id": number, "memories": [[day_of(m), m.text] for m in cluster.memories], **more}


def _require_each(asked: Iterable[int], answered: Iterable[int]) -> None:
    if sorted(asked) != sorted(answered):
        raise ModelFailed("the LLM did not answer once for each group that it was given")


def _verified(proposal: Proposal, faithful: bool) -> Proposal:
    return proposal._replace(
        evidence=proposal.evidence | {"verified": float(faithful)},
        refusal=None if faithful else "unfaithful",
    )
