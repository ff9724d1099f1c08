"""The page in headless Chromium or, with `INSPECTOR_BROWSER=firefox`, in Firefox."""

import os
import shutil
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.broker import unavailable
from tests.inspector.support import DESK, MARKUP, Server
from tests.store.support import opened, tell

PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}

expect.set_options(timeout=15_000)


@pytest.fixture(scope="package")
def browser():
    name = os.environ.get("INSPECTOR_BROWSER", "chromium")
    if not (program := next(filter(None, map(shutil.which, PROGRAMS[name])), None)):
        unavailable(f"{name} is not on the PATH")
    channel = "moz-firefox" if name == "firefox" else None
    with sync_playwright() as playwright:
        yield getattr(playwright, name).launch(executable_path=program, channel=channel)


@pytest.fixture(scope="package")
def tab(browser):
    """One for all tests, because opening it takes longer than most of them."""
    return browser.new_page(viewport=DESK)


@pytest.fixture(scope="package")
def short_history(tmp_path_factory):
    with opened(folder := tmp_path_factory.mktemp("history")) as memory:
        tell(memory, oslo="I live in Oslo.", bus="Ugh, the bus is late again.", cat=MARKUP)
        tell(memory, at="2025-06-03T12:00:00", rome="I live in Rome.")
        tell(memory, "bob", bees="I keep bees.")
    return folder


@pytest.fixture
def folder(short_history, tmp_path):
    return shutil.copytree(short_history, tmp_path / "store")


@pytest.fixture
def visit(tab, memory):
    """Opens the page on a new server. Afterwards: no script failed, and nothing came from afar."""
    faults, requested = [], []
    tab.faults = faults
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "request": lambda request: requested.append(request.url),
    }
    with ExitStack() as stack:

        def visit(address="", *, store=memory, size=DESK, **options):
            tab.server = Server.of(store, **options)
            stack.callback(tab.server.stop)
            stack.callback(tab.goto, "about:blank")
            tab.set_viewport_size(size)
            tab.goto(tab.server.url + (address and f"#{address}"))
            return tab

        for event, listener in listeners.items():
            tab.on(event, listener)
            stack.callback(tab.remove_listener, event, listener)
        yield visit
    assert not faults
    assert all(url.startswith(("http://127.0.0.1:", "about:", "blob:")) for url in requested)
