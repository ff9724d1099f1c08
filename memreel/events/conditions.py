"""What a filter may ask of one metadata value: equality, or operators such as `{"gte": 3}`."""

import json
import operator
from collections.abc import Callable, Mapping
from typing import Any

from pydantic import JsonValue

_ORDERS: dict[str, Callable[[Any, Any], bool]] = {
    "gt": operator.gt,
    "gte": operator.ge,
    "lt": operator.lt,
    "lte": operator.le,
}
OPERATORS = ("eq", "ne", *_ORDERS, "in", "nin")
_OF_OTHER_STORES = {
    "between",
    "contains",
    "exists",
    "ge",
    "icontains",
    "le",
    "like",
    "not",
    "regex",
}


def canonical(value: JsonValue) -> str:
    """As in JSON, 1 equals 1.0 and does not equal true."""
    plain = int(value) if isinstance(value, float) and value.is_integer() else value
    return json.dumps(plain, sort_keys=True)


def operators_of(asked: JsonValue) -> dict[str, JsonValue]:
    """Empty if a value is to be equalled. It may be an object, as long as it names no operator."""
    if not isinstance(asked, dict):
        return {}
    if any(key in OPERATORS or key in _OF_OTHER_STORES or key.startswith("$") for key in asked):
        return {key.removeprefix("$"): operand for key, operand in asked.items()}
    return {}


def fault(operators: Mapping[str, JsonValue]) -> str | None:
    for name, operand in operators.items():
        if name not in OPERATORS:
            return f"there is no operator {name!r}; use one of {', '.join(OPERATORS)}"
        if name in ("in", "nin") and not isinstance(operand, list):
            return f"{name} takes a list"
        if name in _ORDERS and not _kind(operand):
            return f"{name} takes a number or a text"
    return None


def holds(operators: Mapping[str, Any], value: JsonValue) -> bool:
    return all(_holds(name, operand, value) for name, operand in operators.items())


def _holds(name: str, operand: Any, value: JsonValue) -> bool:
    if name in _ORDERS:
        return _kind(value) == _kind(operand) and _ORDERS[name](value, operand)
    choices = operand if name in ("in", "nin") else [operand]
    return (canonical(value) in map(canonical, choices)) == (name in ("eq", "in"))


def _kind(value: JsonValue) -> str | None:
    """Only numbers are ordered among numbers, and texts among texts."""
    return {int: "number", float: "number", str: "text"}.get(type(value))
