"""The ASGI app: the one place where routes, gate and store are put together."""

from collections.abc import Collection, Iterable
from importlib.metadata import version

from fastapi import FastAPI

from memreel.errors import InvalidInput
from memreel.interfaces.http import audit, inspection, lending, operation, verbs
from memreel.interfaces.http.access import Keyring, Token
from memreel.interfaces.http.forwarding import Forwarding
from memreel.interfaces.http.gate import ANY_HOST, Gate
from memreel.interfaces.http.peers import Peers
from memreel.interfaces.http.problems import answer_failures
from memreel.interfaces.http.service import MAX_BACKLOG, Service
from memreel.store.asynchronous import AsyncMemory
from memreel.store.memory import Memory


def create_app(
    memory: Memory,
    *,
    tokens: Iterable[Token] = (),
    allowed_hosts: Collection[str] = (),
    max_backlog: int = MAX_BACKLOG,
    advertise: str | None = None,
    peers: Collection[str] = (),
) -> FastAPI:
    """The API and the inspector over `memory`, which remains the caller's to close.

    With no `tokens`, every caller may do everything. `allowed_hosts` are the names that the app
    answers to besides loopback's. `"*"` among them allows any, and needs a token.

    On Kafka, servers share the users out: the others reach this one at the URL `advertise`, and it
    forwards to those among `peers`, which are URLs or networks.
    """
    keyring = Keyring(tokens)
    if ANY_HOST in allowed_hosts and not keyring:
        raise InvalidInput(
            "serving beyond loopback needs a bearer token; set MEMREEL_TOKEN, or give --tokens"
        )
    app = FastAPI(
        title="memreel",
        summary="Long-term memory for LLM agents that can be replayed",
        version=version("memreel"),
        docs_url=None,  # FastAPI's two viewers load their scripts from other sites
        redoc_url=None,
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.service = service = Service(AsyncMemory(memory), max_backlog)
    app.include_router(verbs.router)
    app.include_router(audit.router)
    app.include_router(operation.router)
    app.include_router(operation.probes)
    app.include_router(inspection.router)
    app.include_router(inspection.page)
    answer_failures(app)
    if advertise is not None or peers:
        others = Peers(memory._node, advertise, peers)
        allowed_hosts = [*allowed_hosts, *others.own_names]
        app.include_router(lending.router)
        app.add_middleware(Forwarding, peers=others)
    app.add_middleware(
        Gate,
        keyring=keyring,
        allowed_hosts=allowed_hosts,
        public={"/health", "/ready", "/openapi.json", *inspection.PAGE_PATHS},
        traffic=service.traffic,
    )
    return app
