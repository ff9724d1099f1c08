"""What a request passes before any route sees it: its Host, its Origin and its token."""

import time
from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from memreel.diagnostics import logger, whereabouts
from memreel.interfaces.http.access import Keyring
from memreel.interfaces.http.metrics import Traffic
from memreel.interfaces.http.problems import problem

ANY_HOST = "*"
UNROUTED = "memreel.label"
"""In a request's scope: what the metrics call it, if no route of this server answered."""

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),  # what is erased must not live on in a browser's cache
]


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Gate:
    """Every path needs a token unless it is listed as `public`, so a new route starts closed."""

    def __init__(
        self,
        app: ASGIApp,
        *,
        keyring: Keyring,
        allowed_hosts: Collection[str],
        public: Collection[str],
        traffic: Traffic,
    ) -> None:
        self._app, self._keyring, self._public, self._traffic = app, keyring, public, traffic
        self._hosts = {ANY_HOST if host == ANY_HOST else _name(host) for host in allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()

        async def stamped(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
                route = getattr(scope.get("route"), "path", scope.get(UNROUTED, "other"))
                self._traffic.note(str(route), message["status"], time.perf_counter() - started)
            await send(message)

        try:
            self._admit(scope)
            await self._app(scope, receive, stamped)
        except HTTPException as refusal:
            await problem(refusal)(scope, receive, stamped)
        except Exception as error:  # noqa: BLE001 - the server would log its message, users' text and all
            name = type(error).__name__
            logger.error("a request crashed", error=name, where=whereabouts(error))
            await problem(HTTPException(500, f"an unexpected {name}"))(scope, receive, stamped)

    def _admit(self, scope: Scope) -> None:
        headers = Headers(scope=scope)
        if ANY_HOST not in self._hosts:
            self._check_site(headers.get("host", ""), headers.get("origin"))
        if scope["path"].removeprefix(scope.get("root_path", "")) not in self._public:
            caller = self._keyring.caller(headers.get("authorization", ""))
            scope.setdefault("state", {})["caller"] = caller

    def _check_site(self, host: str, origin: str | None) -> None:
        """Any page in a local browser can reach loopback, directly or by rebinding its own name."""
        if not (is_loopback(_name(host)) or _name(host) in self._hosts):
            raise HTTPException(403, "Host: not a name of this server; add it with --allow-host")
        if origin is not None:
            _, _, site = origin.partition("://")
            if site.lower() != host.lower() and _name(site) not in self._hosts:
                raise HTTPException(403, "Origin: pages of other sites may not call this server")


def _name(host: str) -> str:
    """`example.org:8700` without the port."""
    try:
        return urlsplit(f"//{host}").hostname or "?"
    except ValueError:
        return "?"
