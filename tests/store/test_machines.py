"""Other people's machines: an older SQLite, macOS, a read-only folder and a full disk."""

import re
import shutil
import sqlite3
import subprocess
import sys
from textwrap import dedent

import pytest

import memreel
from tests.broker import unavailable
from tests.golden.test_golden import ARCHIVES
from tests.store.support import PRELUDE, ROOT, opened, output_of, tell

NEWER_THAN_3_34 = r"(?i)on conflict do update|\breturning\b|->|\bstrict\b|unixepoch|drop column"


def test_no_statement_needs_a_newer_sqlite_than_3_34():
    sources = (path.read_text() for path in (ROOT / "memreel/log").rglob("*.py"))
    texts = [text for source in sources for text in re.findall(r'"([^"]*)"', source)]
    statements = [text for text in texts if re.search(r"\b(select|insert|update|create)\b", text)]
    assert any("on conflict" in statement for statement in statements)
    assert [text for text in statements if re.search(NEWER_THAN_3_34, text)] == []


def test_a_commit_is_flushed_past_the_drives_cache(memory):
    with memory._node.log.database.transaction() as connection:
        assert connection.execute("pragma fullfsync").fetchall() == [(1,)]


def on_a_small_disk(folder, mount, code):
    """Runs with a copy of the folder on a real file system of its own, which no other sees."""
    apart = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*apart, "true"], check=False).returncode:
        unavailable("this test needs `unshare`, and the right to make a mount namespace")
    (disk := folder.with_name("disk")).mkdir()
    script = f'mount -t tmpfs -o size=8m none "$1" && cp -r "$2"/. "$1" && {mount}; exec "${{@:3}}"'
    program = [
        sys.executable,
        "-c",
        PRELUDE + "import memreel\n" + dedent(code),
        disk,
        folder.parent,
    ]
    done = subprocess.run(
        [*apart, "bash", "-c", script, "-", disk, folder, *program],
        cwd=ROOT,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


READ_ONLY = 'mount -o remount,ro "$1"'
FULL = 'cat /dev/zero > "$1/filler" 2> /dev/null'
READING = """
    with opened(folder) as memory:
        try:
            memory.add("I keep bees.", "ana")
        except memreel.errors.StorageError:
            listed = memory.memories("ana", "all")
        assert memory.why(listed[0].id, "ana").sources
        assert memory.sql("select count(*) as n from memories", "ana") == [{"n": len(listed)}]
        assert memory.status().users
        assert memory.verify().ok
        print(memory.fingerprint("ana"))
    memreel.copy(folder, sys.argv[2] + "/backup.jsonl")
"""


@pytest.mark.slow
@pytest.mark.parametrize("mount", [READ_ONLY, FULL], ids=["read-only", "full"])
@pytest.mark.parametrize("left", ["closed", "killed", "in format 1"])
def test_what_cannot_be_written_can_be_read_and_backed_up(folder, mount, left):
    if left == "in format 1":
        folder.mkdir()
        shutil.copy(ARCHIVES[0].with_suffix(".sqlite3"), folder / "log.sqlite3")
        with sqlite3.connect(folder / "log.sqlite3") as log:
            log.execute("delete from inbox")
        log.close()
    else:
        ending = "memory.close()" if left == "closed" else "os._exit(0)"
        output_of(folder, f"tell(memory := opened(folder)); {ending}")
        (folder / "log.sqlite3-shm").unlink(missing_ok=True)
    fingerprint = on_a_small_disk(folder, mount, READING)

    memreel.copy(folder.parent / "backup.jsonl", folder.parent / "restored")
    for store in (folder, folder.parent / "restored"):
        with opened(store) as memory:
            assert memory.fingerprint("ana") == fingerprint


def test_a_search_works_on_a_full_disk_and_writing_resumes_when_it_empties(folder):
    with opened(folder) as memory:
        tell(memory)
    code = """
        with opened(folder) as memory:
            assert "cello" in memory.search("cello", "ana")[0].text
            os.remove(folder + "/filler")
            print(tell(memory, bees="I keep bees.").formed, len(memory.recalls("ana")))
    """
    assert on_a_small_disk(folder, FULL, code) == "1 1"
