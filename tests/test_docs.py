"""The docs' commands and examples run, and their tables and links are current."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from memreel.events.codec import PAYLOADS
from scripts.reference import pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def output_of(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def anchors(page):
    headings = re.findall(r"^#+ (.+)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.models
def test_the_tuesday_story_prints_what_the_page_shows(tmp_path):
    steps = re.findall(r"```sh\n(.*?)```(?:\n```text\n(.*?)```)?", read("docs/audit.md"), re.DOTALL)
    script = "echo NEXT STEP\n".join(commands for commands, _ in steps)
    printed = output_of(["bash", "-ec", script], tmp_path).split("NEXT STEP")
    assert len(printed) > 5
    for (_, shown), output in zip(steps, printed, strict=True):
        assert re.search(".*".join(map(re.escape, shown.splitlines())), output, re.DOTALL), output


@pytest.mark.models
@pytest.mark.slow
def test_the_demo_repairs_the_mistake(tmp_path):
    printed = output_of(["memreel", "demo"], tmp_path)
    assert re.search(r"\nnow +\w+ +My sister Marta's birthday is on 12 November", printed)


@pytest.mark.models
@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_first_example_finds_the_move(page, tmp_path):
    code = re.search(r"```python\n(.*?)```", read(page), re.DOTALL)[1]
    assert "Porto yesterday (2025-05-24)" in output_of([sys.executable, "-c", code], tmp_path)


def test_the_tables_of_verbs_and_settings_are_current():
    for page, text in pages().items():
        assert read(page) == text, "run: python -m scripts.reference"
        assert "|  |" not in text, "a setting or a verb has no docstring"


def test_every_type_of_event_is_listed():
    assert set(PAYLOADS) <= set(re.findall(r"`(\w+)`", read("docs/architecture.md")))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), anchor
