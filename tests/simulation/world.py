"""The scheduler: one seed decides who does what next, and what goes wrong."""

from collections import Counter
from pathlib import Path
from random import Random
from typing import NamedTuple

from memreel.errors import DamagedLog, StorageError
from memreel.events.commands import Sleep
from memreel.runtime.inbox import entry_of
from memreel.settings import Settings
from tests.fakes import fake_models
from tests.scripted_llm import FaithfulLlm
from tests.simulation import checks, past
from tests.simulation.client import Client
from tests.simulation.faults import Crash, Faults, Interrupted
from tests.simulation.oracle import Oracle
from tests.simulation.process import Process

USERS = ("ana", "ben")
ACTIONS = 50
TABLES_EVERY = 5
"""One seed in so many has a catalog, because DuckDB takes longer than all the rest of a run."""
FORMAT_1_EVERY = 4
MEANWHILE_RATE = 0.15
"""How often a user acts, and intake runs, while a step is inside a model."""
MAX_STEPS = 500
"""For one user to come to rest. More means a step that does not move the state on."""


class Run(NamedTuple):
    events: list[tuple[str, str]]
    """The user and type of each logged event."""
    faults: Counter
    points: int
    """How many commit points it passed."""


def simulate(seed, folder, *, actions=ACTIONS, crash_at=None):
    try:
        return World(seed, folder, crash_at).run(actions)
    except (checks.Violation, Exception) as error:
        again = f"--start {seed} --seeds 1 --actions {actions}" + " --sweep" * bool(crash_at)
        raise AssertionError(
            f"seed {seed}: {error}\nagain: python -m tests.simulation {again}"
        ) from error


class World:
    def __init__(self, seed, folder, crash_at):
        self.rng, self.folder = Random(seed), folder
        self.faults = Faults(Random(f"faults {seed}"), crash_at)
        self.client = Client(self.rng)
        self.oracles = {user_id: Oracle() for user_id in USERS}
        self.unsent, self.acknowledged = [], []
        self.erased_before_step = []
        self.calm, self.has_tables = False, seed % TABLES_EVERY == 0
        self.settings = Settings.load(
            summary={"buffer_tokens": self.rng.choice([20, 200])},
            # One batch a step, so that no two of its calls race.
            conflicts={"pairs_per_call": 200},
            fusion={"clusters_per_call": 200},
            worker={"retry_delay_s": 0, "snapshot_events": 10**9},  # only the scheduler saves
        )
        fakes = fake_models(self.settings, llm=self.rng.choice([None, FaithfulLlm()]))
        models = {name: getattr(fakes, name) for name in ("embedder", "scorer", "nli", "llm")}
        self.models = fake_models(
            self.settings,
            **{name: Interrupted(m, self._in_model) for name, m in models.items() if m},
        )
        if is_old := seed % FORMAT_1_EVERY == 3:
            past.lay_down(folder)
            self.client.now = past.ENDED
        self.process = self._start()
        for user_id in USERS if is_old else ():
            with self.process.streams.hold(user_id) as stream:
                past.tell(self.oracles[user_id], stream)

    def run(self, actions):
        weights = {
            self._speak: 22,
            self._resend: 3,
            self._take_in: 12,
            self._work: 20,
            self._audit: 5,
            self._save: 3 * self.has_tables,
            self._scrub: 2,
            self._snapshot: 4,
            self._go_cold: 2,
            self._fill_disk: 2,
        }
        try:
            for action in self.rng.choices(list(weights), list(weights.values()), k=actions):
                self._survive(action)
            run = self._finish()
        finally:
            self.process.end()
        self._check_files(self.folder)
        return run

    def _start(self):
        return Process(self.folder, self.settings, self.models, self.faults)

    def _survive(self, action):
        try:
            self._despite_failed_writes(action)
        except Crash:
            self.process.end()
            self.process = self._start()

    def _despite_failed_writes(self, action):
        doing = self.faults.doing
        try:
            action()
        except DamagedLog:
            raise
        except StorageError as error:
            if self.faults.disk_is_full and ("full" in str(error) or "space" in str(error)):
                self.faults.injected["full disk"] += 1
                self.faults.disk_is_full = self.rng.random() < 0.5
        finally:
            self.faults.doing = doing

    # Users

    def _speak(self, weights=(10, 7, 1, 2)):
        user_id = self.rng.choice(USERS)
        client, oracle = self.client, self.oracles[user_id]
        [kind] = self.rng.choices(["talk", "edit", "rewind", "erase"], weights)
        match kind:
            case "talk":
                self.unsent += client.turns(user_id)
                self.unsent += [client.request(user_id)] * (self.rng.random() < 0.7)
            case "edit":
                with self.process.streams.hold(user_id) as stream:
                    self.unsent.append(client.edit(stream))
            case "rewind":
                self.unsent.append(client.rewind(user_id, oracle))
            case "erase":
                self.unsent.append(client.erase(user_id, oracle))
        if self.rng.random() < 0.2:
            self.faults.injected["reordering"] += 1
            self.rng.shuffle(self.unsent)
            self._send(self.rng.randrange(len(self.unsent)))
        else:
            self._send()

    def _resend(self):
        if self.acknowledged:
            self.faults.injected["redelivery"] += 1
            self.unsent += self.rng.choices(self.acknowledged, k=3)
            self._send()

    def _send(self, at_most=None):
        """What was not acknowledged is sent again, though it may have arrived."""
        batch, commits = self.unsent[:at_most], self.faults.commits
        self.faults.doing = "the inbox"
        try:
            self.process.log.publish([entry_of(item) for item in batch])
        finally:
            for item in batch if self.faults.commits > commits else ():
                self.oracles[item.user_id].note(item)
        self.acknowledged += batch
        del self.unsent[: len(batch)]

    # The writer

    def _take_in(self):
        self.faults.doing = "intake"
        self.process.take_in(self.rng.choice([1, 3, None, None, None]))

    def _work(self):
        self._take_in()
        if self.process.busy:
            self._step(self.rng.choice(sorted(self.process.busy)), self.rng.choice([1, 3, 20]))

    def _step(self, user_id, at_most):
        """Whether the user came to rest."""
        for _ in range(at_most):
            self.faults.doing = "a step"
            self.erased_before_step = [] if self.process.log.waiting() else self._erased()
            if not self.process.step(user_id):
                return True
        return False

    def _in_model(self, arguments):
        checks.holds_nothing_erased(repr(arguments).encode(), self.erased_before_step, "a call")
        if not self.calm and self.rng.random() < MEANWHILE_RATE:
            self._despite_failed_writes(lambda: self._speak(weights=(4, 4, 1, 4)))
            self._despite_failed_writes(self._take_in)
        self.faults.model_call()

    def _save(self):
        self.process.catalog.update(self.rng.sample(USERS, self.rng.randint(1, 2)))

    def _snapshot(self):
        self.faults.injected["snapshot"] += 1
        self.process.streams.save(self.rng.choice(USERS))
        if self.rng.random() < 0.2 and (files := sorted(self.folder.rglob("state-*"))):
            self.faults.injected["damaged snapshot"] += 1
            path = files[self.faults.points % len(files)]
            path.write_bytes(path.read_bytes().replace(b"I ", b"U "))

    def _go_cold(self):
        self.process.streams.clear()

    def _scrub(self):
        self.faults.doing = "a scrub"
        self.process.catalog.scrub()

    def _fill_disk(self):
        self.faults.disk_is_full = self.faults.random

    # The verdict

    def _audit(self):
        self.faults.doing = "intake"
        self.process.take_in()
        for user_id, oracle in self.oracles.items():
            with self.process.streams.hold(user_id) as live:
                checks.no_turn_is_lost_or_doubled(live.state, oracle)
                seq = self.process.log.journal.head(user_id).seq
                checks.live_equals_rebuilt(live, self.process.log.journal)
                oracle.checkpoints[seq] = dict(oracle.turns)

    def _finish(self):
        """With no more faults, the writer must finish by itself all that it has accepted."""
        self.calm, points = True, self.faults.points
        self.faults.stop()
        self._come_to_rest()
        self.unsent += [Sleep(user_id=u, id="last", at=self.client.now) for u in USERS]
        self._come_to_rest()
        events = []
        for user_id in USERS:
            with self.process.streams.hold(user_id) as stream:
                checks.require(not stream.ledger.outcomes["last"].error, "the last sleep failed")
                checks.every_turn_is_remembered_once(stream.state)
                checks.edits_stand(stream)
                events += [(user_id, record.type) for record in stream.records()]
                logged = b"".join(record.body for record in stream.records())
                checks.holds_nothing_erased(logged, self._erased(), "the log")
        self._scrub()
        self._check_files(self.process.log.projections)
        if self.has_tables:
            checks.tables_equal_rebuilt(self.process.catalog)
        return Run(events, self.faults.injected, points)

    def _come_to_rest(self):
        self._send()
        self.process.take_in()
        for user_id in sorted(self.process.busy):
            checks.require(self._step(user_id, MAX_STEPS), f"{user_id} never comes to rest")
        self._audit()
        for user_id, oracle in self.oracles.items():
            with self.process.streams.hold(user_id) as stream:
                checks.every_command_has_ended(stream, oracle)

    def _check_files(self, folder):
        for path in filter(Path.is_file, folder.rglob("*")):
            checks.holds_nothing_erased(path.read_bytes(), self._erased(), path.name)

    def _erased(self):
        return [turn for oracle in self.oracles.values() for turn in oracle.erased.values()]
