"""From verdicts to events: what is split, what ends, what merges, and what only goes on record."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from memreel.events.anchor import Anchor
from memreel.events.envelope import Draft
from memreel.events.sleep import ConflictDecided, MemoriesMerged, MemorySplit, MergeKind
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.processors import decay
from memreel.processors.conflicts.pairs import may_merge, when_said
from memreel.processors.conflicts.verdicts import RULES, Verdict
from memreel.processors.step import new_memory_id
from memreel.projections.rows import MemoryRow
from memreel.reading.statements import statements
from memreel.settings import Settings


@dataclass
class Decisions:
    """The events of one run of one step."""

    user_id: str
    taken_ids: Container[str]
    """Live, but only ever asked for a key; and no memory is made while this step runs."""
    settings: Settings
    models: Models
    now: datetime
    _fresh_ids: set[str] = field(default_factory=set)
    _holders: dict[tuple[str, int | None], str] = field(default_factory=dict)
    """The part that a statement of a memory went to."""
    _changed: set[str] = field(default_factory=set)

    def on_repeats(self, groups: Sequence[Sequence[MemoryRow]]) -> list[Draft]:
        return [self._merged(group, group[-1], "duplicate", {}, RULES) for group in groups]

    def on_verdicts(self, verdicts: Sequence[Verdict]) -> list[Draft]:
        """Splits come first, so that a successor is the very part that holds the newer claim."""
        # Two members who agree have each said it, and a merge would credit only one.
        verdicts = [
            v for v in verdicts if v.relation == "contradictory" or not v.pair.is_between_members
        ]
        by_older: dict[str, list[Verdict]] = {}
        for verdict in sorted(verdicts, key=lambda verdict: when_said(verdict.pair.newer)):
            if verdict.ended:
                by_older.setdefault(verdict.pair.older.id, []).append(verdict)
        endings = [ending for found in by_older.values() for ending in self._endings(found)]
        return [
            *(split for _, _, split in endings if split),
            *(self._contradiction(verdict, older_id) for verdict, older_id, _ in endings),
            *self._links(verdicts),
            *self._subsumptions(verdicts),
            *self._compatibilities(verdicts),
        ]

    def _endings(self, verdicts: list[Verdict]) -> Iterator[tuple[Verdict, str, Draft | None]]:
        """Each statement of one memory is ended by the earliest that contradicts it."""
        older = verdicts[0].pair.older
        parts = statements(older.text)
        left = set(range(len(parts)))
        for verdict in verdicts:
            ended = left & verdict.ended.keys()
            is_earlier = not older.valid_until or verdict.pair.newer.at < older.valid_until
            if not ended or not is_earlier or verdict.pair.newer.id == older.superseded_by:
                continue
            self._changed.add(older.id)
            left -= ended
            if older.pinned or not left:
                yield verdict, older.id, None
            elif not older.valid_until:
                texts = (" ".join(parts[n] for n in sorted(chosen)) for chosen in (left, ended))
                split = self._split(older, *texts)
                self._holders |= {(older.id, n): split.part_id for n in ended}
                yield verdict, split.part_id, Draft(split, self.now, (older.text_seq,))

    def _split(self, memory: MemoryRow, rest: str, part: str) -> MemorySplit:
        vectors = self.models.embedder.embed([rest, part])
        return MemorySplit(
            memory_id=memory.id,
            text=rest,
            vector=pack(vectors[0]),
            part_id=self._new_id([memory.id, "part"]),
            part_text=part,
            part_vector=pack(vectors[1]),
        )

    def _contradiction(self, verdict: Verdict, older_id: str) -> Draft:
        older, newer = verdict.pair[:2]
        newer_id = self._holders.get((newer.id, verdict.ended[min(verdict.ended)]), newer.id)
        # One that only gets an earlier end date has been weakened already.
        is_spared = older.pinned or older.valid_until
        anchor = (
            None if is_spared else decay.suppressed(older, newer.at, self.now, self.settings.decay)
        )
        return self._decided(verdict, older_id, newer_id, anchor, superseded=not older.pinned)

    def _links(self, verdicts: Sequence[Verdict]) -> Iterator[Draft]:
        for verdict in verdicts:
            older, newer = verdict.pair[:2]
            is_open = not older.valid_until and newer.id not in older.linked_to
            if verdict.relation == "contradictory" and not verdict.ended and is_open:
                self._changed |= {older.id, newer.id}
                yield self._decided(verdict, older.id, newer.id, None)

    def _subsumptions(self, verdicts: Sequence[Verdict]) -> Iterator[Draft]:
        """A memory merges once in a step. What it becomes is reviewed in its turn."""
        for verdict in verdicts:
            older, newer, similarity = verdict.pair[:3]
            is_free = all(may_merge(m) and m.id not in self._changed for m in (older, newer))
            if verdict.relation in ("subsumes", "subsumed") and is_free:
                self._changed |= {older.id, newer.id}
                whole = newer if verdict.relation == "subsumes" else older
                evidence = _rounded({"similarity": similarity} | verdict.evidence)
                yield self._decided(verdict, older.id, newer.id, None)
                yield self._merged([older, newer], whole, "subsumption", evidence, verdict.by)

    def _compatibilities(self, verdicts: Sequence[Verdict]) -> Iterator[Draft]:
        """Only the closest newer memory bears on an older one's importance."""
        crowded: set[str] = set()
        for verdict in sorted(verdicts, key=lambda verdict: -verdict.pair.similarity):
            older, newer, similarity = verdict.pair[:3]
            is_free = all(
                m.status == "active" and m.id not in self._changed for m in (older, newer)
            )
            if verdict.relation == "compatible" and is_free and older.id not in crowded:
                crowded.add(older.id)
                anchor = decay.crowded(older, similarity, self.now, self.settings.decay)
                has_moved = anchor.weight < older.anchor.weight
                yield self._decided(verdict, older.id, newer.id, anchor if has_moved else None)

    def _decided(
        self,
        verdict: Verdict,
        older_id: str,
        newer_id: str,
        anchor: Anchor | None,
        *,
        superseded: bool = False,
    ) -> Draft:
        older, newer, similarity = verdict.pair[:3]
        decided = ConflictDecided(
            older=older_id,
            newer=newer_id,
            relation=verdict.relation,
            superseded=superseded,
            linked=verdict.relation == "contradictory" and not superseded,
            anchor=anchor,
            rule=verdict.rule,
            evidence=_rounded({"similarity": similarity} | verdict.evidence),
            by=verdict.by,
        )
        return Draft(decided, self.now, (older.text_seq, newer.text_seq))

    def _merged(
        self,
        sources: Sequence[MemoryRow],
        whole: MemoryRow,
        kind: MergeKind,
        evidence: dict[str, float],
        by: str,
    ) -> Draft:
        source_ids = tuple(source.id for source in sources)
        merged = MemoriesMerged(
            memory_id=self._new_id(source_ids),
            sources=source_ids,
            kind=kind,
            text=whole.text,
            salience=max(source.salience for source in sources),
            layer="long" if any(source.layer == "long" for source in sources) else "short",
            anchor=decay.fused(sources, self.now, self.settings.decay),
            vector=whole.vector,
            evidence=evidence,
            by=by,
        )
        return Draft(merged, self.now, tuple(source.text_seq for source in sources))

    def _new_id(self, origins: Sequence[str]) -> str:
        memory_id = new_memory_id(self.user_id, origins, self._fresh_ids, self.taken_ids)
        self._fresh_ids.add(memory_id)
        return memory_id


def _rounded(evidence: dict[str, float]) -> dict[str, float]:
    return {name: round(score, 3) for name, score in evidence.items()}
