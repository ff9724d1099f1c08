"""Run one Apache Kafka node on loopback, without Docker: `python scripts/broker.py`.

Needs Java 17 and, the first time, Maven, which fetches Apache's own jars.
"""

import argparse
import base64
import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from contextlib import suppress
from pathlib import Path

VERSION = "4.3.2"
HOST = "127.0.0.1"
START_TIMEOUT_S = 180
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "memreel"

_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>memreel</groupId><artifactId>broker</artifactId><version>0</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId>
      <version>{VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>"""
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1:copy-dependencies"
_STARTED = "Kafka Server started"

# One node holds one copy of everything, and the defaults' fifty partitions only slow its start.
_ONE_NODE = {
    "offsets.topic.replication.factor": 1,
    "offsets.topic.num.partitions": 1,
    "transaction.state.log.replication.factor": 1,
    "transaction.state.log.min.isr": 1,
    "transaction.state.log.num.partitions": 1,
    "group.initial.rebalance.delay.ms": 0,
    "log.cleaner.dedupe.buffer.size": 16 * 1024 * 1024,
    "auto.create.topics.enable": "false",
}
_THREE_NODES = {
    "offsets.topic.replication.factor": 3,
    "transaction.state.log.replication.factor": 3,
    "transaction.state.log.min.isr": 2,
}
_ports_given: set[int] = set()


class BrokerUnavailable(Exception):
    """Its message says exactly what failed."""


class Broker:
    """A node whose data is in `folder`, so that it can be stopped and started again."""

    def __init__(self, folder: Path, port: int = 0, settings: dict[str, object] | None = None):
        self.folder = folder.absolute()
        self.port = port or free_port()
        self.address = f"{HOST}:{self.port}"
        self.process: subprocess.Popen[bytes] | None = None
        self.cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        self.controller = controller = f"{HOST}:{free_port()}"
        self.settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{controller}",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"1@{controller}",
            "log.dirs": (self.folder / "data").as_posix(),
            **_ONE_NODE,
            **(settings or {}),
        }

    def __enter__(self) -> "Broker":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.stop()

    def start(self) -> None:
        java = _java()
        self.folder.mkdir(parents=True, exist_ok=True)
        properties, log = self.folder / "server.properties", self.folder / "broker.log"
        properties.write_text("".join(f"{key}={value}\n" for key, value in self.settings.items()))
        if not (self.folder / "data" / "meta.properties").exists():
            tool = [*java, "kafka.tools.StorageTool", "format", f"--cluster-id={self.cluster_id}"]
            _run([*tool, "--config", str(properties)], "formatting Kafka's folder")
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [*java, "kafka.Kafka", str(properties)], stdout=output, stderr=output
            )
        deadline = time.monotonic() + START_TIMEOUT_S
        while _STARTED not in (said := log.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                causes = [line for line in said.splitlines() if "Exception" in line] or [
                    said[-500:]
                ]
                raise BrokerUnavailable(f"Kafka did not start: {causes[0]} (see {log})")
            time.sleep(0.1)

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(60)
        self.kill()

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()


def trio(folder: Path, settings: dict[str, object] | None = None) -> dict[int, Broker]:
    """Three nodes of one cluster, by id. None finishes starting until another has begun."""
    nodes = {n: Broker(folder / f"broker-{n}") for n in (1, 2, 3)}
    voters = ",".join(f"{n}@{node.controller}" for n, node in nodes.items())
    for n, node in nodes.items():
        node.cluster_id = nodes[1].cluster_id
        node.settings |= {"node.id": n, "controller.quorum.voters": voters}
        node.settings |= _THREE_NODES | (settings or {})
    return nodes


def free_port() -> int:
    """Below those of outgoing connections, one of which could take it while its server is down."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server((HOST, port)):
            if port not in _ports_given:
                _ports_given.add(port)
                return port


def jars() -> Path:
    """The folder of Kafka's jars. It appears whole or not at all."""
    folder = CACHE / f"kafka-{VERSION}"
    if not folder.exists():
        maven = _program("mvn", "Maven")
        CACHE.mkdir(parents=True, exist_ok=True)
        print(f"Fetching Apache Kafka {VERSION} (44 MB) into {folder}", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            (pom := Path(scratch, "pom.xml")).write_text(_POM)
            fetch = [maven, "--batch-mode", "--quiet", "--file", str(pom), _COPY_JARS]
            _run([*fetch, "-DincludeScope=runtime"], "fetching Kafka with Maven")
            if not folder.exists():  # another run may have been quicker
                Path(scratch, "target", "dependency").rename(folder)
    return folder


def _java() -> list[str]:
    java = _program("java", "Java 17 or later")
    # The quick compiler and the simple collector suit a node that shares a laptop.
    options = ["-Xmx512m", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]
    return [java, *options, "-cp", str(jars() / "*")]


def _program(name: str, title: str) -> str:
    if not (path := shutil.which(name)):
        raise BrokerUnavailable(f"a Kafka broker needs {title}, and `{name}` is not on the PATH")
    return path


def _run(command: list[str], doing: str) -> None:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise BrokerUnavailable(f"{doing} failed:\n{(done.stdout + done.stderr)[-2000:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092)
    parser.add_argument("--folder", type=Path, default=Path(".kafka"), help="where topics are kept")
    arguments = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    broker = Broker(arguments.folder, arguments.port)
    try:
        broker.start()
        print(f"Kafka is up. Use --store kafka://{broker.address}/memreel; Ctrl-C stops it.")
        sys.stdout.flush()
        assert broker.process
        broker.process.wait()
        sys.exit(f"Kafka has stopped; see {broker.folder / 'broker.log'}")
    except BrokerUnavailable as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        pass
    finally:
        broker.stop()


if __name__ == "__main__":
    main()
