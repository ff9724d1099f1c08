"""The docs' tables and links are current."""

import re
from pathlib import Path

import pytest

from memreel.events.codec import PAYLOADS
from scripts.reference import pages

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def anchors(page):
    headings = re.findall(r"^#+ (.+)", read(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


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
