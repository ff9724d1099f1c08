"""export and erase."""

import sys
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memreel.errors import InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import DEFAULT_STORE, Store, User, opened, say, say_json

if TYPE_CHECKING:
    from memreel.audit.receipts import Erasure

MOST_LISTED = 200


def export(
    user: User,
    store: Store = DEFAULT_STORE,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Instead of stdout.")
    ] = None,
    html: Annotated[
        bool, typer.Option("--html", help="A page to read; also for a FILE that ends in .html.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", hidden=True)] = False,
) -> None:
    """Print all that is held about a user: as JSON that `import` takes back, or as a page."""
    from memreel.interfaces.export_page import page

    with opened(store, user) as memory:
        held = memory.export(user)
    is_page = html or (output and output.suffix.lower() in (".html", ".htm") and not as_json)
    encoded = (page(held) if is_page else held.model_dump_json(indent=1) + "\n").encode()
    if not output:
        sys.stdout.buffer.write(encoded)
        return
    try:
        output.touch(mode=0o600)
        output.write_bytes(encoded)
    except OSError as error:
        raise InvalidInput(f"cannot write {output}: {error.strerror}") from None
    say(f"Exported turns: {len(held.turns):,}, memories: {len(held.memories):,}.", err=True)


def erase(
    user: Annotated[str, typer.Option("--user", "-u", help="Whose data.")],
    store: Store = DEFAULT_STORE,
    turn: Annotated[str | None, typer.Option(help="Only this turn, and what came of it.")] = None,
    mentioning: Annotated[
        str | None, typer.Option(metavar="WORDS", help="Only what is about this, such as a name.")
    ] = None,
    speaker: Annotated[str | None, typer.Option(help="Only what this speaker said.")] = None,
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None,
    scope: Annotated[str | None, typer.Option(help="Only this scope.")] = None,
    until: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only what was said before this.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only list what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print a receipt for verify.")] = False,
) -> None:
    """Destroy a user's data, or a part of it, for good. It lists what would go, and asks."""
    given = {"mentioning": mentioning, "speaker": speaker, "session_id": session}
    given |= {"scope": scope, "until": until}
    selectors: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
    with opened(store, user) as memory:
        if dry_run or not yes:
            preview = memory.erase(user, turn, dry_run=True, **selectors)
            if dry_run:
                return say_json(preview) if as_json else _list(preview, None, err=False)
            if preview.events:
                _list(preview, MOST_LISTED, err=True)
                what = "this" if selectors or turn is not None else "all the data"
                typer.confirm(f"Erase {what} of user {user!r} for good?", abort=True, err=True)
        erased = memory.erase(user, turn, **selectors)
    if as_json:
        return say_json(erased)
    return say(f"Erased turns: {erased.turns:,}, events: {erased.events:,}.")


def _list(preview: "Erasure", most: int | None, *, err: bool) -> None:
    rows = ([one.kind, one.id, one.at, one.speaker, one.text] for one in preview.listed[:most])
    display.table(["", "id", "when", "speaker", "text"], rows, "Nothing matches.", err=err)
    if counts := Counter(one.kind for one in preview.listed):
        cut = " --dry-run lists all." if most and counts.total() > most else ""
        say(f"Would erase: {', '.join(f'{k} {n:,}' for k, n in counts.items())}.{cut}", err=err)
