"""An export as one page that a person can read. It has no script, and loads nothing."""

import json
from collections.abc import Iterable, Sequence
from datetime import datetime
from html import escape

from memreel.audit.export import Export, ExportedTurn
from memreel.search.results import Remembered

_HEAD = """<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<style>
:root { color-scheme: light dark }
body { font: 1rem/1.5 system-ui, sans-serif; max-width: 64rem; margin: 2rem auto; padding: 0 1rem }
table { border-collapse: collapse; width: 100% }
th, td { padding: .4rem .6rem; border-top: 1px solid #8886; text-align: start; vertical-align: top }
td { white-space: pre-wrap; overflow-wrap: break-word; max-width: 36rem }
td:first-child { white-space: nowrap }
</style>"""

_STATUSES = {
    "active": "in use",
    "superseded": "replaced by something said later",
    "merged": "merged into another memory",
    "faded": "faded with time",
    "forgotten": "forgotten on request",
}
_SAID = ("When", "Who", "Words", "Notes")


def page(export: Export) -> str:
    texts = {memory.id: memory.text for memory in export.memories}
    memories = sorted(export.memories, key=lambda memory: (memory.status != "active", memory.at))
    title = escape(f"What is held about {export.user_id}")
    parts = [
        f"{_HEAD}\n<title>{title}</title>\n<h1>{title}</h1>",
        f"<p>As of {_when(export.exported_at)}.</p>",
        _table("What is remembered", _SAID, map(_remembered, memories)),
        _table("What was said", _SAID, map(_said, export.turns)),
        _table(
            "What was changed on request, or erased",
            ("When", "Change", "Memory"),
            (
                (_when(e.at), e.kind, e.text or texts.get(e.memory_id or "", ""))
                for e in export.edits
            ),
        ),
        _table(
            "What was looked up",
            ("When", "Query", "Found"),
            ((_when(r.at), r.query.text, str(len(r.hit_ids))) for r in export.recalls),
        ),
    ]
    if export.rewound:
        parts.append(_table("Taken back, and still held", _SAID, map(_said, export.rewound)))
    return "\n".join([*parts, "</html>\n"])


def _remembered(memory: Remembered) -> Sequence[str]:
    notes = [_STATUSES[memory.status], memory.pinned and "pinned", memory.category]
    notes.append(memory.scope and f"scope {memory.scope}")
    return _when(memory.at), memory.speaker, memory.text, ", ".join(map(str, filter(None, notes)))


def _said(turn: ExportedTurn) -> Sequence[str]:
    notes = (
        turn.forgotten and _STATUSES["forgotten"],
        turn.expired and "the exact words have expired",
        turn.session_id and f"session {turn.session_id}",
        turn.scope and f"scope {turn.scope}",
        turn.metadata and json.dumps(turn.metadata, ensure_ascii=False),
    )
    noted = ", ".join(map(str, filter(None, notes)))
    return _when(turn.at), turn.name or turn.role, turn.content, noted


def _table(heading: str, columns: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    body = ["".join(f'<td dir="auto">{escape(cell)}</td>' for cell in row) for row in rows]
    if not body:
        return f"<h2>{heading}</h2>\n<p>Nothing.</p>"
    lines = ["".join(f"<th>{column}</th>" for column in columns), *body]
    table = "\n".join(f"<tr>{line}</tr>" for line in lines)
    return f"<h2>{heading} ({len(body):,})</h2>\n<table>\n{table}\n</table>"


def _when(moment: datetime) -> str:
    return f"{moment:%Y-%m-%d %H:%M %Z}"
