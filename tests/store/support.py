"""What the tests of the store share."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from textwrap import dedent

from memreel import Memory
from tests.fakes import fake_models

ROOT = Path(__file__).parents[2]
PRELUDE = "import os, sys; from tests.store.support import *; folder = sys.argv[1]\n"

FACTS = {
    "peanuts": "I am allergic to peanuts.",
    "sister": "My sister Marta teaches chemistry in Braga.",
    "cello": "I play the cello in an amateur orchestra.",
}


def opened(folder, **overrides):
    return Memory(folder, models=fake_models(), **overrides)


def tell(memory, user_id="ana", at="2025-03-03T12:00:00", **facts):
    """Say each fact under its id, and sleep."""
    turns = [{"id": key, "content": text} for key, text in (facts or FACTS).items()]
    memory.add(turns, user_id=user_id, session_id=at, at=at)
    return memory.sleep(user_id, now=at)


def memory_of(memory, turn_id, user_id="ana", status="all"):
    return next(m for m in memory.memories(user_id, status) if m.turn_ids[0] == turn_id)


def texts(found):
    return " ".join(item.text for item in found)


def files_holding(folder, marker):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return [path.name for path in files if marker.lower().encode() in path.read_bytes().lower()]


def tamper(folder, statement, *parameters):
    """Run SQL on the log, behind memreel's back."""
    with closing(sqlite3.connect(folder / "log.sqlite3")) as log, log:
        return log.execute(statement, parameters).fetchall()


def process(folder, code, **options):
    """Another program on the same folder."""
    command = [sys.executable, "-c", PRELUDE + dedent(code), str(folder)]
    return subprocess.Popen(command, cwd=ROOT, text=True, stdout=subprocess.PIPE, **options)


def output_of(folder, code, status=0):
    with process(folder, code) as running:
        printed = running.stdout.read()
    assert running.returncode == status
    return printed.strip()
