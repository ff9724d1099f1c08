"""Every fenced example in the docs runs, and prints the `text` block that follows it."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from memreel import Memory, Settings
from memreel.interfaces.http import read_tokens
from scripts.broker import free_port
from tests.broker import unavailable
from tests.importers.samples import chatgpt, zipped
from tests.store.support import opened, tell

ROOT = Path(__file__).parents[1]
NOT_RUN = {
    "make demo": "CI runs it, and it would run these tests",
    "pip install": "it would change the environment",
    "docker compose": "it needs a Docker engine",
    "python -m benchmarks": "it needs a data set or an LLM",
    "kcat -P": "tests/kafka/test_intake.py runs it",
}
MAIN = "from memreel.interfaces.cli import main; main()"
# For commands whose output is not shown: each would spend seconds on loading the real models.
FAKES = "import memreel.runtime.node as node, tests.fakes; node.Models = tests.fakes.fake_models; "
_FENCED = re.compile(r"^```(\w*)\n(.*?)^```\n(?:\s*```text\n(.*?)^```)?", re.DOTALL | re.MULTILINE)


class Example(NamedTuple):
    page: str
    language: str
    code: str
    shown: str


EXAMPLES = [
    Example(page.relative_to(ROOT).as_posix(), *block)
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for block in _FENCED.findall(page.read_text(encoding="utf-8"))
    if block[0] and not any(command in block[1] for command in NOT_RUN)
]


def examples(language, page=None):
    return [each for each in EXAMPLES if each.language == language and page in (None, each.page)]


def each_example(language):
    return pytest.mark.parametrize("example", examples(language), ids=lambda example: example.page)


def shell(steps, folder, *, main=FAKES + MAIN, first="", store="memory"):
    """Run the steps in one shell. Each shows some of the lines that it prints, in order."""
    script = "echo NEXT STEP\n".join(step.code for step in steps)
    script = script.replace("kafka://localhost:9092/memreel", store)
    variables = {"PYTHON": sys.executable, "MAIN": main, "PORT": str(free_port())}
    done = subprocess.run(
        ["bash", "-ec", f"{(ROOT / 'tests/doc_shell.sh').read_text()}\n{first}\n{script}"],
        cwd=folder,
        env=os.environ | variables | {"PYTHONPATH": str(ROOT)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    for step, printed in zip(steps, done.stdout.split("NEXT STEP"), strict=True):
        shown = ".*".join(map(re.escape, step.shown.splitlines()))
        assert re.search(shown, printed, re.DOTALL), printed
    return done.stdout


def test_no_example_is_of_a_kind_that_these_tests_pass_over():
    others = [(e.page, e.language) for e in EXAMPLES if e.language not in ("python", "sh", "toml")]
    assert others == [("docs/mcp.md", "json"), ("docs/search.md", "text")]


@pytest.mark.models
@each_example("python")
def test_python_prints_what_is_shown(example, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec(example.code, {"Memory": Memory})
    shown = ".*".join(map(re.escape, " ".join(example.shown.split()).split("…")))
    printed = capsys.readouterr().out
    assert re.fullmatch(shown, " ".join(printed.split())), printed


@pytest.mark.models
@pytest.mark.slow
def test_the_tuesday_story_prints_what_the_page_shows(tmp_path):
    steps = examples("sh", "docs/audit.md")
    assert len(steps) > 5
    shell(steps, tmp_path, main=MAIN)


@pytest.mark.models
@pytest.mark.slow
def test_the_demo_repairs_the_mistake(tmp_path):
    command = [Path(sys.executable).with_name("memreel"), "demo"]
    printed = subprocess.check_output(command, cwd=tmp_path, text=True)
    assert re.search(r"\nnow +\w+ +My sister Marta's birthday is on 12 November", printed)


@pytest.mark.slow
@pytest.mark.parametrize(
    "page",
    sorted({e.page for e in examples("sh")} - {"docs/audit.md", "docs/http.md", "docs/kafka.md"}),
)
def test_commands_run_and_leave_settings_that_load(page, tmp_path):
    export = zipped({"conversations.json": json.dumps([chatgpt()])})
    (tmp_path / "chatgpt-export.zip").write_bytes(export)
    check = Example(page, "sh", 'memreel add "I keep bees." --user bo', "")
    shell([*examples("sh", page), check], tmp_path)


def test_the_server_answers_the_requests_that_are_shown(tmp_path):
    if not shutil.which("curl"):
        unavailable("this test needs curl, which is not on the PATH")
    printed = shell(examples("sh", "docs/http.md"), tmp_path, first="memreel serve")
    assert "I keep bees." in printed


@pytest.mark.kafka
@pytest.mark.slow
def test_the_kafka_page_starts_a_store_and_moves_one(kafka_url, tmp_path):
    *starting, moving = examples("sh", "docs/kafka.md")
    shell(starting, tmp_path, store=kafka_url)
    with opened(tmp_path / "memory") as memory:
        tell(memory)
        shell([moving], tmp_path, store=f"{kafka_url}-moved")
        with opened(tmp_path / "restored") as restored:
            assert restored.fingerprint("ana") == memory.fingerprint("ana")


@each_example("toml")
def test_a_file_of_settings_or_tokens_is_taken(example, tmp_path, monkeypatch):
    filled_in = example.code.replace("the output of: openssl rand -hex 24", "0f" * 24)
    (path := tmp_path / "example.toml").write_text(filled_in)
    if "[[tokens]]" in example.code:
        assert read_tokens(path)
    else:
        if "sasl_username" in example.code:
            monkeypatch.setenv("MEMREEL_KAFKA__SASL_PASSWORD", "as the page says")
        assert Settings.load(path) != Settings()


def test_the_mcp_configuration_starts_a_server(tmp_path):
    [example] = examples("json")
    server = json.loads(example.code.replace("/path/to", str(tmp_path)))["mcpServers"]["memreel"]
    command = [Path(sys.executable).with_name(Path(server["command"]).name), *server["args"]]
    ping = '{"jsonrpc": "2.0", "id": 1, "method": "ping"}\n'
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mcp:
        print(ping, end="", file=mcp.stdin, flush=True)
        assert json.loads(mcp.stdout.readline())["id"] == 1


@pytest.mark.models
def test_a_context_looks_as_the_search_page_shows(folder):
    [example] = examples("text")
    with Memory(folder) as memory:
        told = ["I'm allergic to shellfish.", "Keep your answers short.", "I live in Lisbon."]
        memory.add(told, "ana", at="2025-01-12")
        memory.add("I live in Porto now.", "ana", at="2025-05-25")
        memory.sleep("ana")
        assert memory.context("Where do I live?", "ana").text == example.code.strip()
