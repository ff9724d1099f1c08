"""Search over HTTP against search in the library, and 32 clients that add and search at once.

    python -m benchmarks.serving

The store holds the demo's conversation, and the models are real. Clients and server share the
machine, so the clients speak just enough HTTP to cost little. Every search is logged as a recall.
"""

import asyncio
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.command import report
from benchmarks.peers import without_llm
from memreel import Memory
from memreel.interfaces import demo

CLIENTS = 32
SEARCHES = 3_200
MIXED_ROUNDS = 20
USERS = 8
TEXTS = [turn["content"] for sitting in demo.sessions() for turn in sitting]

Request = tuple[str, dict[str, Any]]


def search(n: int) -> Request:
    return "search", {"user_id": f"user-{n % USERS}", "query": TEXTS[n % len(TEXTS)]}


def add(n: int) -> Request:
    turn = {"id": f"mixed-{n}", "content": TEXTS[n % len(TEXTS)]}
    return "add", {"user_id": f"user-{n % USERS}", "messages": turn}


def library_rate(memory: Memory, threads: int) -> float:
    started = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(lambda n: memory.search(**search(n)[1]), range(SEARCHES)))
    return SEARCHES / (time.perf_counter() - started)


def http_rate(port: int, requests: list[Request]) -> float:
    async def all_at_once() -> None:
        await asyncio.gather(*(_client(port, pending) for _ in range(CLIENTS)))

    pending, started = iter(requests), time.perf_counter()
    asyncio.run(all_at_once())
    return len(requests) / (time.perf_counter() - started)


async def _client(port: int, requests: Iterator[Request]) -> None:
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    for verb, fields in requests:
        body = json.dumps(fields).encode()
        writer.write(
            b"POST /v1/%s HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
            b"Content-Length: %d\r\n\r\n%s" % (verb.encode(), len(body), body)
        )
        head = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(head.split(b"content-length:")[1].split()[0]))
        if not head.startswith(b"HTTP/1.1 200"):
            raise RuntimeError(f"{verb} was refused: {answer.decode()}")
    writer.close()


@contextmanager
def served(folder: str) -> Iterator[int]:
    command = [sys.executable, "-m", "memreel", "serve", "--store", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield int(server.stdout.readline().rpartition(":")[2])
        finally:
            server.terminate()


def measure() -> dict[str, Any]:
    adds = range(CLIENTS * MIXED_ROUNDS)
    with TemporaryDirectory() as folder:
        with Memory(folder, without_llm()) as memory:
            for user in range(USERS):
                demo.play(memory, f"user-{user}")
            library = max(library_rate(memory, threads) for threads in (1, CLIENTS))
        with served(folder) as port:
            http_rate(port, [search(n) for n in range(CLIENTS)])
            http = http_rate(port, [search(n) for n in range(SEARCHES)])
            mixed = http_rate(port, [verb(n) for n in adds for verb in (add, search)])
        with Memory(folder, without_llm()) as memory:
            stored = [row["id"] for row in memory.sql("select id from turns where id ^@ 'mixed-'")]
    return {
        "library_searches_per_s": round(library),
        "http_searches_per_s": round(http),
        "ratio": round(http / library, 2),
        "mixed_requests_per_s": round(mixed),
        "acknowledged": len(adds),
        "lost": len({f"mixed-{n}" for n in adds} - set(stored)),
        "doubled": len(stored) - len(set(stored)),
    }


if __name__ == "__main__":
    report(measure)
