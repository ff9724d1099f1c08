"""mem0's filters."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple, Self

from memreel.errors import InvalidInput
from memreel.events import conditions
from memreel.events.checks import label_of
from memreel.integrations.mem0.items import Item
from memreel.store.memory import Memory

_IDS = ("user_id", "agent_id", "run_id")
_FIELDS = ("role", "actor_id", "created_at", "updated_at")


class Wanted(NamedTuple):
    user_id: str | None
    agent_id: str | None
    run_id: str | None
    tests: list[tuple[str, dict[str, Any]]]
    """Each is a key, and the operators that its value must meet."""

    @classmethod
    def of(cls, filters: Mapping[str, Any] | None, **given: str | None) -> Self:
        ids: dict[str, str] = {}
        tests = []
        for key, asked in [*_flattened(filters or {}), *given.items()]:
            if key not in _IDS:
                tests.append((key, _operators(key, asked)))
            elif asked is not None:
                one = label_of(asked, key).strip()
                if one == "*" or ids.setdefault(key, one) != one:
                    raise InvalidInput(f"{key}: must be one id")
        if not ids:
            raise InvalidInput(f"one of {', '.join(_IDS)} is needed")
        return cls(ids.get("user_id"), ids.get("agent_id"), ids.get("run_id"), tests)

    def streams(self, store: Memory) -> list[str]:
        """As in mem0, an agent or a run alone is looked for among all users."""
        return [self.user_id] if self.user_id else store.users()

    def narrowing(self) -> dict[str, Any]:
        """Filters for a search. They let through all that `takes` does, and a little more."""
        metadata = {key: operators for key, operators in self.tests if key not in _FIELDS}
        return {"scope": self.agent_id, "session_id": self.run_id, "metadata": metadata}

    def takes(self, item: Item) -> bool:
        if self.agent_id not in (None, item.scope) or self.run_id not in (None, item.session_id):
            return False
        listed = item.as_listed()
        values = item.metadata | {field: listed[field] for field in _FIELDS if field in listed}
        return not item.is_deleted and all(
            key in values and conditions.holds(operators, values[key])
            for key, operators in self.tests
        )


def _flattened(filters: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, asked in filters.items():
        if key == "AND":
            yield from (pair for part in asked for pair in _flattened(part))
        elif key in ("OR", "NOT"):
            raise InvalidInput(f"filters: memreel cannot honour {key}; use in, nin or ne")
        else:
            yield key, asked


def _operators(key: str, asked: Any) -> dict[str, Any]:
    if asked == "*":
        return {"nin": []}
    if not isinstance(asked, dict):
        return {"in" if isinstance(asked, list) else "eq": asked}
    if fault := conditions.fault(asked):
        raise InvalidInput(f"filters: {key}: {fault}")
    return asked
