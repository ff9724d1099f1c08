"""What users send. The sentences are chosen so that they conflict, repeat and fuse."""

from datetime import UTC, datetime, timedelta
from itertools import count

from memreel.events import commands
from memreel.events.query import Query
from memreel.events.turn import Turn
from memreel.events.use import Shown
from memreel.events.vectors import pack
from tests.fakes import FakeEmbedder

START = datetime(1990, 3, 3, 12, tzinfo=UTC)
"""So long ago that no run reaches the future, where turns are refused."""
SAYINGS = (
    ("I live in {}.", ("Rome", "Oslo", "Lima")),
    ("I am allergic to {}.", ("peanuts", "shellfish")),
    ("I am training for the Berlin marathon {}.", ("with Tom", "on hills", "in rain", "at dawn")),
    ("I am training for the Berlin marathon with bib {}.", ("{secret}",)),
    ("I work at {}. My locker code is {{secret}}.", ("Acme", "Globex")),
)
CORRECTION = "I keep bees on the roof."


def secret_of(turn):
    """A word that only this turn holds: in its metadata, and often in its content."""
    return turn.metadata["secret"]


class Client:
    def __init__(self, rng):
        self.rng = rng
        self.now = START
        self._numbers = count(1000)

    def turns(self, user_id):
        self.now += timedelta(hours=self.rng.choice([0, 0, 1, 1, 5, 30, 2000]))
        return [self._turn(user_id) for _ in range(self.rng.randint(1, 4))]

    def request(self, user_id):
        kind = self.rng.choice([commands.Flush, commands.Sleep, commands.Sleep])
        return kind(**self._header(user_id))

    def edit(self, stream):
        """Of a memory that is there now. By the time the edit arrives, it may be gone."""
        memories = list(stream.state.memories.values())
        if not memories:
            return self.request(stream.user_id)
        memory, header = self.rng.choice(memories), self._header(stream.user_id)
        vector = pack(FakeEmbedder().embed_query(CORRECTION))
        hits = (Shown(id=memory.id, kind="memory", score=1),)
        query = Query(text=memory.text)
        return self.rng.choice(
            [
                commands.Correct(**header, memory_id=memory.id, text=CORRECTION, vector=vector),
                commands.Forget(**header, memory_id=memory.id),
                commands.Pin(**header, memory_id=memory.id, pinned=not memory.pinned),
                commands.Restore(**header, memory_id=memory.id),
                commands.Recall(**header, query=query, hits=hits, read_seq=stream.ledger.seq),
            ]
        )

    def rewind(self, user_id, oracle):
        if not oracle.checkpoints:
            return self.request(user_id)
        to = self.rng.choice(list(oracle.checkpoints)[-3:])
        return commands.Rewind(**self._header(user_id), to=to)

    def erase(self, user_id, oracle):
        if not oracle.turns:
            return self.request(user_id)
        # Often one of the latest, which a model may be reading at this moment.
        turns = list(oracle.turns)[self.rng.choice([0, -3]) :]
        turn_id = None if self.rng.random() < 0.1 else self.rng.choice(turns)
        return commands.Erase(**self._header(user_id), turn_id=turn_id)

    def _turn(self, user_id):
        number = next(self._numbers)
        secret = f"secret{number}"
        saying, fillings = self.rng.choice(SAYINGS)
        return Turn(
            user_id=user_id,
            id=f"t{number}",
            content=saying.format(self.rng.choice(fillings)).format(secret=secret),
            at=self.now - timedelta(days=self.rng.choice([0, 0, 0, 0, 2, 40])),
            session_id=f"s{self.now:%j}",
            metadata={"secret": secret},
        )

    def _header(self, user_id):
        return {"user_id": user_id, "id": f"c{next(self._numbers)}", "at": self.now}
