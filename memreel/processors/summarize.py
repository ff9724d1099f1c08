"""Short-term memory: segments collect in a buffer, and one summary turns it into memories."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, islice
from typing import NamedTuple

from memreel.events.base import Usage, Vector
from memreel.events.envelope import Draft
from memreel.events.forming import MemoryFormed, SummaryWritten, TopicNamed
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.models.protocols import Llm
from memreel.processors import decay, framing, llm_summary, reading
from memreel.processors.extractive import Extract, extract, weigh
from memreel.processors.facts import Fact
from memreel.processors.step import Step, new_memory_id
from memreel.processors.topics import topic_of
from memreel.projections.rows import TurnRow
from memreel.projections.state import State
from memreel.projections.view import View
from memreel.settings import Settings
from memreel.text.echo import without_echo
from memreel.text.english.salience import salience
from memreel.text.sentences import sentences
from memreel.text.tokens import count_tokens

LOOKBACK_TURNS = 16
"""How many turns of other sessions may lie between a question and its answer."""
MUST_COVER_SALIENCE = 0.4
"""An LLM may leave out a sentence below this, if it reports something else from the turn."""


class _Entry(NamedTuple):
    extract: Extract
    causes: tuple[int, ...]
    by: str


@dataclass(frozen=True)
class _Buffer:
    """The rows that one summary reads."""

    user_id: str
    turns: list[TurnRow]
    unformed: list[TurnRow]
    previous: dict[int, TurnRow | None]
    around: dict[int, framing.Around]
    segments: dict[int, list[TurnRow]]
    taken_ids: Container[str]
    """Live, but only ever asked for a key; and no memory is made while this step runs."""


def plan(
    view: View, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    turns, is_full = _waiting(view.state, settings.summary.buffer_tokens, flush_to)
    if not turns or not (is_full or force):
        return None
    # An LLM may draw on all that it is shown, so a summary reads one scope.
    buffer = _capture(view.state, [turn for turn in turns if turn.scope == turns[0].scope])

    def verbatim() -> list[Draft]:
        return _drafts(buffer, _verbatim(buffer), Usage(), "off", settings, models)

    def extractive() -> list[Draft]:
        entries = [
            entry for turn in buffer.unformed for entry in _extracted(turn, buffer, settings)
        ]
        return _drafts(buffer, entries, Usage(), "extractive", settings, models)

    if not settings.summary.enabled:
        return Step("summarize", verbatim)
    if not (llm := models.llm):
        return Step("summarize", extractive)

    def abstractive() -> list[Draft]:
        return _drafts(buffer, *_asked(llm, buffer, settings), llm.revision, settings, models)

    return Step("summarize", abstractive, fallback=extractive)


def _waiting(state: State, limit_tokens: int, flush_to: int | None) -> tuple[list[TurnRow], bool]:
    """Whole segments, up to the one that fills the buffer, and whether it is full."""
    seqs = (seq for seq in state.buffers["segmented"] if flush_to is None or seq <= flush_to)
    turns: list[TurnRow] = []
    tokens = 0
    for _, segment in groupby((state.turns[seq] for seq in seqs), lambda turn: turn.segment):
        for turn in segment:
            turns.append(turn)
            tokens += max(1, count_tokens(turn.compressed))
        if tokens >= limit_tokens:
            return turns, True
    return turns, False


def _capture(state: State, turns: list[TurnRow]) -> _Buffer:
    unformed = [t for t in turns if not (t.forgotten or t.expired or _is_formed(state, t))]
    segments = dict.fromkeys(state.segments[turn.segment] for turn in unformed if turn.segment)
    return _Buffer(
        user_id=state.user_id,
        turns=turns,
        unformed=unformed,
        previous={turn.seq: _replied_to(state, turn) for turn in unformed},
        around={turn.seq: framing.around(state, turn) for turn in unformed},
        segments={
            segment.seq: [state.turns[n] for n in segment.turns if not state.turns[n].forgotten]
            for segment in segments
        },
        taken_ids=state.memories,
    )


def _is_formed(state: State, turn: TurnRow) -> bool:
    """An erasure sends turns back here. A question that an answer quotes is not formed by that."""
    return any(state.memories[key].speaker == turn.speaker for key in turn.memory_ids)


def _replied_to(state: State, turn: TurnRow) -> TurnRow | None:
    """The turn before it in its session, if someone else said it."""
    earlier = (state.turns[seq] for seq in range(turn.seq - 1, 0, -1) if seq in state.turns)
    for other in islice(earlier, LOOKBACK_TURNS):
        if other.place == turn.place:
            is_heard = other.role in ("user", "assistant") and other.at <= turn.at
            is_reply = is_heard and other.speaker != turn.speaker
            return other if is_reply and not (other.forgotten or other.expired) else None
    return None


def _verbatim(buffer: _Buffer) -> list[_Entry]:
    facts = (Fact(without_echo(turn.content), (turn,)) for turn in buffer.unformed)
    return [_Entry(weigh(f), (f.turns[0].seq,), "off") for f in facts if f.text.strip()]


def _extracted(turn: TurnRow, buffer: _Buffer, settings: Settings) -> list[_Entry]:
    """A turn's memories share their causes, so that an erasure leaves it all of them or none."""
    frame = framing.frame_around(turn, buffer.around[turn.seq])
    extracts = extract(turn, buffer.previous[turn.seq], frame, settings.summary)
    causes = tuple(sorted({cited.seq for one in extracts for cited in one.fact.turns}))
    return [_Entry(one, causes, "extractive") for one in extracts]


def _asked(llm: Llm, buffer: _Buffer, settings: Settings) -> tuple[list[_Entry], Usage]:
    """The LLM's facts, and the speakers' own sentences wherever it passed something over."""
    facts, usage = llm_summary.summarise(buffer.unformed, llm, settings)
    seen = {turn.seq for turn in buffer.unformed}
    entries: list[_Entry] = []
    for turn in buffer.unformed:
        reports = [f for f in facts if turn in f.turns and f.turns[0].speaker == turn.speaker]
        extracted = _extracted(turn, buffer, settings)
        # An LLM's fact would lose the frame, and put another's words in the speaker's mouth.
        if not reports or any(entry.extract.is_framed for entry in extracted):
            entries += extracted
            continue
        causes = tuple(sorted(seen.union(*(entry.causes for entry in extracted))))
        own = [_Entry(weigh(f), causes, llm.revision) for f in reports if f.turns[0] == turn]
        # In the third person a fact has lost the "I" that marked it as the speaker's own.
        floor = max((entry.extract.salience for entry in extracted), default=0.0)
        entries += [e._replace(extract=_at_least(e.extract, floor)) for e in own]
        entries += [_Entry(rest, causes, "extractive") for rest in _untold(extracted, reports)]
    return entries, usage


def _at_least(one: Extract, floor: float) -> Extract:
    return one._replace(salience=max(one.salience, floor))


def _untold(extracted: Sequence[_Entry], reports: Sequence[Fact]) -> Iterator[Extract]:
    for fact, score, *_ in (entry.extract for entry in extracted):
        lost = " ".join(
            sentence
            for sentence in sentences(fact.text)
            if salience(sentence) >= MUST_COVER_SALIENCE
            and not llm_summary.retold(sentence, fact.turns[0], reports)
        )
        if lost:
            yield Extract(fact._replace(text=lost), score, gist=lost)


def _drafts(
    buffer: _Buffer,
    entries: Sequence[_Entry],
    usage: Usage,
    by: str,
    settings: Settings,
    models: Models,
) -> list[Draft]:
    seqs = tuple(turn.seq for turn in buffer.turns)
    drafts = [Draft(SummaryWritten(turns=seqs, usage=usage, by=by), buffer.turns[-1].at, seqs)]
    for segment, turns in buffer.segments.items():
        named = TopicNamed(segment=segment, topic=topic_of(turns))
        drafts.append(Draft(named, turns[-1].at, tuple(turn.seq for turn in turns)))
    facts = [entry.extract.fact for entry in entries]
    vectors = _vectors([entry.extract.gist for entry in entries], buffer, models)
    for entry, memory_id in zip(entries, _ids(facts, buffer), strict=True):
        fact, score, gist, is_framed = entry.extract
        role = fact.turns[0].role
        read = reading.read(fact.text, vectors[gist], role, models, is_framed=is_framed)
        read = reading.as_labelled(read, fact.labels) if role == "user" else read
        score = reading.weighed(score, fact.text, read) if role == "user" else score
        layer, anchor = decay.formed(score, fact.turns[0].at, settings.decay)
        formed = MemoryFormed(
            memory_id=memory_id,
            text=fact.text,
            turns=tuple(turn.seq for turn in fact.turns),
            salience=score,
            layer=layer,
            anchor=anchor,
            vector=vectors[gist],
            by=entry.by,
            reading=read,
        )
        drafts.append(Draft(formed, fact.turns[0].at, entry.causes))
    return drafts


def _vectors(texts: Sequence[str], buffer: _Buffer, models: Models) -> dict[str, Vector]:
    """By text. Embedding is most of an import's cost, so no text is embedded twice."""
    vectors = {turn.content: turn.vector for turn in buffer.unformed if turn.vector}
    if new := [text for text in dict.fromkeys(texts) if text not in vectors]:
        vectors.update(zip(new, map(pack, models.embedder.embed(new)), strict=True))
    return vectors


def _ids(facts: Sequence[Fact], buffer: _Buffer) -> Iterator[str]:
    fresh: set[str] = set()
    ordinals: Counter[str] = Counter()
    for fact in facts:
        turn_id = fact.turns[0].id
        ordinals[turn_id] += 1
        origins = [turn_id, str(ordinals[turn_id])]
        fresh.add(memory_id := new_memory_id(buffer.user_id, origins, fresh, buffer.taken_ids))
        yield memory_id
