"""The faults, one after another, and what must hold once they are over."""

import signal
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from benchmarks.failover.fleet import PREFIX, Fleet, Server, until
from benchmarks.failover.load import OUTSIDER, TEAM, USERS, Load, Wait
from memreel import Memory
from scripts.broker import Broker

Fault = Callable[[Fleet], Any]


@contextmanager
def killed(node: Broker | Server) -> Iterator[None]:
    node.kill()
    yield
    node.start()


@contextmanager
def frozen(node: Broker | Server) -> Iterator[None]:
    assert node.process
    node.process.send_signal(signal.SIGSTOP)
    yield
    node.process.send_signal(signal.SIGCONT)


@contextmanager
def added(fleet: Fleet) -> Iterator[None]:
    fleet.add_server()
    yield


FAULTS: dict[str, Fault] = {
    "kill the leader": lambda fleet: killed(fleet.leader(f"{PREFIX}.events")),
    "kill the transaction coordinator": lambda fleet: killed(fleet.leader("__transaction_state")),
    "kill the group coordinator": lambda fleet: killed(fleet.leader("__consumer_offsets")),
    "freeze the leader": lambda fleet: frozen(fleet.leader(f"{PREFIX}.events")),
    "kill a server": lambda fleet: killed(fleet.servers[0]),
    "freeze a server": lambda fleet: frozen(fleet.servers[1]),
    "add a server": added,
}


def drill(
    folder: Path,
    faults: Sequence[str] = tuple(FAULTS),
    command: Sequence[str] = ("-m", "memreel"),
    silence_s: int | None = None,
) -> dict[str, Any]:
    """Each fault lasts until every client has been served in spite of it."""
    spans: list[tuple[str, float, float]] = []
    with closing(Fleet(folder, command, silence_s)) as fleet, closing(Load(fleet)) as load:
        fleet.start()
        until("the fleet is up", fleet.is_whole)
        with load.running():
            load.await_progress()
            for name in faults:
                began = time.time()
                with FAULTS[name](fleet):
                    load.await_progress()
                until(f"the fleet is whole after: {name}", fleet.is_whole)
                spans.append((name, began, time.time()))
                print(f"{name}: over in {time.time() - began:.0f} s", file=sys.stderr)
            load.await_progress()
        load.ask("flush")
        with fleet.client("auditor") as auditor:
            auditor.rebuild()
            problems = [*load.faults, *_turns(load, auditor), *_states(fleet, load, auditor)]
            waits = [*load.waits, *_recording(auditor)]
        problems += _leftovers(fleet, load, folder)
    return {
        "problems": problems,
        "turns": sum(map(len, load.acknowledged.values())),
        "erasures": len(load.erased),
        "retries": dict(load.retries),
        "longest_pause_s": _longest(waits, spans),
    }


def _turns(load: Load, auditor: Memory) -> Iterator[str]:
    for user_id, acknowledged in load.acknowledged.items():
        logged = [event.data.content for event in auditor.events(user_id, types=["TurnRecorded"])]
        yield from (f"{user_id} has {said!r} twice" for said, n in Counter(logged).items() if n > 1)
        if [said for said in logged if said in acknowledged] != acknowledged:
            yield f"acknowledged turns of {user_id} are lost, or out of order"


def _states(fleet: Fleet, load: Load, auditor: Memory) -> Iterator[str]:
    """The auditor has folded the brokers' log from nothing."""
    yield from auditor.verify().problems
    yield from load.ask("verify")["problems"]
    for user_id in (*USERS, TEAM, OUTSIDER):
        for server in fleet.servers:
            live = load.ask("fingerprint", server.url, user_id=user_id)
            if live["fingerprint"] != auditor.fingerprint(user_id, live["seq"]):
                yield f"the fingerprint of {user_id} at {server.url} is not a rebuild's"
    health = load.ask("status")
    if health["rejected_inputs"] or health["held"] or health["damaged"]:
        yield f"inputs were set aside: {health['problems']}"
    log = repr([*auditor.events(TEAM)])
    yield from (f"the erased {word} is in the log" for word in load.erased if word in log)


def _leftovers(fleet: Fleet, load: Load, folder: Path) -> Iterator[str]:
    def holding() -> list[Path]:
        files = (path for server in fleet.servers for path in server.folder.rglob("*.*"))
        return [path for path in files if _has_any(path, load.erased)]

    with suppress(TimeoutError):
        until("erased words have left the servers' files", lambda: not holding())
    yield from (f"erased words are in {path.relative_to(folder)}" for path in holding())


def _has_any(path: Path, words: list[str]) -> bool:
    try:
        content = path.read_bytes()
    except (FileNotFoundError, IsADirectoryError):
        return False
    return any(word.encode() in content for word in words)


def _recording(auditor: Memory) -> Iterator[Wait]:
    for user_id in (*USERS, OUTSIDER):
        for event in auditor.events(user_id, types=["TurnRecorded"]):
            seconds = (event.recorded_at - event.at).total_seconds()
            yield Wait("recording", event.at.timestamp(), seconds)


def _longest(waits: list[Wait], spans: list[tuple[str, float, float]]) -> dict[str, Any]:
    """A wait counts for the fault that it overlaps most."""
    longest: dict[str, dict[str, float]] = {name: {} for name, _, _ in spans}
    for verb, start, seconds in sorted(waits):
        overlap, name = max((min(b, start + seconds) - max(a, start), it) for it, a, b in spans)
        if overlap > 0:
            longest[name][verb] = max(longest[name].get(verb, 0), round(seconds, 1))
    return longest
