"""The brokers: where they are, how to reach them, and how long to wait for them."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any, TypeVar

from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, OffsetSpec, TopicPartition
from kafka.errors import (
    GroupAuthorizationFailedError,
    GroupIdNotFoundError,
    KafkaConnectionError,
    KafkaError,
    KafkaTimeoutError,
    NotCoordinatorError,
    RetriableError,
)
from kafka.net.compat import KafkaNetClient
from kafka.net.sasl.oauth import AbstractTokenProvider

from memreel.errors import InvalidInput, StorageError
from memreel.settings.kafka import Kafka

T = TypeVar("T")

MAX_RECORD_BYTES = 8 * 1024 * 1024
RETRY_S = 0.05
ADVERTISING = "memreel@"
"""A server's client id in the workers' group is this, and then its address."""

_SERVER = r"(?:[\w.-]+|\[[\da-fA-F:]+\])(?::\d{1,5})?"
_URL = re.compile(rf"kafka://({_SERVER}(?:,{_SERVER})*)(?:/(\w[\w.-]{{0,199}})?/?)?", re.ASCII)


def parse_url(url: str) -> tuple[str, str]:
    """The servers and the topics' prefix. A bad URL is not quoted: it may hold a password."""
    if not (parts := _URL.fullmatch(url)):
        raise InvalidInput(
            "a Kafka store is kafka://host:port[,host:port]/prefix, with only letters, digits, '.',"
            " '_' and '-' in the prefix; credentials go in kafka.sasl_username and sasl_password"
        )
    return parts[1], parts[2] or "memreel"


def in_background(call: Callable[[], T]) -> Future[T]:
    """On a daemon thread, which unlike a pool's cannot keep the process from exiting."""
    future: Future[T] = Future()

    def run() -> None:
        try:
            future.set_result(call())
        except Exception as error:  # noqa: BLE001 - whoever asks for the result gets it
            future.set_exception(error)

    threading.Thread(target=run, name="memreel-kafka", daemon=True).start()
    return future


def discard(producer: KafkaProducer) -> None:
    """Stop a producer now. `close` raises, and leaves it retrying, if anything is still unsent."""
    producer._sender.force_close()
    with suppress(KafkaError):
        producer.close(timeout=0)


class _Producer(KafkaProducer):  # type: ignore[misc]
    """A producer closes itself at exit. In a forked child, that would be the parent's."""

    def __init__(self, **options: Any) -> None:
        self._maker = os.getpid()
        super().__init__(**options)

    def close(self, *args: Any, **options: Any) -> None:
        if self._maker == os.getpid():
            super().close(*args, **options)


class _Network(KafkaNetClient):  # type: ignore[misc]
    def await_ready(self, node_id: object, timeout_ms: int = 30_000) -> bool:
        """Told no, a producer looks for its coordinator and tries again. If this raised, it would
        drop the request, and its transaction would wait for ever.
        """
        try:
            return bool(super().await_ready(node_id, timeout_ms))
        except KafkaConnectionError:
            self.poll(timeout_ms=1000 * RETRY_S)
            return False


class _TokenFile(AbstractTokenProvider):  # type: ignore[misc]
    def __init__(self, path: Path, extensions: dict[str, str]) -> None:
        self._path, self._extensions = path, extensions

    def token(self) -> str:
        return self._path.read_text(encoding="utf-8-sig").strip()

    def extensions(self) -> dict[str, str]:
        return self._extensions


class Cluster:
    def __init__(self, servers: str, settings: Kafka) -> None:
        self.servers, self.settings = servers, settings
        self.timeout_s = settings.timeout_s
        self.timeout_ms = int(1000 * settings.timeout_s)
        self._options = self._common_options()
        _hide_debug_lines()
        with self.explained():
            self.admin = _connected(KafkaAdminClient, **self._options)

    def consumer(self, **options: Any) -> KafkaConsumer:
        return _connected(
            KafkaConsumer,
            **self._options | options,
            enable_auto_commit=False,
            isolation_level="read_committed",
            allow_auto_create_topics=False,
            metrics_enabled=False,
        )

    def producer(self, **options: Any) -> KafkaProducer:
        return _connected(
            _Producer,
            # The default back-off of 100 ms would be paid by most transactions that follow another.
            **self._options | {"retry_backoff_ms": 5},
            enable_idempotence=True,
            acks="all",
            allow_auto_create_topics=False,
            metrics_enabled=False,
            max_block_ms=self.timeout_ms,
            max_request_size=MAX_RECORD_BYTES,
            batch_size=256 * 1024,
            **options,
        )

    def bounded(self, call: Callable[[], T]) -> T:
        """Many calls of kafka-python, a commit among them, would wait for ever."""
        if not wait([future := in_background(call)], self.timeout_s).done:
            raise KafkaTimeoutError
        return future.result()

    def ask(self, question: Callable[[], T]) -> T:
        """The admin client does not try again by itself when a leader or a coordinator moves."""
        deadline = time.monotonic() + self.timeout_s

        def persist() -> T:
            while True:
                try:
                    return question()
                except RetriableError:
                    self.admin._manager.cluster._coordinators.clear()  # it would keep them for ever
                    if time.monotonic() > deadline:
                        raise
                time.sleep(RETRY_S)

        with self.explained():
            return self.bounded(persist)

    def members(self, group: str) -> list[dict[str, Any]]:
        def describe() -> list[dict[str, Any]]:
            found = self.admin.describe_groups([group])[group]
            # Its error comes as text. A group that nobody has joined yet is one too.
            if found["error"] and GroupIdNotFoundError.__name__ not in found["error"]:
                is_refused = GroupAuthorizationFailedError.__name__ in found["error"]
                raise GroupAuthorizationFailedError(group) if is_refused else NotCoordinatorError()
            return list(found["members"])

        return self.ask(describe)

    def starts(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        return self._offsets(partitions, OffsetSpec.EARLIEST)

    def ends(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        return self._offsets(partitions, OffsetSpec.LATEST)

    def stable_ends(self, partitions: Iterable[TopicPartition]) -> dict[TopicPartition, int]:
        return self._offsets(partitions, OffsetSpec.LATEST, "read_committed")

    @contextmanager
    def explained(self, consequence: str = "") -> Iterator[None]:
        try:
            yield
        except RetriableError as error:
            raise StorageError(
                f"no answer from Kafka at {self.servers} within {self.timeout_s:g} s{consequence};"
                " check that it is running, and the TLS and SASL settings"
            ) from error
        except (KafkaError, OSError) as error:
            raise StorageError(f"Kafka at {self.servers} failed: {error}{consequence}") from error

    def close(self) -> None:
        self.admin.close()

    def _offsets(
        self,
        partitions: Iterable[TopicPartition],
        spec: OffsetSpec,
        isolation: str = "read_uncommitted",
    ) -> dict[TopicPartition, int]:
        specs = dict.fromkeys(partitions, spec)
        found = self.ask(lambda: self.admin.list_partition_offsets(specs, isolation))
        return {partition: at.offset for partition, at in found.items()}

    def _common_options(self) -> dict[str, Any]:
        settings = self.settings
        files = {
            "ssl_cafile": settings.ssl_cafile,
            "ssl_certfile": settings.ssl_certfile,
            "ssl_keyfile": settings.ssl_keyfile,
        }
        for name, path in (files | {"sasl_token_file": settings.sasl_token_file}).items():
            if path and not path.is_file():
                raise InvalidInput(f"bad setting kafka.{name}: there is no file {path}")
        if settings.sasl_mechanism == "AWS_MSK_IAM" and not find_spec("botocore"):
            raise InvalidInput("kafka.sasl_mechanism AWS_MSK_IAM needs the botocore package")
        token_file = settings.sasl_token_file
        secrets = {
            "ssl_password": settings.ssl_password,
            "sasl_plain_password": settings.sasl_password,
        }
        return {
            "bootstrap_servers": self.servers.split(","),
            "client_id": "memreel",
            "bootstrap_timeout_ms": self.timeout_ms,
            "request_timeout_ms": self.timeout_ms,
            "reconnect_backoff_max_ms": 1000,
            "security_protocol": settings.security_protocol,
            "ssl_check_hostname": settings.ssl_check_hostname,
            "sasl_mechanism": settings.sasl_mechanism,
            "sasl_plain_username": settings.sasl_username,
            "sasl_oauth_token_provider": token_file
            and _TokenFile(token_file, settings.sasl_extensions),
            **{name: str(path) for name, path in files.items() if path},
            **{name: secret.get_secret_value() for name, secret in secrets.items() if secret},
        }


def _connected(kind: Callable[..., T], **options: Any) -> T:
    """A client that cannot reach the brokers raises, and would leave its network thread running."""
    with ExitStack() as unless_made:

        def network(**config: Any) -> KafkaNetClient:
            made = _Network(**config)
            unless_made.callback(made.close)
            return made

        client = kind(**options, kafka_client=network)
        unless_made.pop_all()
    return client


def _hide_debug_lines() -> None:
    """kafka-python's hold passwords and whole records. They now need its logger set by name."""
    library = logging.getLogger("kafka")
    if library.level == logging.NOTSET:
        library.setLevel(max(library.getEffectiveLevel(), logging.INFO))
