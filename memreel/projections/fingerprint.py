"""A hash of all that is known, which a later release must be able to repeat for an earlier log."""

from collections.abc import Mapping
from hashlib import sha256
from typing import Any

import orjson

from memreel.events.anchor import Anchor
from memreel.projections.columns import Columns, rows_since
from memreel.projections.rows import ConflictRow, MemoryRow, RecallRow, SegmentRow, TurnRow
from memreel.projections.state import State

_FIRST_COLUMNS = {
    "turns": """id session_id role speaker said_at utc_offset_minutes content compressed metadata
        stage forgotten""",
    "segments": "topic turn_ids reason",
    "memories": """id text topic speaker role session_id metadata turn_ids said_at valid_from
        valid_until status layer pinned superseded_by merged_into sources kept_apart_from awaits
        recalled_at salience importance anchor_strength anchored_at decay_rate decay_shape""",
    "conflicts": "decided_at older newer relation superseded rule evidence decided_by",
    "recalls": "asked_at query hit_ids",
    "anchors": "strength at rate shape importance due weight fused",
}
_FROZEN = {table: dict.fromkeys(names.split()) for table, names in _FIRST_COLUMNS.items()}
"""Never change these. Any later column counts only where it differs from its row's default."""

_DEFAULTS: dict[str, Mapping[str, Any]] = {
    "turns": TurnRow._field_defaults,
    "segments": SegmentRow._field_defaults,
    "memories": MemoryRow._field_defaults,
    "conflicts": ConflictRow._field_defaults,
    "recalls": RecallRow._field_defaults,
    "anchors": {name: field.default for name, field in Anchor.model_fields.items()},
}
_POSITIONS = {"seq", "segment", "read_seq"}
"""Left out, as they depend on how intake and the models happened to interleave."""


def fingerprint(state: State) -> str:
    parts = [orjson.dumps([table, _counted(table, row)]) for table, row in rows_since(state)]
    parts.append(orjson.dumps([state.clock, state.embedder, list(state.turn_seqs)]))
    parts += (turn.id.encode() + (turn.vector or b"") for turn in state.turns.values())
    parts += (
        orjson.dumps([memory.id, _counted("anchors", vars(memory.anchor))]) + memory.vector
        for memory in state.memories.values()
    )
    return sha256(b"".join(sorted(sha256(part).digest() for part in parts))).hexdigest()


def _counted(table: str, row: Columns) -> Columns:
    frozen, defaults = _FROZEN[table], _DEFAULTS[table]
    later = sorted(row.keys() - frozen.keys() - _POSITIONS)
    return {name: row[name] for name in frozen} | {
        name: row[name] for name in later if row[name] != defaults.get(name)
    }
