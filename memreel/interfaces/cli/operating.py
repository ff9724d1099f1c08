"""mcp, worker, status, stats, rebuild, copy and reprocess."""

import signal
import threading
import time
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from memreel.errors import InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    Also,
    Json,
    Store,
    User,
    UserOrAll,
    open_service,
    opened,
    say,
    say_json,
)

Location = Annotated[str, typer.Argument(help="A folder, a kafka:// address or a .jsonl archive.")]


def mcp(
    user: User,
    store: Store = DEFAULT_STORE,
    scope: Annotated[
        str | None, typer.Option(help="Write to this scope, and see no other.")
    ] = None,
    also: Also = None,
) -> None:
    """Serve one user's memory to an MCP client, over stdio."""
    if not find_spec("mcp"):
        raise InvalidInput("`memreel mcp` needs the mcp extra: pip install 'memreel[mcp]'")
    from memreel.interfaces.mcp import serve

    with open_service(store) as memory:
        serve(memory, user, scope=scope, also=also or ())


def worker(store: Store = DEFAULT_STORE) -> None:
    """Turn the inbox into events, until SIGTERM or Ctrl-C. On Kafka, workers share partitions."""
    stop = threading.Event()
    for kind in (signal.SIGTERM, signal.SIGINT):
        signal.signal(kind, lambda *_: stop.set())
    with open_service(store) as memory:
        say("The worker is running.", err=True)
        memory.work(stop)


def status(store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Show lag, pending work and failures. Exits with 1 if a user's stream is damaged."""
    with opened(store) as memory:
        health = memory.status()
    if as_json:
        say_json(health)
    else:
        counts = ((name, value) for name, value in health if isinstance(value, int))
        display.table(["", ""], ([name.replace("_", " "), f"{n:,}"] for name, n in counts))
        display.table(["user", "last problem"], health.problems.items(), "No problems.")
        for advice in health.advice:
            say(advice)
    raise typer.Exit(1 if health.damaged else 0)


def stats(store: Store = DEFAULT_STORE, user: UserOrAll = None, as_json: Json = False) -> None:
    """Show what compression and forgetting saved, and what an LLM cost."""
    with opened(store, user) as memory:
        figures = memory.stats(user)
    say_json(figures) if as_json else display.stats({"": figures})


def rebuild(store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """Make every projection again from the log. No model is loaded."""
    started = time.perf_counter()
    with opened(store) as memory:
        memory.rebuild()
        health = memory.status()
    done = {"users": health.users, "events": health.events}
    took = f"Rebuilt from {health.events:,} events in {time.perf_counter() - started:.1f} s."
    say_json(done) if as_json else say(took)


def copy(source: Location, destination: Location, as_json: Json = False) -> None:
    """Copy a store, back it up, or bring an earlier copy up to date."""
    import memreel

    copied = memreel.copy(source, destination)
    say_json(copied) if as_json else say(f"Users: {copied.users:,}, new events: {copied.events:,}.")
    if copied.left_in_inbox:
        left = f"{copied.left_in_inbox:,} records were still in the source's inbox"
        say(f"memreel: {left}; let a worker take them in, and copy again", err=True)
        raise typer.Exit(1)


def reprocess(
    into: Annotated[str, typer.Option(help="The new store: a folder, or a kafka:// address.")],
    store: Store = DEFAULT_STORE,
    user: UserOrAll = None,
    config: Annotated[Path | None, typer.Option(help="The new store's settings.")] = None,
    preset: Annotated[str | None, typer.Option(help="The new store's preset.")] = None,
    shown: Annotated[int, typer.Option(min=0, help="How many changes to list per user.")] = 20,
    as_json: Json = False,
) -> None:
    """Run the recorded history through other settings or models, and compare the outcomes."""
    from memreel import Settings

    settings = Settings.load(config, **({"preset": preset} if preset else {}))
    with opened(store, user) as memory:
        comparisons = memory.reprocess(into, settings, user_id=user)
    if as_json:
        return say_json(comparisons)
    for compared in comparisons:
        display.line((compared.user_id, "bold"), f": {len(compared.changes):,} memories differ")
        display.stats({"before": compared.before, "after": compared.after})
        for change in compared.changes[:shown]:
            display.change(change)
        for seq in compared.unmatched_edits:
            say(f"The edit at #{seq} found no memory to apply to.")
    return None
