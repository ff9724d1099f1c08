"""Three brokers and some servers on loopback, each a process with files of its own."""

import os
import secrets
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

import httpx
from kafka.errors import KafkaError

from memreel import Memory
from memreel.errors import StorageError
from memreel.log.kafka.cluster import ADVERTISING, Cluster
from memreel.settings.kafka import Kafka
from scripts.broker import HOST, Broker, free_port, trio

T = TypeVar("T")

PATIENCE_S = 240
PREFIX = "fleet"
PARTITIONS = 6
TOKEN = secrets.token_hex(16)


def until(what: str, condition: Callable[[], T]) -> T:
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        with suppress(StorageError, KafkaError, httpx.HTTPError):
            if found := condition():
                return found
        time.sleep(0.25)
    raise TimeoutError(f"waited {PATIENCE_S} s in vain until {what}")


class Server:
    def __init__(self, folder: Path, command: Sequence[str], variables: dict[str, str]) -> None:
        self.folder, port = folder, free_port()
        self.url = f"http://{HOST}:{port}"
        self._command = [*command, "serve", f"--port={port}", f"--advertise={self.url}"]
        self._command += [f"--peer={HOST}/32"]
        self._variables = os.environ | variables | {"MEMREEL_KAFKA__CACHE": str(folder)}
        self.start()

    def start(self) -> None:
        with self.folder.with_suffix(".log").open("ab") as log:
            self.process = subprocess.Popen(
                [sys.executable, *self._command], env=self._variables, stdout=log, stderr=log
            )

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Fleet:
    def __init__(self, folder: Path, command: Sequence[str], silence_s: int | None) -> None:
        """Brokers and servers count as dead after `silence_s`, or by their defaults."""
        self._folder, self._command = folder, command
        hasty = {
            "broker.session.timeout.ms": 1000 * (silence_s or 0),
            "broker.heartbeat.interval.ms": 500,
            "group.min.session.timeout.ms": 1000,
        }
        self.brokers = trio(folder, hasty if silence_s else None)
        self.addresses = ",".join(broker.address for broker in self.brokers.values())
        self.store = f"kafka://{self.addresses}/{PREFIX}"
        self.servers: list[Server] = []
        self._variables = {
            "MEMREEL_STORE": self.store,
            "MEMREEL_TOKEN": TOKEN,
            "MEMREEL_KAFKA__KEEP_OTHERS_S": "4",
            "MEMREEL_WORKER__SLEEP_WHEN_IDLE_S": "86400",
        } | ({"MEMREEL_KAFKA__SESSION_TIMEOUT_S": str(silence_s)} if silence_s else {})

    def start(self) -> None:
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(Broker.start, self.brokers.values()))
        until("the topics are made", lambda: self.client("maker")).close()
        for _ in range(3):
            self.add_server()

    def close(self) -> None:
        for process in (*self.servers, *self.brokers.values()):
            process.kill()

    def add_server(self) -> None:
        folder = self._folder / f"server-{len(self.servers) + 1}"
        self.servers.append(Server(folder, self._command, self._variables))

    def client(self, name: str) -> Memory:
        kafka = {"cache": self._folder / name, "partitions": PARTITIONS, "replication_factor": 3}
        return Memory(self.store, kafka=kafka)

    def leader(self, topic: str) -> Broker:
        """Of its first partition. The coordinators' topics have no other."""

        def find() -> Broker | None:
            leaders = {p["partition_index"]: p["leader_id"] for p in self._partitions([topic])}
            return self.brokers.get(leaders.get(0, -1))

        return until(f"{topic} has a leader", find)

    def owners(self) -> dict[str, list[int]]:
        """By each server's URL, its partitions."""
        with self._cluster() as cluster:
            members = cluster.members(f"{PREFIX}.workers")
        return {
            member["client_id"].removeprefix(ADVERTISING): [
                partition
                for topic in (member["member_assignment"] or {}).get("assigned_partitions", ())
                for partition in topic["partitions"]
            ]
            for member in members
        }

    def is_whole(self) -> bool:
        """Every replica is in sync, and every server has a share."""
        for server in self.servers:
            if server.process.poll() is not None:
                raise RuntimeError(f"a server has exited; see {server.folder}.log")
        topics = [f"{PREFIX}.{name}" for name in ("turns", "events", "held")]
        partitions = self._partitions([*topics, "__transaction_state", "__consumer_offsets"])
        owners = self.owners()
        return (
            all(len(partition["isr_nodes"]) == 3 for partition in partitions)
            and all(owners.get(server.url) for server in self.servers)
            and sum(map(len, owners.values())) == PARTITIONS
        )

    def _partitions(self, topics: list[str]) -> list[dict[str, Any]]:
        with self._cluster() as cluster:
            described = cluster.ask(lambda: cluster.admin.describe_topics(topics))
        return [partition for topic in described for partition in topic["partitions"]]

    def _cluster(self) -> closing[Cluster]:
        return closing(Cluster(self.addresses, Kafka(timeout_s=5)))
