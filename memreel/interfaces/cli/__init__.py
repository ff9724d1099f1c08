"""The command line. Verbs import what is heavy when they run, so `--help` is quick."""

import io
import logging
import os
import sys
from collections.abc import Callable
from importlib.metadata import version as installed_version
from pathlib import Path
from typing import Annotated

import typer

from memreel.errors import MemreelError
from memreel.interfaces.cli import auditing, editing, operating, privacy, recalling, remembering
from memreel.interfaces.cli.common import say
from memreel.interfaces.cli.demo import demo
from memreel.interfaces.cli.hooks import hooks
from memreel.interfaces.cli.importing import import_
from memreel.interfaces.cli.models import models
from memreel.interfaces.cli.serving import serve

PANELS: dict[str, list[Callable[..., None]]] = {
    "Remember": [demo, import_, remembering.add, remembering.flush, remembering.sleep],
    "Recall": [
        recalling.search,
        recalling.context,
        recalling.profile,
        recalling.get,
        recalling.memories,
        recalling.users,
    ],
    "Edit": [
        editing.correct,
        editing.forget,
        editing.pin,
        editing.restore,
        editing.rewind,
    ],
    "Privacy": [privacy.export, privacy.erase],
    "Audit": [
        auditing.why,
        auditing.recalls,
        auditing.log,
        auditing.replay,
        auditing.diff,
        auditing.sql,
        auditing.fingerprint,
        auditing.verify,
    ],
    "Operate": [
        serve,
        operating.mcp,
        hooks,
        models,
        operating.worker,
        operating.status,
        operating.stats,
        operating.rebuild,
        operating.copy,
        operating.reprocess,
    ],
}

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for panel, verbs in PANELS.items():
    for verb in verbs:
        app.command(verb.__name__.rstrip("_"), rich_help_panel=panel)(verb)
app.command("events", hidden=True)(auditing.log)  # the library's name for it


def _show_version(wanted: bool) -> None:
    if wanted:
        say(f"memreel {installed_version('memreel')}")
        raise typer.Exit


@app.callback()
def options(
    config: Annotated[Path | None, typer.Option(help="A TOML file of settings.")] = None,
    preset: Annotated[
        str | None, typer.Option(help="default, lean, paper or multilingual.")
    ] = None,
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="Log more.")] = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Long-term memory for LLM agents that can be replayed."""
    given = {"MEMREEL_CONFIG": config, "MEMREEL_PRESET": preset}
    os.environ.update({name: str(value) for name, value in given.items() if value})
    logger = logging.getLogger("memreel")
    logger.handlers = [logging.StreamHandler()]
    logger.setLevel(logging.INFO if verbose else logging.WARNING)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="memreel")
    except MemreelError as error:
        say(f"memreel: {error}", err=True)
        sys.exit(1)
