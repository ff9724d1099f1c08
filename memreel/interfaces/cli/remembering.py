"""add, flush and sleep."""

import json
import sys
from typing import Annotated, Any

import typer

from memreel.errors import InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    Json,
    Now,
    Store,
    User,
    UserOrAll,
    opened,
    say,
    say_json,
)

Metadata = Annotated[
    str | None, typer.Option(metavar="JSON", help='An object, such as {"channel": "web"}.')
]


def add(
    text: Annotated[str, typer.Argument(help="What was said, or - to read it from stdin.")],
    user: User,
    store: Store = DEFAULT_STORE,
    role: Annotated[str, typer.Option(help="user, assistant, system or tool.")] = "user",
    name: Annotated[str | None, typer.Option(help="The speaker.")] = None,
    session: Annotated[str | None, typer.Option(help="The conversation it belongs to.")] = None,
    at: Annotated[str | None, typer.Option(metavar="TIME", help="When it was said.")] = None,
    turn_id: Annotated[str | None, typer.Option("--id", help="Makes a retry harmless.")] = None,
    metadata: Metadata = None,
    scope: Annotated[str | None, typer.Option(help="The project or agent it belongs to.")] = None,
    as_json: Json = False,
) -> None:
    """Store one turn, and print its id. It can be searched at once."""
    content = sys.stdin.read() if text == "-" else text
    message = {"id": turn_id, "role": role, "name": name, "content": content}
    with opened(store, create=True) as memory:
        ids = memory.add(message, user, session, at, parsed(metadata), scope=scope)
    if not ids:
        raise InvalidInput("the turn with this id was erased, and is not stored again")
    say_json(ids) if as_json else say(ids[0])


def flush(store: Store = DEFAULT_STORE, user: UserOrAll = None, as_json: Json = False) -> None:
    """Make memories of every turn that is still waiting."""
    with opened(store, user) as memory:
        report = memory.flush(user)
    say_json(report) if as_json else display.report(report)


def sleep(
    store: Store = DEFAULT_STORE, user: UserOrAll = None, now: Now = None, as_json: Json = False
) -> None:
    """Flush, then resolve conflicts, fuse, and let memories fade."""
    with opened(store, user) as memory:
        report = memory.sleep(user, now)
    say_json(report) if as_json else display.report(report)


def parsed(metadata: str | None) -> Any:
    try:
        return None if metadata is None else json.loads(metadata)
    except (ValueError, RecursionError):
        raise InvalidInput(
            '--metadata: must be a JSON object, such as {"channel": "web"}'
        ) from None
