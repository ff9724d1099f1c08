"""Running the app: a socket, a worker and uvicorn."""

import socket
import threading
from collections.abc import Callable, Collection, Iterable

import uvicorn

from memreel.errors import InvalidInput
from memreel.interfaces.http.access import Token
from memreel.interfaces.http.app import create_app
from memreel.interfaces.http.gate import ANY_HOST, is_loopback
from memreel.interfaces.http.service import MAX_BACKLOG
from memreel.store.memory import Memory

SHUTDOWN_TIMEOUT_S = 10
KEEP_ALIVE_S = 75
"""Longer than clients and proxies keep an idle connection, or a request could meet its closing."""


def serve(
    memory: Memory,
    *,
    host: str = "127.0.0.1",
    port: int = 8700,
    tokens: Iterable[Token] = (),
    allowed_hosts: Collection[str] = (),
    max_backlog: int = MAX_BACKLOG,
    worker: bool = True,
    advertise: str | None = None,
    peers: Collection[str] = (),
    on_listening: Callable[[str], object] | None = None,
) -> None:
    """Serve until SIGINT or SIGTERM. Any `host` but loopback needs a token.

    With `worker`, this process is also a writer of the store, and resumes what is unfinished.
    `on_listening` is given the server's URL, which tells the port if `port` is 0.
    `advertise` and `peers` are those of `create_app`.
    """
    tokens, is_open = list(tokens), not is_loopback(host)
    if is_open and not (tokens and allowed_hosts):
        allowed_hosts = [ANY_HOST]
    if peers and worker and advertise is None:
        raise InvalidInput(
            "--peer needs --advertise, the URL at which the others reach this server"
        )
    if advertise is not None and not worker:
        raise InvalidInput("--advertise cannot go with --no-worker: only a worker owns partitions")
    app = create_app(
        memory,
        tokens=tokens,
        allowed_hosts=allowed_hosts,
        max_backlog=max_backlog,
        advertise=advertise,
        peers=peers,
    )
    config = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_S,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_S,
    )
    stop = threading.Event()
    with _listen(host, port) as listener:
        if worker:
            threading.Thread(target=memory.work, args=[stop], daemon=True).start()
        if on_listening:
            name = f"[{host}]" if ":" in host else host
            on_listening(f"http://{name}:{listener.getsockname()[1]}")
        try:
            uvicorn.Server(config).run([listener])
        finally:
            stop.set()


def _listen(host: str, port: int) -> socket.socket:
    """Bound here, because uvicorn answers a port in use by ending the process."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise InvalidInput(f"cannot listen on {host}, port {port}: {error.strerror}") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listener
