"""Print the JSON Schema of a turn: `python scripts/turn_schema.py > docs/turn.schema.json`."""

import json
from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from memreel.events import turn

# The rules that the model keeps in validators, of which pydantic knows no schema.
_VISIBLE = {"pattern": r"\S", "not": {"pattern": r"[\x00-\x1f]"}}
_RULES: dict[str, dict[str, Any]] = {
    "user_id": _VISIBLE | {"not": {"pattern": rf"[\x00-\x1f]|^{turn.SYSTEM_PREFIX}"}},
    "id": _VISIBLE,
    "name": _VISIBLE,
    "session_id": _VISIBLE,
    "content": {"maxLength": turn.MAX_CONTENT_BYTES - len('""')},
}
_LIMITS = (
    f"Beyond what a schema can check: as JSON, content is at most {turn.MAX_CONTENT_BYTES:,} bytes"
    f" and metadata at most {turn.MAX_METADATA_BYTES:,} bytes and {turn.MAX_METADATA_DEPTH} levels;"
    f" `at` is from the year 1000 to {turn.MAX_FUTURE.days} days ahead."
)


def turn_schema() -> dict[str, Any]:
    schema = turn.Turn.model_json_schema()
    for name, rules in _RULES.items():
        field = schema["properties"][name]
        field.get("anyOf", [field])[0].update(rules)
    schema["description"] += f" The value of a record in the topic PREFIX.turns. {_LIMITS}"
    not_a_command = {"not": {"required": ["command"]}}
    return {"$schema": GenerateJsonSchema.schema_dialect, **schema, **not_a_command}


if __name__ == "__main__":
    print(json.dumps(turn_schema(), indent=2))
