"""`memreel serve`."""

import os
import signal
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from memreel.errors import InvalidInput, MemreelError
from memreel.interfaces.cli.common import DEFAULT_STORE, Store, open_service, say


def serve(
    store: Store = DEFAULT_STORE,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Any but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8700,
    tokens: Annotated[
        Path | None,
        typer.Option(
            envvar="MEMREEL_TOKENS_FILE",
            metavar="FILE",
            help="A TOML file of tokens, with what each may read and write.",
        ),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Also answer to this name, as behind a proxy."),
    ] = None,
    max_backlog: Annotated[
        int, typer.Option(min=1, help="Refuse new turns while this many are not yet summarised.")
    ] = 100_000,
    worker: Annotated[bool, typer.Option(help="On Kafka, be one of the workers too.")] = True,
    advertise: Annotated[
        str | None,
        typer.Option(
            envvar="MEMREEL_ADVERTISE",
            metavar="URL",
            help="On Kafka, where other servers reach this one.",
        ),
    ] = None,
    peer: Annotated[
        list[str] | None,
        typer.Option(
            envvar="MEMREEL_PEERS",
            metavar="URL|NETWORK",
            help="Forward requests to their owner if it is here.",
        ),
    ] = None,
) -> None:
    """Serve the HTTP API and the inspector. MEMREEL_TOKEN sets a bearer token with all rights."""
    try:
        from memreel.interfaces import http
    except ModuleNotFoundError as error:
        raise MemreelError(
            f"the server needs {error.name}; install it with `pip install 'memreel[server]'`"
        ) from None
    from memreel.events.checks import checked

    keys = http.read_tokens(tokens) if tokens else []
    if secret := os.environ.get("MEMREEL_TOKEN"):
        with checked("MEMREEL_TOKEN"):
            keys.append(http.Token.model_validate({"token": secret}))
    elif secret is not None and not keys:
        raise InvalidInput("MEMREEL_TOKEN is empty; unset it to serve without a token")

    # uvicorn raises the signal again once it has stopped, which must not skip closing the store.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with open_service(store) as memory, suppress(KeyboardInterrupt):
        http.serve(
            memory,
            host=host,
            port=port,
            tokens=keys,
            allowed_hosts=allow_host or (),
            max_backlog=max_backlog,
            worker=worker,
            advertise=advertise,
            peers=peer or (),
            on_listening=lambda url: say(f"Serving {store} and its inspector at {url}"),
        )
