"""import."""

import io
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, cast

import typer

from memreel.errors import InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import DEFAULT_STORE, Json, Store, opened, say, say_json

if TYPE_CHECKING:
    from memreel.importers import Options


DateOrder = Literal["day-first", "month-first"]
Role = Literal["user", "assistant", "system", "tool"]
Files = Annotated[
    list[Path],
    typer.Argument(
        metavar="FILE...",
        exists=True,
        allow_dash=True,
        help="Files, zip archives, an unpacked export's folder, or - for stdin.",
    ),
]
DefaultUser = Annotated[
    str | None,
    typer.Option("--user", "-u", envvar="MEMREEL_USER", help="For turns that name no user_id."),
]


def import_(
    files: Files,
    store: Store = DEFAULT_STORE,
    user: DefaultUser = None,
    session: Annotated[str | None, typer.Option(help="For turns that name no session.")] = None,
    scope: Annotated[str | None, typer.Option(help="For turns that name no scope.")] = None,
    role: Annotated[Role | None, typer.Option(help="For turns that name no role.")] = None,
    speaker_column: Annotated[
        str | None, typer.Option(metavar="NAME", help="The column or key that says who spoke.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="For turns that have no time.")
    ] = None,
    timezone: Annotated[
        str, typer.Option(metavar="ZONE", help="Of times without an offset, such as Europe/Rome.")
    ] = "UTC",
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
    encoding: Annotated[str | None, typer.Option(help="If not UTF-8, such as cp1252.")] = None,
    wait: Annotated[bool, typer.Option(help="Wait until the turns have become memories.")] = True,
    sleep: Annotated[
        bool, typer.Option("--sleep", help="Then consolidate, as sleep does.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Add the new turns of JSON Lines, JSON or CSV files, or of chat exports.

    It reads ChatGPT, Claude.ai, OpenAI, Anthropic, ShareGPT, mem0 and `export` files as they come.
    If a line is bad, it keeps the others and exits with 1.
    """
    from memreel.events.checks import label_of
    from memreel.interfaces.cli.loading import Tally, form, load

    if sleep and not wait:
        raise InvalidInput("--sleep has to wait for the turns, so it cannot go with --no-wait")
    options = _options(user, session, at, timezone, date_order, encoding)
    options = replace(options, role=role, speaker_column=speaker_column)
    scope = None if scope is None else label_of(scope, "--scope")
    paths = [path for given in files for path in _files_at(given)]
    tally = Tally()
    with opened(store, create=True) as memory:
        for path in paths:
            load(memory, _stdin() if path == Path("-") else path, options, tally, scope)
        # Before the wait, which is long and may fail: the turns are safe either way.
        for line in tally.lines():
            say(line, err=as_json)
        report = form(memory, tally, sleep=sleep) if wait and tally.users else None
    if as_json:
        say_json(vars(tally) | {"report": report})
    elif report and (tally.added or sleep or report.formed):
        display.report(report)
    if tally.rejected:
        raise typer.Exit(1)


def _options(
    user: str | None,
    session: str | None,
    at: str | None,
    timezone: str,
    date_order: DateOrder | None,
    encoding: str | None,
) -> "Options":
    """A bad option is refused once here, instead of once for every turn."""
    from zoneinfo import ZoneInfo

    from memreel.events.messages import turns_from
    from memreel.importers import Options
    from memreel.importers.times import moment_of

    options = Options(user_id=user, session_id=session, date_order=date_order)
    try:
        options = options if timezone == "UTC" else replace(options, timezone=ZoneInfo(timezone))
    except (LookupError, ValueError, OSError):
        raise InvalidInput(f"--timezone: {timezone!r} is not a zone such as Europe/Rome") from None
    try:
        if encoding and io.TextIOWrapper(io.BytesIO(), encoding):
            options = replace(options, encoding=encoding)
    except LookupError:
        raise InvalidInput(f"--encoding: {encoding!r} is not one such as cp1252") from None
    options = replace(options, at=None if at is None else moment_of(at, options))
    someone = "someone" if user is None else user
    turns_from({"user_id": someone, "session_id": session, "at": options.at, "content": ""})
    return options


def _stdin() -> io.BufferedReader:
    """The reader peeks at a file's first bytes, which not every stand-in for stdin allows."""
    return io.BufferedReader(cast(io.RawIOBase, sys.stdin.buffer))


def _files_at(path: Path) -> Iterator[Path]:
    """Some browsers unpack an export as they download it."""
    from memreel.importers.files import EXPORT_NAMES

    if not path.is_dir():
        yield path
    elif exports := sorted(path.glob(EXPORT_NAMES)):
        yield from exports
    else:
        raise InvalidInput(f"{path} is a folder without conversations.json; name the files in it")
