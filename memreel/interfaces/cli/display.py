"""Results as tables and lines. Users' text goes in as `Text`, so it is never read as markup."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from memreel.interfaces.cli.common import harmless, say

if TYPE_CHECKING:
    from memreel.audit.changes import Change, Diff
    from memreel.audit.overview import Stats
    from memreel.events.base import Payload
    from memreel.events.envelope import Event
    from memreel.store.results import Report

CELL_CHARACTERS = 600
PIPED_WIDTH = 160

_MARKS = {"added": ("+", "green"), "removed": ("-", "red"), "changed": ("~", "yellow")}


def console(*, err: bool = False) -> Console:
    width = None if Console(stderr=err).is_terminal else PIPED_WIDTH
    return Console(highlight=False, width=width, stderr=err)


def table(
    columns: Sequence[str],
    rows: Iterable[Sequence[Any]],
    empty: str = "Nothing.",
    *,
    err: bool = False,
) -> None:
    cells = [[Text(_cell(value)) for value in row] for row in rows]
    if not cells:
        return say(empty, err=err)
    drawn = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, show_header=any(columns))
    for number, name in enumerate(columns):
        narrow = max(row[number].cell_len for row in cells) <= 20  # ids stay whole, for copying
        drawn.add_column(Text(harmless(name)), overflow="fold", no_wrap=narrow)
    for row in cells:
        drawn.add_row(*row)
    return console(err=err).print(drawn)


def line(*parts: str | tuple[str, str]) -> None:
    """Each part is text, or text and a style."""
    styled = [(part, "") if isinstance(part, str) else part for part in parts]
    text = Text.assemble(*((harmless(words), style) for words, style in styled))
    console().print(text, soft_wrap=True)


def event(logged: "Event[Payload]", summary: str) -> None:
    line(
        (f"#{logged.seq:<5} {logged.at:%Y-%m-%d %H:%M} ", "dim"),
        (f"{logged.type:<18} ", "cyan"),
        summary,
    )


def change(changed: "Change", indent: str = "", *, everything: bool = False) -> None:
    from memreel.audit.changes import NOTABLE_FIELDS
    from memreel.audit.wording import quote

    mark, colour = _MARKS[changed.kind]
    moves = (
        f"{name}: {_cell(old)[:80] or '-'} → {_cell(new)[:80] or '-'}"
        for name, (old, new) in changed.fields.items()
        if everything or name in NOTABLE_FIELDS
    )
    status = f" ({changed.status})" if changed.status and changed.kind != "changed" else ""
    where = "" if changed.table == "memories" else f"{changed.table} "
    line(
        (f"{indent}{mark} {where}{changed.id}{status} ", colour),
        quote(changed.text),
        (f"  {'; '.join(moves)}".rstrip(), "dim"),
    )


def diff(difference: "Diff", *, everything: bool = False) -> None:
    shown = difference.changes if everything else difference.memories
    for changed in shown:
        change(changed, everything=everything)
    counts = f"{'Rows' if everything else 'Memories'} changed: {len(shown):,}."
    if hidden := len(difference.changes) - len(shown):
        counts += f" Turns, curves and other rows: {hidden:,}."
    say(f"From #{difference.before} to #{difference.after}. {counts}")


def report(done: "Report") -> None:
    counts = done.model_dump(exclude={"users", "failures", "usage"})
    counts |= {"LLM calls": done.usage.calls}
    told = ", ".join(f"{name.replace('_', ' ')}: {n:,}" for name, n in counts.items() if n)
    say(f"Memories {told}." if told else "No memory changed.")
    for failure in done.failures:
        say(f"A retry or a fallback made up for a failure in {failure}", err=True)


def stats(columns: dict[str, "Stats"]) -> None:
    figures = [_figures(each) for each in columns.values()]
    names = dict.fromkeys(name for each in figures for name in each)
    table(["", *columns], ([name, *(each.get(name, 0) for each in figures)] for name in names))


def _figures(stats: "Stats") -> dict[str, Any]:
    return {
        "users": stats.users,
        "events": stats.events,
        "turns": stats.turns,
        **{f"{status} memories": count for status, count in stats.memories.items()},
        "tokens after compression": _share(
            stats.tokens_after_compression, stats.tokens_before_compression
        ),
        "characters in the working set": _share(stats.characters_working, stats.characters_said),
        **{
            f"LLM, {stage}": f"{cost.calls:,} calls, {cost.prompt_tokens:,} tokens in, "
            f"{cost.completion_tokens:,} out"
            for stage, cost in stats.usage.items()
        },
    }


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / whole:.0%})" if whole else "-"


def _cell(value: Any) -> str:
    match value:
        case None:
            return ""
        case datetime():
            return f"{value:%Y-%m-%d %H:%M}"
        case float():
            return f"{value:.4g}"
        case list() | tuple():
            text = ", ".join(map(_cell, value))
        case _:
            text = str(value)
    flat = " ".join(text[: CELL_CHARACTERS + 1].split())
    return harmless(flat if len(text) <= CELL_CHARACTERS else f"{flat[:CELL_CHARACTERS]}…")
