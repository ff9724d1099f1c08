"""An import in small batches that prints each batch's ids once the store has acknowledged it."""

import sys
from pathlib import Path

from memreel import Memory
from memreel.importers import Options
from memreel.interfaces.cli import loading
from tests.fakes import fake_models


class Telling(Memory):
    def add_turns(self, turns):
        standings = super().add_turns(turns)
        print(*(turn.id for turn in turns), flush=True)
        return standings


if __name__ == "__main__":
    loading.BATCH_TURNS = 5
    with Telling(sys.argv[1], models=fake_models()) as memory:
        loading.load(memory, Path(sys.argv[2]), Options(user_id="ana"), loading.Tally())
        sys.stdin.read()  # goes on forming memories until it is killed
