"""Random histories: the past never changes, and the live state is always the log's."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from memreel.errors import CommandFailed
from memreel.projections.fingerprint import fingerprint
from tests.given import day
from tests.store.support import files_holding, opened

SAYINGS = [
    "I live in Oslo.",
    "I live in Rome.",
    "I live in Lima. I keep bees on the roof.",
    "I am allergic to peanuts.",
    "Ugh, the bus is late again.",
    "Do you still play the cello?",
    "Yes, since March.",
    "저는 땅콩을 못 먹어요",
]
picks = st.integers(0, 1_000)


class Histories(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = Path(tempfile.mkdtemp())
        self.memory = opened(self.folder)
        self.today, self.turn_ids, self.seen = 0, [], {}

    def teardown(self):
        verdict = self.memory.verify()
        self.memory.close()
        shutil.rmtree(self.folder)
        assert verdict.problems == []

    @initialize()
    def begin(self):
        self.add([SAYINGS[0], SAYINGS[3]], "user", 0)
        self.sleep(0)

    @rule(
        said=st.lists(st.sampled_from(SAYINGS), min_size=1, max_size=4),
        role=st.sampled_from(["user", "user", "assistant"]),
        days_late=st.sampled_from([0, 0, 40]),
    )
    def add(self, said, role, days_late):
        for content in said:
            self.turn_ids.append(turn_id := f"t{len(self.turn_ids)}")
            turn = {"id": turn_id, "role": role, "content": content}
            marked = {"mark": f"marker-{turn_id}-end"}
            self.memory.add(turn, "ana", at=day(self.today - days_late), metadata=marked)

    @rule(days=st.sampled_from([0, 1, 10, 40]))
    def sleep(self, days):
        self.today = min(self.today + days, 600)
        self.memory.sleep("ana", now=day(self.today))

    @rule(query=st.sampled_from(SAYINGS), deep=st.booleans())
    def recall(self, query, deep):
        self.memory.search(query, "ana", 3, deep=deep, now=day(self.today))

    @precondition(lambda self: self.memory.memories("ana", "all"))
    @rule(pick=picks, verb=st.sampled_from(["forget", "pin", "restore", "correct"]))
    def edit(self, pick, verb):
        memories = self.memory.memories("ana", "all")
        text = ["I live in Quito."] if verb == "correct" else []
        with suppress(CommandFailed):  # such as pinning what is merged
            getattr(self.memory, verb)(memories[pick % len(memories)].id, *text, user_id="ana")

    @rule(pick=picks)
    def rewind(self, pick):
        to = pick % (self.memory.seq_at("ana") + 1)
        self.memory.rewind("ana", to)
        assert self.memory.fingerprint("ana") == self.memory.fingerprint("ana", as_of=to)

    @rule(pick=picks)
    def erase(self, pick):
        turn_id = self.turn_ids[pick % len(self.turn_ids)]
        self.memory.erase("ana", turn_id)
        self.seen.clear()
        assert files_holding(self.folder, f"marker-{turn_id}-end") == []

    @rule(delete_projections=st.booleans())
    def reopen(self, delete_projections):
        self.memory.close()
        if delete_projections:
            shutil.rmtree(self.folder / "projections", ignore_errors=True)
        self.memory = opened(self.folder)

    @invariant()
    def every_past_state_is_as_it_was_seen_live(self):
        self.memory.seq_at("ana")
        with self.memory._node.hold("ana") as live:  # the worker may be moving on
            self.seen[live.ledger.seq] = fingerprint(live.state)
        assert {seq: self.memory.fingerprint("ana", as_of=seq) for seq in self.seen} == self.seen


TestHistories = pytest.mark.slow(Histories.TestCase)
TestHistories.settings = settings(
    max_examples=15,
    stateful_step_count=20,
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
