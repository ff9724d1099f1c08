"""Callers' labels, times and points in history. A bad one is an `InvalidInput` that names it."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from pydantic import TypeAdapter, ValidationError

from memreel.errors import InvalidInput, explain
from memreel.events.base import Moment
from memreel.events.turn import Label

When = datetime | str
"""A time, or its ISO 8601 spelling. Without a zone it is UTC."""
Point = int | When
"""A place in a user's history: a seq, or the time by which events were recorded."""


_MOMENT: TypeAdapter[datetime] = TypeAdapter(Moment)
_LABEL: TypeAdapter[str] = TypeAdapter(Label)


@contextmanager
def checked(argument: str = "") -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise InvalidInput(
            f"{argument}: {explain(error)}" if argument else explain(error)
        ) from None


def label_of(label: str, argument: str) -> str:
    with checked(argument):
        return _LABEL.validate_python(label)


def moment_of(when: When, argument: str) -> datetime:
    with checked(argument):
        return _MOMENT.validate_python(when)


def point_of(point: Point) -> int | datetime:
    if isinstance(point, int):
        return point
    if isinstance(point, str) and re.fullmatch(r"-?[0-9]{1,18}", point):
        return int(point)
    return moment_of(point, "a point in history is a seq or an ISO 8601 time")
