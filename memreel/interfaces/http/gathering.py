"""Requests about many users: what each owner is asked, and how their answers become one."""

import json
from collections.abc import Callable
from functools import reduce
from itertools import chain
from typing import Any, NamedTuple
from urllib.parse import urlencode

from fastapi import HTTPException

from memreel.interfaces.http import inspection, requests
from memreel.interfaces.http.peers import Ask
from memreel.interfaces.http.responses import Page

Home = Callable[[str], int]
Answers = list[tuple[frozenset[int], Any]]
"""Each owner's JSON, with the partitions that it answered for."""


class Plan(NamedTuple):
    ask: Callable[[frozenset[int]], Ask]
    merge: Callable[[Answers], Any]
    partitions: frozenset[int] | None = None
    """Those that it concerns, unless all do. Then no part of it goes through every user."""


def plan_of(ask: Ask, fields: dict[str, Any], home: Home) -> Plan | None:
    """Raises `ValueError` or `Forbidden` for a request that its route would refuse."""
    match ask.method, ask.path, fields.get("user_id"):
        case "GET", "/inspector/pulse", _:
            return _pulse(ask, inspection.Streams.model_validate(fields), home)
        case "POST", "/v1/add_turns", None:
            return _add_turns(ask, fields, home)
        case "GET", "/v1/users", None:
            return _users(ask, requests.Paged.model_validate(fields))
        case "GET", "/v1/status", None:
            return Plan(lambda part: ask._replace(partitions=part), _status)
        case ("GET", "/v1/stats", None) | ("POST", "/v1/flush" | "/v1/sleep" | "/v1/verify", None):
            return Plan(lambda part: ask._replace(partitions=part), _total)
    return None


def half_done() -> HTTPException:
    """A refusal says that nothing was changed."""
    return HTTPException(
        503,
        "some owners did their part of this request and another did not; "
        "send it again, with the same ids",
        {"Memreel-Error": "StorageError", "Retry-After": "1"},
    )


def _pulse(ask: Ask, streams: inspection.Streams, home: Home) -> Plan:
    def part_of(part: frozenset[int]) -> Ask:
        user_ids = [user_id for user_id in streams.user_id if home(user_id) in part]
        query = urlencode(
            streams.model_dump(exclude_unset=True) | {"user_id": user_ids}, doseq=True
        )
        return ask._replace(query=query, partitions=part)

    def merge(answers: Answers) -> Any:
        pulses = [pulse for _, pulse in answers]
        return pulses[0] | {
            "heads": {user: head for one in pulses for user, head in one["heads"].items()},
            "writable": {user: it for one in pulses for user, it in one["writable"].items()},
            "users": " ".join(sorted(one["users"] for one in pulses)),
        }

    return Plan(part_of, merge)


def _add_turns(ask: Ask, fields: dict[str, Any], home: Home) -> Plan | None:
    """All are checked here first, so that one bad turn still refuses them all."""
    turns = requests.AddTurns.model_validate(fields).turns
    for turn in turns:
        scopes = ask.caller.writable(turn.user_id) or ()
        if turn.scope or len(scopes) != 1:
            ask.caller.require_scope(turn.user_id, turn.scope)
    homes = [home(turn.user_id) for turn in turns]

    def places(part: frozenset[int]) -> list[int]:
        return [n for n, partition in enumerate(homes) if partition in part]

    def part_of(part: frozenset[int]) -> Ask:
        body = {"turns": [fields["turns"][n] for n in places(part)]}
        encoded = json.dumps(body, ensure_ascii=False, separators=(",", ":"))
        return ask._replace(body=encoded.encode(errors="backslashreplace"))

    def merge(answers: Answers) -> Any:
        placed = (zip(places(part), one["results"], strict=True) for part, one in answers)
        return _total(answers) | {"results": [result for _, result in sorted(chain(*placed))]}

    return Plan(part_of, merge, frozenset(homes)) if turns else None


def _users(ask: Ask, paged: requests.Paged) -> Plan:
    query = urlencode({"most": paged.cursor + paged.limit + 1})
    return Plan(
        lambda part: ask._replace(path="/share/users", query=query, partitions=part),
        lambda answers: Page[str].of(sorted(_total(answers)), paged).model_dump(),
    )


def _status(answers: Answers) -> Any:
    """Each owner reports the whole inbox."""
    inbox = {name: max(one[name] for _, one in answers) for name in ("lag", "held")}
    total = _total(answers)
    return total | inbox | {"advice": list(dict.fromkeys(total["advice"]))}


def _total(answers: Answers) -> Any:
    return reduce(_sum, (answer for _, answer in answers))


def _sum(a: Any, b: Any) -> Any:
    if isinstance(a, dict):
        return a | b | {key: _sum(a[key], b[key]) for key in a.keys() & b.keys()}
    return (a and b) if isinstance(a, bool) else a + b
