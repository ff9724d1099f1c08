"""Stores that the released code writes here and now, and that code meeting a newer store.

The code comes out of this repository's history.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

import memreel
from memreel import Memory
from memreel.importers import Options, read_turns
from tests.broker import unavailable
from tests.fakes import fake_models
from tests.golden.test_golden import ARCHIVES, assert_replays
from tests.golden.test_golden import opened as opened_golden
from tests.kafka.support import working
from tests.store.support import ROOT, opened, output_of, tamper

RELEASE = "3d5ea47"

AUDIT = """
def audit(memory, user="ana"):
    last = memory.seq_at(user)
    ids = [m.id for m in memory.memories(user, "all")]
    return {
        "fingerprints": [memory.fingerprint(user, seq) for seq in (*range(1, last, 40), last)],
        "why": [[str(why := memory.why(key, user)), repr(why.curve)] for key in ids[::4]],
        "given": [
            [[hit.id, hit.kind, hit.score, hit.text] for hit in recall.given]
            for recall in memory.recalls(user, compare=False)
        ],
    }
"""
PRELUDE = """
import json, sys, threading, memreel
from pathlib import Path
from memreel import Memory
from tests.fakes import fake_models
store = sys.argv[1]
"""
A_HISTORY = """
    from memreel.interfaces import demo
    with Memory(store, models=fake_models()) as memory:
        threading.Thread(target=memory.work, args=[threading.Event()], daemon=True).start()
        for session in list(demo.sessions())[:8]:
            memory.context(session[0]["content"], "ana", now=session[0]["at"])
            memory.add(session, "ana")
            memory.sleep("ana", now=session[-1]["at"])
        first, second, *_ = memory.memories("ana")
        memory.correct(first.id, "I keep bees.", "ana")
        memory.erase("ana", second.turn_ids[0])
        before = memory.seq_at("ana")
        memory.forget(first.id, "ana")
        memory.rewind("ana", before)
        memory.search("bees", "ana", now="2025-09-01")
        print(json.dumps(audit(memory)))
    memreel.copy(store, sys.argv[2])
"""
IS_REFUSED = """
    try:
        if store.endswith(".jsonl"):
            memreel.copy(store, f"{store}.restored")
        with Memory(store, models=fake_models()) as memory:
            memory.search("bees", "ana")
    except memreel.errors.UpgradeNeeded:
        print('"UpgradeNeeded"')
"""


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    """Runs a program on the released code, and gives the JSON that it prints."""
    code = tmp_path_factory.mktemp("released")
    export = ["git", "archive", "--output", code / "code.tar", RELEASE, "memreel", "tests/fakes.py"]
    if not shutil.which("git") or subprocess.run(export, cwd=ROOT, check=False).returncode:
        unavailable(f"this test needs git, and commit {RELEASE}")
    shutil.unpack_archive(code / "code.tar", code, filter="data")
    (code / "tests/__init__.py").touch()

    def run(program, *arguments):
        command = [sys.executable, "-c", PRELUDE + AUDIT + dedent(program), *map(str, arguments)]
        return json.loads(subprocess.check_output(command, cwd=code))

    assert Path(run("print(json.dumps(memreel.__file__))", "")).is_relative_to(code)
    return run


def audit(memory):
    exec(AUDIT, names := {})
    return names["audit"](memory)


def assert_goes_on(store, expected):
    with Memory(store, models=fake_models()) as memory, working(memory):
        assert audit(memory) == expected
        last = memory.seq_at("ana")
        memory.add("I row on the Tiber.", "ana", at="2025-09-02")
        memory.sleep("ana", now="2025-09-02")
        assert memory.search("Tiber", "ana")[0].text == "I row on the Tiber."
        assert memory.fingerprint("ana", last) == expected["fingerprints"][-1]
        assert memory.verify().ok


@pytest.mark.slow
def test_a_released_folder_and_its_backup_go_on_and_then_refuse_older_code(released, tmp_path):
    folder, backup = tmp_path / "store", tmp_path / "backup.jsonl"
    expected = released(A_HISTORY, folder, backup)
    assert expected["why"]
    assert expected["given"]
    memreel.copy(backup, tmp_path / "restored")
    assert_goes_on(tmp_path / "restored", expected)
    assert_goes_on(folder, expected)
    assert tamper(folder, "select count(*) > 0 from blocks") == [(1,)]

    memreel.copy(folder, backup)
    before = [path.read_bytes() for path in (folder / "log.sqlite3", backup)]
    assert released(IS_REFUSED, folder) == "UpgradeNeeded"
    assert released(IS_REFUSED, backup) == "UpgradeNeeded"
    assert [path.read_bytes() for path in (folder / "log.sqlite3", backup)] == before


def test_what_the_released_code_imported_and_erased_stays_so_and_loses_its_leftovers(
    released, folder, tmp_path
):
    said = ["I'm pregnant.", "I had the baby."]
    lines = (json.dumps({"content": text, "at": f"2025-0{n}-01"}) for n, text in enumerate(said, 1))
    (file := tmp_path / "chat.jsonl").write_text("\n".join(lines))
    program = """
        from memreel.importers import Options, read_turns
        with Memory(store, models=fake_models()) as memory:
            turns = [found.turn for found in read_turns(Path(sys.argv[2]), Options(user_id="ana"))]
            memory.add_turns(turns)
            memory.sleep("ana", now="2025-02-01")
            memory.erase("ana", turns[0].id)
            print(json.dumps(turns[0].id))
    """
    erased = released(program, folder, file)
    with opened(folder) as memory:
        turns = [found.turn for found in read_turns(file, Options(user_id="ana"))]
        assert memory.add_turns(turns) == ["erased", "known"]
        assert "pregnancy" in repr([*memory.events("ana")])
        memory.erase("ana", erased)
        assert "pregnancy" not in repr([*memory.events("ana")])
        assert memory.verify().ok


@pytest.mark.kafka
@pytest.mark.slow
def test_a_released_kafka_prefix_goes_on_and_then_refuses_older_code(
    released, kafka_url, tmp_path, monkeypatch
):
    expected = released(A_HISTORY, kafka_url, tmp_path / "backup.jsonl")
    assert_goes_on(kafka_url, expected)  # with the mirror that the released code left
    assert released(IS_REFUSED, kafka_url) == "UpgradeNeeded"
    monkeypatch.setenv("MEMREEL_KAFKA__CACHE", str(tmp_path / "another machine"))
    assert released(IS_REFUSED, kafka_url) == "UpgradeNeeded"
    with Memory(kafka_url, models=fake_models()) as memory:
        assert memory.verify().ok


@pytest.mark.parametrize(
    "statement", ["create table blocks", "user_version=", "commit", "delete from events"]
)
@pytest.mark.slow
def test_a_kill_while_a_released_folder_is_first_used_loses_nothing(folder, statement):
    folder.mkdir()
    shutil.copy(ARCHIVES[0].with_suffix(".sqlite3"), folder / "log.sqlite3")
    code = f"""
        def trace(sql):
            if {statement!r} in sql.lower():
                os.kill(os.getpid(), 9)

        def connect(*args, real=sqlite3.connect, **options):
            connection = real(*args, **options)
            connection.set_trace_callback(trace)
            return connection

        sqlite3.connect = connect
        opened(folder).seq_at("ana")
    """
    output_of(folder, code, status=-9)
    with opened_golden(folder) as memory:
        assert_replays(memory, ARCHIVES[0])
        assert memory.search("adopted", "ana")[0].text == "I adopted a cat."
