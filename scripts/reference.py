"""Write the tables of verbs and settings in the docs anew: `python -m scripts.reference`."""

import json
from collections.abc import Iterator
from inspect import getdoc
from pathlib import Path
from typing import get_args

from memreel import Settings
from memreel.interfaces.cli import PANELS
from memreel.settings.section import Preset, Section

DOCS = Path(__file__).parents[1] / "docs"
MARK = "<!-- The rest is written by scripts/reference.py. -->\n"


def verbs() -> Iterator[str]:
    for panel, members in PANELS.items():
        yield from ("", f"### {panel}", "", "| Verb | What it does |", "| --- | --- |")
        for verb in members:
            summary = (getdoc(verb) or "").partition("\n")[0]
            yield f"| `{verb.__name__.rstrip('_')}` | {summary} |"


def settings() -> Iterator[str]:
    defaults = Settings.model_construct()
    presets = {name: dict(Settings.load(preset=name)) for name in get_args(Preset)}
    for section, values in defaults:
        if not isinstance(values, Section):
            continue
        yield from ("", f"## {section}", "", "| Name | Default | Meaning |", "| --- | --- | --- |")
        for name, default in values:
            others = "".join(
                f"; `{preset}`: {_spelled(getattr(own[section], name))}"
                for preset, own in presets.items()
                if getattr(own[section], name) != default
            )
            meaning = " ".join((type(values).model_fields[name].description or "").split())
            yield f"| `{name}` | {_spelled(default)}{others} | {meaning} |"


def _spelled(value: object) -> str:
    return "none" if value is None else f"`{json.dumps(value)}`"


def pages() -> dict[Path, str]:
    """What each page should hold."""
    written = {DOCS / "cli.md": verbs(), DOCS / "settings.md": settings()}
    return {
        path: path.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"
        for path, lines in written.items()
    }


if __name__ == "__main__":
    for page, text in pages().items():
        page.write_text(text, "utf-8")
