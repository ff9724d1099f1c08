"""Servers that share one store, each with a mirror of its own, on real sockets."""

import socket
import threading
from contextlib import ExitStack

import httpx
import uvicorn

from memreel.interfaces.http import Token, create_app
from tests.kafka.support import working
from tests.logs import eventually

ADMIN = "admin-0123456789abcdef"


class Server:
    def __init__(self, site, *, tokens=(), peers=("127.0.0.0/8",), worker=True, **kafka):
        self._open = stack = site._stack.enter_context(ExitStack())
        self.memory = stack.enter_context(site.memory(**kafka))
        listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self.url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        tokens = [Token(token=ADMIN), *tokens]
        advertise = self.url if worker else None
        app = create_app(self.memory, tokens=tokens, advertise=advertise, peers=peers)
        self.peers = app.user_middleware[-1].kwargs["peers"]
        if worker:
            stack.enter_context(working(self.memory))
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
        (thread := threading.Thread(target=server.run, args=[[listener]])).start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        self.client = stack.enter_context(httpx.Client(base_url=self.url, timeout=120))

    def ask(self, method, path, token=ADMIN, **fields):
        carried = {"params" if method == "GET" else "json": fields}
        path = path if path.startswith("/") else f"/v1/{path}"
        headers = {"Authorization": f"Bearer {token}"}
        return self.client.request(method, path, headers=headers, **carried)

    def get(self, path, **fields):
        return self._json(self.ask("GET", path, **fields))

    def post(self, path, **fields):
        return self._json(self.ask("POST", path, **fields))

    def texts(self, query, user_id, **fields):
        hits = self.post("search", query=query, user_id=user_id, **fields)["hits"]
        return " ".join(hit["text"] for hit in hits)

    def mirrored(self):
        return set(self.memory._node.log.journal.heads())

    def owned(self, user_ids):
        sharing = self.peers.sharing
        return [u for u in user_ids if sharing.owners.get(sharing.home(u)) == self.url]

    def stop(self):
        self._open.close()

    @staticmethod
    def _json(response):
        assert response.status_code == 200, response.text
        return response.json()


def settled(*servers, others=()):
    """Wait until each owns a share, and all of them, and the `others`, agree on it."""

    def agree():
        first, *rest = (server.peers.sharing.owners for server in (*servers, *others))
        leased = {
            lease.partition: server.url
            for server in servers
            for lease in server.memory._node.worker._leases
        }
        is_whole = leased.keys() == servers[0].peers.sharing.partitions
        is_fair = set(leased.values()) == {server.url for server in servers}
        return is_whole and is_fair and all(view == leased for view in (first, *rest))

    eventually(agree)
