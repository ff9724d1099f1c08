"""A store's topics, a producer to fill them, and the processes that empty them."""

import json
import os
import secrets
import subprocess
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil
from kafka import KafkaAdminClient, KafkaProducer
from kafka.errors import RetriableError

from memreel import Memory
from scripts.broker import HOST, Broker

PARTITIONS = 4
PATIENCE_S = 300
NO_MODELS = {
    # No user says this much, and none is put to sleep, so no model's buffer is ever due.
    "MEMREEL_COMPRESSION__BATCH_TURNS": "256",
    "MEMREEL_WORKER__SLEEP_WHEN_IDLE_S": "86400",
}


class Rig:
    def __init__(self, broker: Broker, admin: KafkaAdminClient) -> None:
        self.servers, self.prefix, self._admin = broker.address, secrets.token_hex(4), admin
        self.url = f"kafka://{self.servers}/{self.prefix}"
        self.turns, self.events = f"{self.prefix}.turns", f"{self.prefix}.events"
        self.cache, self._data = broker.folder / self.prefix, broker.folder / "data"
        self.published, self.partitions = 0, PARTITIONS
        self.client().close()

    def client(self, **kafka: Any) -> Memory:
        kafka |= {"cache": self.cache.with_suffix(".client"), "partitions": PARTITIONS}
        return Memory(self.url, kafka=kafka, worker={"pickup_timeout_s": PATIENCE_S})

    def publish(self, turns: Iterable[dict[str, Any]]) -> None:
        options = {"batch_size": 256 * 1024, "linger_ms": 50, "metrics_enabled": False}
        with KafkaProducer(bootstrap_servers=self.servers, **options) as producer:
            for turn in turns:
                producer.send(self.turns, json.dumps(turn).encode(), turn["user_id"].encode())
                self.published += 1

    def worker(self, settings: dict[str, str] = NO_MODELS) -> Any:
        settings = settings | {"MEMREEL_KAFKA__CACHE": str(self.cache)}
        return _running(["memreel", "worker", "--store", self.url], settings)

    def server(self, url: str, cache: Path, *options: str) -> Any:
        port = url.rpartition(":")[2]
        serve = ["serve", f"--store={self.url}", f"--port={port}", f"--peer={HOST}/32", *options]
        return _running(["memreel", *serve], {"MEMREEL_KAFKA__CACHE": str(cache)})

    def bare_copy(self) -> Any:
        return _running(
            ["benchmarks.kafka.bare", self.servers, self.turns, self.events, self._group], {}
        )

    def progress(self) -> Iterator[int]:
        """How many records are consumed, twenty times a second, until all are."""
        consumed, deadline = 0, time.monotonic() + PATIENCE_S
        while consumed < self.published:
            if time.monotonic() > deadline:
                sys.exit(f"only {consumed:,} of {self.published:,} turns were consumed in time")
            time.sleep(0.05)
            with suppress(RetriableError):  # a new broker has no coordinator yet
                offsets = self._admin.list_group_offsets(self._group)[self._group]
                consumed = sum(committed.offset for committed in offsets.values())
            yield consumed

    def broker_bytes(self) -> int:
        return bytes_in(self._data, f"{self.events}-*/*.log")

    @property
    def _group(self) -> str:
        return f"{self.prefix}.workers"


def cpu_s(process: psutil.Process) -> float:
    return float(sum(process.cpu_times()[:2]))


def bytes_in(folder: Path, pattern: str) -> int:
    return sum(path.stat().st_size for path in folder.glob(pattern))


@contextmanager
def _running(module: list[str], settings: dict[str, str]) -> Iterator[psutil.Process]:
    with subprocess.Popen(
        [sys.executable, "-m", *module], env=os.environ | settings, stdout=sys.stderr
    ) as child:
        try:
            yield psutil.Process(child.pid)
        finally:
            child.terminate()
