"""The other servers of a store: which of them may be called, and calling one."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from hashlib import sha256
from ipaddress import ip_address, ip_network
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

import httpx2
from fastapi import HTTPException, Response

from memreel.diagnostics import logger
from memreel.errors import InvalidInput
from memreel.interfaces.http.access import Caller
from memreel.runtime.node import Node

if TYPE_CHECKING:  # a folder should not pay for the import
    from memreel.log.kafka.sharing import Sharing

PREFIX = "/peer"
"""Before a forwarded path. A server that would not check the rights has no such route."""
RIGHTS, PARTITIONS = "memreel-rights", "memreel-partitions"
CONNECT_TIMEOUT_S = 2.0
ANSWER_TIMEOUT_S = 120.0
WATCH_EVERY_S = 0.25
SHUN_S = {"down": 0.5, "refusing": 10.0}

_READS = {"search", "context", "profile", "sql", "verify", "recall"}
"""Posted, but harmless if done twice."""
_LONG = {"flush", "sleep", "erase", "verify", "stats", "status", "users"}
_PASSED_ON = ("content-type", "content-disposition", "memreel-error", "retry-after")


class Ask(NamedTuple):
    """A request, as it can be put to any server."""

    caller: Caller
    authorization: str
    method: str
    path: str
    query: str = ""
    body: bytes = b""
    partitions: frozenset[int] | None = None
    """If it is about every user: those of these partitions."""


class Unanswered(Exception):
    """The request may be put elsewhere: that server did not do it, or it only reads."""


class Peers:
    def __init__(self, node: Node, advertise: str | None, allowed: Collection[str]) -> None:
        self._address = "" if advertise is None else _origin(advertise)
        if self._address is None or urlsplit(self._address).hostname in ("0.0.0.0", "::"):
            raise InvalidInput("--advertise: must be a URL that others reach, as http://host:8700")
        self.own_names = [urlsplit(self._address).netloc] if self._address else []
        self._origins = {_origin(one) for one in allowed if "://" in one}
        try:
            self._networks = [ip_network(one) for one in allowed if "://" not in one]
        except ValueError:
            self._origins.add(None)
        if None in self._origins:
            raise InvalidInput("--peer: must be like http://host:8700, or a network as 10.0.0.0/24")
        if not (shared := getattr(node.log, "shared", None)):
            raise InvalidInput("--peer and --advertise need a store on Kafka")
        self.sharing: Sharing = shared(self._address, node.catalog.scrub)
        self.handover_s = 2 * node.settings.kafka.session_timeout_s
        self._shunned: dict[str, tuple[float, str]] = {}
        self._verdicts: dict[str, bool] = {}
        self._client: httpx2.AsyncClient | None = None

    def owner(self, partition: int) -> str | None:
        """Its address; empty if this server is to answer, and None while nobody owns it."""
        if (address := self.sharing.owners.get(partition)) is None:
            return None
        return address if address != self._address and self._allows(address) else ""

    def own(self) -> frozenset[int]:
        return frozenset(n for n in self.sharing.owners if self.owner(n) == "")

    def is_refusing(self, address: str) -> bool:
        return self._shun(address) == "refusing"

    def seal(self, caller: Caller) -> str:
        """Two servers agree on it if they have one store, and give the token the same rights."""
        return sha256(f"{self.sharing.store_id} {caller.model_dump_json()}".encode()).hexdigest()

    async def ask(self, address: str, ask: Ask) -> Response:
        if self._shun(address):
            raise Unanswered
        try:
            answer = await self._while_a_member(address, ask)
        except (httpx2.HTTPError, TimeoutError) as error:
            self._shunned[address] = time.monotonic(), "down"
            is_unsent = isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)
            if is_unsent or ask.method == "GET" or _verb(ask) in _READS:
                raise Unanswered from None
            raise HTTPException(
                503,
                "the server that owns this user stopped answering, and may have done it; "
                "send it again, with the same ids",
                {"Memreel-Error": "StorageError", "Retry-After": "1"},
            ) from None
        if answer.status_code in (401, 404, 421) and "memreel-error" not in answer.headers:
            logger.warning("a peer has other tokens or another store", peer=address)
            self._shunned[address] = time.monotonic(), "refusing"
            raise Unanswered
        headers = {name: answer.headers[name] for name in _PASSED_ON if name in answer.headers}
        return Response(answer.content, answer.status_code, headers)

    async def close(self) -> None:
        client, self._client = self._client, None
        if client:
            await client.aclose()

    async def _while_a_member(self, address: str, ask: Ask) -> httpx2.Response:
        """A frozen server takes connections and never answers. The group notices."""
        sending = asyncio.ensure_future(self._send(address, ask))
        try:
            while not (await asyncio.wait([sending], timeout=WATCH_EVERY_S))[0]:
                if address not in self.sharing.members:
                    raise TimeoutError
            return sending.result()
        finally:
            sending.cancel()

    async def _send(self, address: str, ask: Ask) -> httpx2.Response:
        # Neither a proxy from the environment nor a redirect may take a token elsewhere.
        self._client = self._client or httpx2.AsyncClient(
            trust_env=False, follow_redirects=False, limits=httpx2.Limits(keepalive_expiry=30)
        )
        headers = {RIGHTS: self.seal(ask.caller), "content-type": "application/json"}
        if ask.authorization.isascii() and ask.authorization:
            headers["authorization"] = ask.authorization
        if ask.partitions is not None:
            headers[PARTITIONS] = ",".join(map(str, ask.partitions))
        timeout_s = None if _verb(ask) in _LONG else ANSWER_TIMEOUT_S
        return await self._client.request(
            ask.method,
            httpx2.URL(address, path=PREFIX + ask.path, query=ask.query.encode() or None),
            content=ask.body,
            headers=headers,
            timeout=httpx2.Timeout(timeout_s, connect=CONNECT_TIMEOUT_S),
        )

    def _shun(self, address: str) -> str | None:
        since, why = self._shunned.get(address, (0.0, ""))
        return why if why and time.monotonic() - since < SHUN_S[why] else None

    def _allows(self, address: str) -> bool:
        """Whoever may join the group may claim any address, so the claim alone is not enough."""
        if address not in self._verdicts:
            is_allowed = address in self._origins
            with suppress(ValueError):  # a name could resolve to anything
                if address and _origin(address) == address:
                    host = ip_address(urlsplit(address).hostname or "")
                    is_allowed |= any(host in network for network in self._networks)
            if address and not is_allowed:
                logger.warning(
                    "an owner is not among --peer, so its users are mirrored here", owner=address
                )
            self._verdicts[address] = is_allowed
        return self._verdicts[address]


def _verb(ask: Ask) -> str:
    return ask.path.rpartition("/")[2]


def _origin(url: str) -> str | None:
    """In one spelling, if it is a scheme, a host and a port, and nothing more."""
    try:
        parts = httpx2.URL(url)
    except httpx2.InvalidURL:
        return None
    is_bare = parts.raw_path == b"/" and not (parts.userinfo or parts.fragment)
    if (
        parts.scheme in ("http", "https")
        and parts.raw_host
        and is_bare
        and 0 < (parts.port or 1) < 2**16
    ):
        return f"{parts.scheme}://{parts.netloc.decode()}"
    return None
