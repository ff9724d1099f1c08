"""Short-term memory: segments collect in a buffer, and one summary turns it into memories."""

from itertools import groupby, islice

from memreel.events.envelope import Draft
from memreel.events.forming import MemoryFormed, SummaryWritten, TopicNamed
from memreel.models import Models
from memreel.processors import decay
from memreel.processors.salience import salience
from memreel.processors.step import Step, new_memory_id
from memreel.processors.topics import topic_of
from memreel.projections.vectors import pack
from memreel.projections.view import View
from memreel.settings import Settings
from memreel.text.dates import with_dates
from memreel.text.echo import without_echo


def plan(
    view: View, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    state = view.state
    seqs = islice(state.buffers["segmented"], 32)
    batch = [state.turns[seq] for seq in seqs if flush_to is None or seq <= flush_to]
    if not batch or (len(batch) < 32 and not force):
        return None
    turns = [t for t in batch if not t.forgotten and not t.memory_ids and without_echo(t.content)]
    ids = [new_memory_id(state.user_id, [turn.id], state.memories) for turn in turns]

    def run() -> list[Draft]:
        own = tuple(turn.seq for turn in batch)
        drafts = [Draft(SummaryWritten(turns=own, by="extractive"), batch[-1].at, own)]
        for segment, group in groupby(turns, lambda turn: turn.segment or 0):
            part = list(group)
            named = TopicNamed(segment=segment, topic=topic_of(part))
            drafts.append(Draft(named, part[-1].at, tuple(turn.seq for turn in part)))
        texts = [with_dates(without_echo(turn.content)[:4000], turn.local_at) for turn in turns]
        vectors = models.embedder.embed(texts)
        for turn, memory_id, text, vector in zip(turns, ids, texts, vectors, strict=True):
            layer, anchor = decay.formed(salience(text), turn.at, settings.decay)
            formed = MemoryFormed(
                memory_id=memory_id,
                text=text,
                turns=(turn.seq,),
                salience=salience(text),
                layer=layer,
                anchor=anchor,
                vector=pack(vector),
                by="extractive",
            )
            drafts.append(Draft(formed, turn.at, (turn.seq,)))
        return drafts

    return Step("summarize", run)
