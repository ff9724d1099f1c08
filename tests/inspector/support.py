"""What the inspector's tests share: a server that can be stopped, and the parts of the page."""

import socket
import threading

import uvicorn

from memreel.interfaces.http import create_app

MARKUP = "My cat is called <script>document.title = 'ran'</script><img src=x> at home."
PHONE = {"width": 375, "height": 667}
DESK = {"width": 1280, "height": 720}


class Server:
    """It comes back on the port that it had."""

    def __init__(self, make_app):
        self._make_app, self._port, self._thread = make_app, 0, None

    @classmethod
    def of(cls, memory, **options):
        return cls(lambda: create_app(memory, **options)).start()

    @property
    def url(self):
        return f"http://127.0.0.1:{self._port}/"

    def start(self):
        listener = socket.create_server(("127.0.0.1", self._port))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
        self._port = listener.getsockname()[1]
        self._server = uvicorn.Server(uvicorn.Config(self._make_app(), log_config=None, ws="none"))
        self._thread = threading.Thread(target=self._server.run, args=[[listener]])
        self._thread.start()
        return self

    def stop(self):
        self._server.should_exit = True
        self._thread.join()


def look_again(page):
    """Spares a test the wait for the next pulse, as coming back to the tab does."""
    page.evaluate("dispatchEvent(new Event('visibilitychange'))")


def go_to(page, address):
    page.evaluate("address => location.hash = address", address)


def column(page, name):
    return page.get_by_role("region", name=name)


def card(page, text):
    return page.locator("#board .card", has_text=text).first


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def panel(page):
    return page.locator("#detail")


def slider(page):
    return page.get_by_role("slider", name="Moment", exact=True)
