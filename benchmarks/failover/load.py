"""A steady, bounded load: users who add and search, one who erases, and an outside producer.

Clients act as behind a plain load balancer: any server, and the next one if that fails.
"""

import json
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from itertools import count
from typing import Any, NamedTuple

import httpx
from kafka import KafkaProducer
from kafka.errors import KafkaError

from benchmarks.failover.fleet import PATIENCE_S, PREFIX, TOKEN, Fleet, until

USERS = [f"user-{n}" for n in range(8)]
TEAM, OUTSIDER = "team", "outsider"
CLIENT_TIMEOUT_S = {"add": 5, "search": 5}
REST_S = 2.0


class Wait(NamedTuple):
    verb: str
    began: float
    seconds: float
    """From the first try to the answer."""


class Load:
    def __init__(self, fleet: Fleet) -> None:
        self.acknowledged: dict[str, list[str]] = defaultdict(list)
        self.erased: list[str] = []
        self.waits: list[Wait] = []
        self.faults: list[str] = []
        self.retries: Counter[str] = Counter()
        self._fleet, self._stop, self._next_server = fleet, threading.Event(), count()
        self._rounds: Counter[str] = Counter()
        self._client = httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, trust_env=False)

    @contextmanager
    def running(self) -> Iterator[None]:
        servers = self._fleet.addresses.split(",")
        with KafkaProducer(bootstrap_servers=servers) as producer, ThreadPoolExecutor(20) as pool:
            parts = {user: partial(self._talk, user) for user in USERS}
            parts |= {TEAM: self._erase, OUTSIDER: partial(self._produce, producer)}
            self._parts = {name: pool.submit(self._repeat, name, it) for name, it in parts.items()}
            try:
                yield
            finally:
                self._stop.set()
        for part in self._parts.values():
            part.result()

    def await_progress(self) -> None:
        """Until everyone has finished the round that is under way, and a whole new one.

        An erasure takes many steps, so there it is enough that one ends.
        """
        before = self._rounds.copy()

        def has_moved() -> bool:
            for part in self._parts.values():
                if part.done():
                    part.result()
            return all(self._rounds[name] > before[name] + (name != TEAM) for name in self._parts)

        until("every client is served", has_moved)

    def ask(self, verb: str, url: str | None = None, **fields: Any) -> Any:
        began, timeout_s = time.time(), CLIENT_TIMEOUT_S.get(verb, 30)
        is_read = verb in ("fingerprint", "status")
        method, carried = ("GET", "params") if is_read else ("POST", "json")
        for attempt in count(1):
            servers = self._fleet.servers
            target = f"{url or servers[next(self._next_server) % len(servers)].url}/v1/{verb}"
            try:
                wait_s = timeout_s * (1 + attempt // 4)
                answer = self._client.request(method, target, timeout=wait_s, **{carried: fields})
            except httpx.TransportError as error:
                failure = type(error).__name__
            else:
                if answer.status_code == 200:
                    break
                failure = f"{answer.status_code} {answer.text}"
                if answer.status_code not in (503, 504):
                    raise RuntimeError(f"{verb} was answered with {failure}")
            self.retries[failure.split()[0]] += 1
            if time.time() - began > PATIENCE_S:
                raise TimeoutError(f"{verb} has failed for {PATIENCE_S} s, last with {failure}")
            time.sleep(0.1)
        self.waits.append(Wait(verb, began, time.time() - began))
        return answer.json()

    def close(self) -> None:
        self._client.close()

    def _repeat(self, name: str, one_round: Callable[[int], None]) -> None:
        while not self._stop.is_set():
            one_round(self._rounds[name])
            self._rounds[name] += 1
            self._stop.wait(REST_S if name in USERS else REST_S / 2)

    def _talk(self, user_id: str, n: int) -> None:
        said = f"I planted {n} tulips in bed {n}."
        self.ask("add", user_id=user_id, messages={"id": f"turn-{n}", "content": said})
        self.acknowledged[user_id].append(said)
        self._search(user_id, also=[TEAM])

    def _erase(self, n: int) -> None:
        word, turn_id = f"zq{n}zq", f"secret-{n}"
        self.ask("add", user_id=TEAM, messages={"id": turn_id, "content": f"Our code is {word}."})
        self._search(USERS[n % len(USERS)], also=[TEAM])  # so that another mirror may have it
        self.ask("erase", user_id=TEAM, turn_id=turn_id)
        self.erased.append(word)
        self._search(USERS[n % len(USERS)], also=[TEAM])

    def _search(self, user_id: str, also: list[str]) -> None:
        gone = self.erased.copy()
        found = self.ask("search", user_id=user_id, also=also, query="our code, tulips", deep=True)
        self.faults += [f"a search showed the erased {word}" for word in gone if word in str(found)]

    def _produce(self, producer: KafkaProducer, n: int) -> None:
        """Without ids, so that only the workers' transactions keep a turn from being doubled."""
        said = f"I counted {n} sheep."
        record = json.dumps({"user_id": OUTSIDER, "content": said}).encode()
        with suppress(KafkaError):
            producer.send(f"{PREFIX}.turns", record, OUTSIDER.encode()).get(PATIENCE_S)
            self.acknowledged[OUTSIDER].append(said)
