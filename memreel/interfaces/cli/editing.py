"""correct, forget, pin, restore and rewind."""

from typing import TYPE_CHECKING, Annotated

import typer

from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    Json,
    MemoryId,
    Store,
    User,
    opened,
    say,
    say_json,
)

if TYPE_CHECKING:
    from memreel.search.results import Remembered


def correct(
    memory_id: MemoryId,
    text: Annotated[str, typer.Argument(help="What it should say.")],
    user: User,
    store: Store = DEFAULT_STORE,
    as_json: Json = False,
) -> None:
    """Replace a memory's text. Its sources and metadata remain."""
    with opened(store, user) as memory:
        _show("Corrected", memory.correct(memory_id, text, user), as_json)


def forget(
    memory_id: MemoryId, user: User, store: Store = DEFAULT_STORE, as_json: Json = False
) -> None:
    """Never return a memory, or a turn, again. It stays in the log, and can be restored."""
    with opened(store, user) as memory:
        gone = memory.forget(memory_id, user)
    say_json(gone) if as_json else say(f"Forgot {', '.join(dict.fromkeys([memory_id, *gone]))}.")


def pin(
    memory_id: MemoryId,
    user: User,
    store: Store = DEFAULT_STORE,
    off: Annotated[bool, typer.Option("--off", help="Take the pin out.")] = False,
    as_json: Json = False,
) -> None:
    """Keep a memory active, whatever time or a later statement would do to it."""
    with opened(store, user) as memory:
        _show("Unpinned" if off else "Pinned", memory.pin(memory_id, user, not off), as_json)


def restore(
    memory_id: MemoryId, user: User, store: Store = DEFAULT_STORE, as_json: Json = False
) -> None:
    """Make a superseded, merged, faded or forgotten memory active again."""
    with opened(store, user) as memory:
        _show("Restored", memory.restore(memory_id, user), as_json)


def rewind(
    to: Annotated[str, typer.Option(metavar="POINT", help="A seq or an ISO time.")],
    user: User,
    store: Store = DEFAULT_STORE,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the diff.")] = False,
    as_json: Json = False,
) -> None:
    """Go back to an earlier state. Later events stay in the log, so this can be undone."""
    with opened(store, user) as memory:
        difference = memory.rewind(user, to, dry_run=dry_run)
    if as_json:
        return say_json(difference)
    display.diff(difference)
    return say("Nothing was changed." if dry_run else f"To undo: rewind --to {difference.before}")


def _show(done: str, memory: "Remembered", as_json: bool) -> None:
    say_json(memory) if as_json else say(f"{done} {memory.id} ({memory.status}): {memory.text}")
