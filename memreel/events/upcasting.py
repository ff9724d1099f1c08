"""Bringing the `data` of an earlier version up to date, so that the fold sees only the newest.

A version with no step here is valid as the next one. Stored bytes never change: hashes cover them.
"""

from collections.abc import Callable
from typing import Any

Data = dict[str, Any]


def _unsalted(data: Data) -> Data:
    """It became `Content`. Left to its default, the salt would differ at each reading."""
    return data | {"salt": ""}


_STEPS: dict[tuple[str, int], Callable[[Data], Data]] = {
    ("ConflictDecided", 1): _unsalted,
    ("MergeRejected", 1): _unsalted,
}
"""By type, and the version that the step starts from."""


def steps(kind: str, logged: int, newest: int) -> list[Callable[[Data], Data]]:
    return [_STEPS[kind, version] for version in range(logged, newest) if (kind, version) in _STEPS]
