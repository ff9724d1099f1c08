"""`memreel hooks`."""

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Annotated

import typer

from memreel.interfaces.cli.common import DEFAULT_STORE, Also, Store, User, say
from memreel.store.opening import is_served

TIMEOUT_S = 30


def hooks(
    user: User,
    store: Store = DEFAULT_STORE,
    scope: Annotated[str | None, typer.Option(help="Keep to one scope, such as a project.")] = None,
    also: Also = None,
    max_tokens: Annotated[int, typer.Option(min=0, max=2000, help="For each prompt.")] = 1000,
) -> None:
    """Print the settings that give Claude Code a memory. They are quickest with a server."""
    from memreel.events.checks import label_of
    from memreel.integrations import claude_code

    hook = {
        "store": store if "://" in store else str(Path(store).expanduser().absolute()),
        "user_id": label_of(user, "--user"),
        "scope": scope and label_of(scope, "--scope"),
        "also": [label_of(stream, "--also") for stream in also or ()],
        "max_tokens": max_tokens,
    }
    given = json.dumps({name: value for name, value in hook.items() if value not in (None, [])})
    # Without -P, a module in the project that Claude has open could stand in for one of Python's.
    python = [sys.executable, "-P", "-m", claude_code.__name__, given]
    command = shlex.join([*_settings_for(store), *python])
    entry = [{"hooks": [{"type": "command", "command": command, "timeout": TIMEOUT_S}]}]
    say(json.dumps({"hooks": dict.fromkeys(claude_code.EVENTS, entry)}, indent=2))


def _settings_for(store: str) -> list[str]:
    """A hook that opens the store itself needs the `--config` and `--preset` of this command."""
    config, preset = os.environ.get("MEMREEL_CONFIG"), os.environ.get("MEMREEL_PRESET")
    chosen = {"CONFIG": config and Path(config).expanduser().absolute(), "PRESET": preset}
    variables = [f"MEMREEL_{name}={value}" for name, value in chosen.items() if value]
    return ["env", *variables] if variables and not is_served(store) else []
