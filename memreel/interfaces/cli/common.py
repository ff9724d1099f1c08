"""What the verbs share: their options, opening a store, and printing."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated, Any

import typer
from pydantic_core import to_json

from memreel.errors import InvalidInput
from memreel.store.opening import IDLE_SLEEP_S, is_served

if TYPE_CHECKING:
    from memreel import Memory

DEFAULT_STORE = "memory"

Store = Annotated[
    str,
    typer.Option(
        "--store",
        "-s",
        envvar="MEMREEL_STORE",
        help="A folder, kafka://host:9092/prefix or a server's URL.",
    ),
]
User = Annotated[str, typer.Option("--user", "-u", envvar="MEMREEL_USER", help="Whose memory.")]
UserOrAll = Annotated[str | None, typer.Option("--user", "-u", help="One user, instead of all.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]
MemoryId = Annotated[str, typer.Argument(metavar="MEMORY", help="A memory's id.")]
AsOf = Annotated[
    str | None, typer.Option(metavar="POINT", help="What was known then: a seq or an ISO time.")
]
Scope = Annotated[str | None, typer.Option(help="Only this scope, and what was said in none.")]
Also = Annotated[
    list[str] | None, typer.Option(metavar="USER", help="Read this stream too, such as a team's.")
]
Now = Annotated[str | None, typer.Option(metavar="TIME", help="Act as if it were this ISO time.")]

# Escape sequences and direction overrides in a user's text would otherwise act on the terminal.
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


@contextmanager
def opened(store: str, user: str | None = None, *, create: bool = False) -> Iterator["Memory"]:
    """Unless it may `create`, a mistyped store or user is an error, and not an empty answer."""
    from memreel import Memory
    from memreel.log import require_store

    if not create:
        require_store(store)
    with Memory(store) as memory:
        if user is not None and not create:
            memory.seq_at(user)
        yield memory


def open_service(store: str) -> "Memory":
    """For a process that stays up: it sleeps idle users, unless the settings say when."""
    from memreel import Memory, Settings

    if is_served(store):
        raise InvalidInput("--store: this command needs the store itself, and not a server")
    return Memory(store, Settings.load().sleeping_when_idle(IDLE_SLEEP_S))


def harmless(text: str) -> str:
    return _CONTROLS.sub("\N{REPLACEMENT CHARACTER}", text)


def say(text: object, *, err: bool = False) -> None:
    print(harmless(str(text)), file=sys.stderr if err else sys.stdout, flush=True)


def say_json(value: Any) -> None:
    """On one line, so that a stream of values is JSON Lines."""
    sys.stdout.buffer.write(to_json(value, fallback=str, inf_nan_mode="null", bytes_mode="base64"))
    print(flush=True)
