"""Given these events: a stream in RAM, for testing a processor without a store."""

from datetime import UTC, datetime, timedelta

from memreel.events import codec
from memreel.events.anchor import Anchor
from memreel.events.envelope import Draft
from memreel.events.forming import MemoryFormed, SummaryWritten
from memreel.events.intake import TurnRecorded
from memreel.events.vectors import pack
from memreel.processors.step import new_memory_id
from memreel.projections.fold import apply
from memreel.projections.state import State
from memreel.projections.view import View
from tests.fakes import FakeEmbedder

START = datetime(2025, 3, 3, 12, tzinfo=UTC)


def day(days):
    return START + timedelta(days=days)


class Given:
    def __init__(self, user_id="ana", embedder=None):
        self.state = State(user_id)
        self.view = View(self.state)
        self.embedder = embedder or FakeEmbedder()
        self.events = []

    def commit(self, drafts):
        """Through the wire format, so a test sees what a reader of the log would."""
        for draft in drafts:
            record = codec.seal(
                draft,
                user_id=self.state.user_id,
                seq=self.state.seq + 1,
                previous=codec.GENESIS,
                recorded_at=START,
            )
            self.events.append(codec.decode(record))
            apply(self.state, self.events[-1])

    def run(self, step):
        drafts = step.run()
        self.commit(drafts)
        return drafts

    def turn(self, content, at=START, role="user", **fields):
        fields.setdefault("id", f"t{len(self.state.turns) + 1}")
        self.commit([Draft(TurnRecorded(role=role, content=content, **fields), at)])
        return self.state.turns[self.state.seq]

    def memory(self, text, at=START, salience=0.5, layer="short", anchor=None, **turn_fields):
        """A turn, and a memory that repeats it."""
        turn = self.turn(text, at, **turn_fields)
        formed = MemoryFormed(
            memory_id=new_memory_id(self.state.user_id, [turn.id], self.state.memories),
            text=text,
            turns=(turn.seq,),
            salience=salience,
            layer=layer,
            anchor=anchor or Anchor(strength=1, at=at, rate=0.05, shape=1, importance=0.5, due=at),
            vector=pack(self.embedder.embed([text])[0]),
            by="given",
        )
        summary = SummaryWritten(turns=(turn.seq,), by="given")
        self.commit([Draft(summary, at, (turn.seq,)), Draft(formed, at, (turn.seq,))])
        return self.state.memories[formed.memory_id]
