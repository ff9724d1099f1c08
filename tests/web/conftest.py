import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn
from starlette.testclient import TestClient

from memreel.interfaces.http import create_app


@pytest.fixture
def connect(memory):
    """Makes an app with these options, and a client of it that sends `token`."""
    with ExitStack() as clients:

        def connect(token=None, **options):
            headers = {"Authorization": f"Bearer {token}"} if token else {}
            app = create_app(memory, **options)
            return clients.enter_context(TestClient(app, "http://localhost:8700", headers=headers))

        yield connect


@pytest.fixture
def client(connect):
    return connect()


@pytest.fixture
def listen(memory):
    """Serves `memory` on a real socket until the test ends, and gives the URL."""
    with ExitStack() as servers:
        yield lambda **options: servers.enter_context(_serving(create_app(memory, **options)))


@contextmanager
def _serving(app):
    server = uvicorn.Server(uvicorn.Config(app, log_config=None, ws="none"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
