"""A route's JSON as the result that its verb declares."""

from collections.abc import Callable
from functools import cache
from typing import Any, get_origin, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_json

from memreel.audit.changes import Replayed
from memreel.errors import UpgradeNeeded
from memreel.events.base import Payload
from memreel.events.codec import PAYLOADS
from memreel.events.envelope import Event
from memreel.store.results import Stored


def result_of(verb: Callable[..., Any], answer: dict[str, Any]) -> Any:
    """Every answer is an object, so a result that is none comes as its first member."""
    declared, adapter = _declared(verb)
    kind = get_origin(declared) or declared
    if kind is Stored:
        return Stored(next(iter(answer.values())), answer.get("redacted"))
    value = next(iter(answer.values())) if kind in (list, str, int) else answer
    return adapter().validate_json(to_json(value))


def event_of(item: dict[str, Any]) -> Event[Payload]:
    if not (payload := PAYLOADS.get(item["type"])):
        raise UpgradeNeeded(f"the server has a {item['type']} event; upgrade memreel")
    return Event[payload].model_validate_json(to_json(item))  # type: ignore[valid-type]


def replayed_of(item: dict[str, Any]) -> Replayed:
    return Replayed.model_validate(item | {"event": event_of(item["event"])})


@cache
def _declared(verb: Callable[..., Any]) -> tuple[Any, Callable[[], TypeAdapter[Any]]]:
    declared = get_type_hints(verb)["return"]
    return declared, cache(lambda: TypeAdapter(declared))
