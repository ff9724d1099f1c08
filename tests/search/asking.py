"""Searching a `Given` stream, and the decisions of sleep that a search has to respect."""

from contextlib import nullcontext

from memreel.events.envelope import Draft
from memreel.events.query import Filters, Query
from memreel.events.sleep import ConflictDecided, MemoriesMerged, MemoryFaded
from memreel.events.use import MemoryForgotten
from memreel.events.vectors import pack
from memreel.search import Source, answer
from memreel.settings import Settings
from tests.fakes import fake_models
from tests.given import START, Given, day

SETTINGS = Settings()


class Asking(Given):
    def __init__(self, models=None):
        self.models = models or fake_models()
        super().__init__(embedder=self.models.embedder)

    def ask(self, text, limit=10, max_tokens=None, deep=False, unrecorded=(), now=None, **filters):
        query = Query(
            text=text, limit=limit, max_tokens=max_tokens, deep=deep, filters=Filters(**filters)
        )
        source = Source(lambda: nullcontext(self.view), unrecorded)
        return answer(query, [source], now or day(400), SETTINGS, self.models)

    def found(self, text, **options):
        return [hit.text for hit in self.ask(text, **options).hits]

    def supersede(self, older, newer):
        decided = ConflictDecided(
            older=older.id,
            newer=newer.id,
            relation="contradictory",
            superseded=True,
            rule="given",
            by="given",
        )
        self.commit([Draft(decided, newer.at)])

    def fade(self, memory):
        self.commit([Draft(MemoryFaded(memory_id=memory.id, reason="weak", strength=0), START)])

    def forget(self, memory):
        forgotten = MemoryForgotten(command="c", memory_id=memory.id, turns=memory.turns)
        self.commit([Draft(forgotten, START)])

    def merge(self, text, *sources):
        merged = MemoriesMerged(
            memory_id=f"merged-{self.state.seq}",
            sources=tuple(source.id for source in sources),
            kind="fusion",
            text=text,
            salience=0.5,
            layer="short",
            anchor=sources[0].anchor,
            vector=pack(self.embedder.embed([text])[0]),
            by="given",
        )
        self.commit([Draft(merged, START)])
        return self.state.memories[merged.memory_id]
