"""Opening the inspector on 100,000 memories beside the demo's, and searching beside idle pages.

    python -m benchmarks.inspector [--store FOLDER]

A page is open when Chromium shows its cards and its slider. It is timed on a server that has just
started, with a snapshot to load, and again once the user is in RAM. The models are fakes.

Fifty tabs would take the processor from the server for reasons of their own. So one real page is
watched while it idles, and 50 connections then send what it sent, as often as it did.
"""

import argparse
import asyncio
import shutil
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from multiprocessing import get_context
from multiprocessing.connection import Connection
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

import psutil
from playwright.sync_api import Page, sync_playwright

from benchmarks import large_user, serving
from benchmarks.command import positive, report
from benchmarks.synthetic import apart, opened, seconds
from memreel.interfaces import demo, http

USERS = ("ana", "large")
COLD_RUNS, WARM_RUNS = 3, 3
PAGES = 50
WATCHED_S = 8
ROUNDS, ROUND_S = 100, 0.2


def build(folder: Path, size: int) -> None:
    """A store that is there already only has its snapshots brought up to date."""
    with opened(folder) as memory:
        node = memory._node
        if not memory.users():
            demo.play(memory, "ana")
            vectors = node.models.embedder.embed(serving.TEXTS)
            pool = [
                large_user.Sentence(None, text, 0.5, vector)
                for text, vector in zip(serving.TEXTS, vectors, strict=True)
            ]
            node.log.load(large_user._sealed("large", large_user._history(size, pool, node)))
        with node.hold("large") as stream:
            stream.view.index.catch_up()


def _serve(folder: Path, pipe: Connection) -> None:
    http.serve(opened(folder), port=0, worker=False, on_listening=pipe.send)


@contextmanager
def served(folder: Path) -> Iterator[tuple[str, psutil.Process]]:
    ours, theirs = get_context("spawn").Pipe()
    server = get_context("spawn").Process(target=_serve, args=(folder, theirs))
    server.start()
    try:
        yield ours.recv(), psutil.Process(server.pid)
    finally:
        server.kill()
        server.join()


def opening_s(page: Page, url: str, user_id: str) -> float:
    def show() -> None:
        page.goto(f"{url}/#user={user_id}")
        page.wait_for_function("() => document.querySelector('.card') && window.moment")

    page.goto("about:blank")
    return seconds(show)


def openings(page: Page, folder: Path) -> dict[str, Any]:
    runs: dict[str, list[list[float]]] = {"cold": [], "warm": []}
    for _ in range(COLD_RUNS):
        with served(folder) as (url, _):
            page.goto(f"{url}/#user=nobody")  # or the first user would pay for the server's start
            page.get_by_text("There is no user").wait_for()
            for kind in ("cold", *["warm"] * WARM_RUNS):
                runs[kind].append([opening_s(page, url, user_id) for user_id in USERS])
    figures = {}
    for kind, pairs in runs.items():
        small, large = map(median, zip(*pairs, strict=True))
        figures[kind] = {
            "demo_s": round(small, 3),
            "large_s": round(large, 3),
            "ratio": round(large / small, 2),
        }
    return figures


def idle_requests(page: Page, url: str) -> tuple[str, float]:
    """The one path that an idle page asks for, and the seconds between two requests."""
    opening_s(page, url, "ana")
    page.wait_for_timeout(2000)
    sent: list[tuple[str, float]] = []
    page.on("request", lambda request: sent.append((request.url, time.perf_counter())))
    page.wait_for_timeout(1000 * WATCHED_S)
    [path] = {each.removeprefix(url) for each, _ in sent}
    return path, (sent[-1][1] - sent[0][1]) / (len(sent) - 1)


async def _idle(port: int, path: str, every_s: float, first_s: float, on: asyncio.Event) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    with closing(writer):
        await asyncio.sleep(first_s)
        while True:
            if on.is_set():
                writer.write(f"GET {path} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
                head = await reader.readuntil(b"\r\n\r\n")
                await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
                if not head.startswith(b"HTTP/1.1 200"):
                    raise RuntimeError(f"{path} was refused")
            await asyncio.sleep(every_s)


async def _searches(port: int) -> int:
    """How many one client makes in a round."""
    done, end = 0, time.perf_counter() + ROUND_S

    def requests() -> Iterator[serving.Request]:
        nonlocal done
        while time.perf_counter() < end:
            text = serving.TEXTS[(done := done + 1) % len(serving.TEXTS)]
            yield "search", {"user_id": "ana", "query": text, "reinforce": False}

    await serving._client(port, requests())
    return done


async def idling(port: int, server: psutil.Process, path: str, every_s: float) -> dict[str, Any]:
    on, alone, beside = asyncio.Event(), 0, 0
    async with asyncio.TaskGroup() as group:
        starts = (every_s * n / PAGES for n in range(PAGES))
        pages = [group.create_task(_idle(port, path, every_s, start, on)) for start in starts]
        while await _searches(port) == 1:  # the first loads the user
            pass
        for _ in range(ROUNDS):  # in turns, so that whatever else the machine does slows both alike
            on.clear()
            alone += await _searches(port)
            on.set()
            beside += await _searches(port)
        before_s = sum(server.cpu_times()[:2])
        await asyncio.sleep(WATCHED_S)
        share = (sum(server.cpu_times()[:2]) - before_s) / WATCHED_S
        for page in pages:
            page.cancel()
    return {
        "pages": PAGES,
        "each_asks_every_s": round(every_s, 2),
        "searches_per_s_alone": round(alone / (ROUNDS * ROUND_S)),
        "searches_take_longer_by": round(alone / beside - 1, 3),
        "share_of_a_core": round(share, 3),
    }


def run(folder: Path, size: int) -> dict[str, Any]:
    apart(build, folder, size)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        figures = openings(page, folder)
        with served(folder) as (url, _):
            path, every_s = idle_requests(page, url)
    with served(folder) as (url, server):
        idle = asyncio.run(idling(urlsplit(url).port or 0, server, path, every_s))
    return {"opening": figures, "idling": idle}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=positive, default=100_000, help="default: 100,000")
    parser.add_argument("--store", type=Path, help="keep the store here, and use it again")
    args = parser.parse_args()
    with TemporaryDirectory() as scratch:
        report(lambda: run(args.store or Path(scratch), args.memories))


if __name__ == "__main__":
    main()
