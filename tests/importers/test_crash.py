import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

from memreel import Memory
from memreel.importers import Options
from memreel.interfaces.cli.loading import Tally, load
from tests.fakes import fake_models
from tests.importers.samples import chat, lines

TEXTS = [f"Hive {n} gave {n % 7} jars of honey." if n % 3 else "Yes" for n in range(300)]


def recorded(memory):
    return [event.data for event in memory.events("ana", types=["TurnRecorded"])]


@pytest.mark.slow
def test_an_import_killed_at_any_moment_and_run_again_has_each_turn_once(tmp_path, folder):
    file = tmp_path / "chat.jsonl"
    file.write_text(lines(*chat(*TEXTS)))
    rng = random.Random(0)
    command = [sys.executable, "-m", "tests.importers.killable", folder, file]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    for batches in (1, 10, 20, 35, 50):
        with subprocess.Popen(command, cwd=Path(__file__).parents[2], **pipes) as process:
            told = [process.stdout.readline() for _ in range(batches)]
            time.sleep(rng.uniform(0, 0.02))
            process.kill()
            told += process.stdout
        acknowledged = [key for line in told if line.endswith("\n") for key in line.split()]
        assert len(acknowledged) >= batches * 5
        with Memory(folder, models=fake_models()) as memory:
            assert [memory.get(key, "ana").text for key in acknowledged] == TEXTS[
                : len(acknowledged)
            ]

    with Memory(folder, models=fake_models()) as memory:
        load(memory, file, Options(user_id="ana"), Tally())
        memory.flush()
        assert [turn.content for turn in recorded(memory)] == TEXTS
        assert memory.verify().ok
