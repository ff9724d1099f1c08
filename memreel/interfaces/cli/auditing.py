"""why, recalls, log, replay, diff, sql, fingerprint and verify."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from memreel.errors import InvalidInput
from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    Also,
    AsOf,
    Json,
    MemoryId,
    Store,
    User,
    UserOrAll,
    opened,
    say,
    say_json,
)
from memreel.interfaces.cli.recalling import Since, Until

if TYPE_CHECKING:
    from memreel.audit.recalls import Recalled

Start = Annotated[str, typer.Option(metavar="POINT", help="The first event: a seq or an ISO time.")]
Stop = Annotated[str | None, typer.Option(metavar="POINT", help="The last event.")]
Everything = Annotated[bool, typer.Option("--all", help="Also turns, curves and other rows.")]


def why(
    memory_id: MemoryId,
    user: User,
    store: Store = DEFAULT_STORE,
    as_of: AsOf = None,
    also: Also = None,
    as_json: Json = False,
) -> None:
    """Trace a memory back to the words that caused it, or tell why it is gone."""
    with opened(store) as memory:
        answer = memory.why(memory_id, user, as_of, also=also)
    say_json(answer) if as_json else say(answer)


def recalls(
    user: User,
    store: Store = DEFAULT_STORE,
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many of the last.")] = 20,
    since: Since = None,
    until: Until = None,
    hits: Annotated[int, typer.Option(min=1, help="How many hits of each to show.")] = 5,
    compare: Annotated[bool, typer.Option(help="Ask each query again now.")] = True,
    as_json: Json = False,
) -> None:
    """Show what agents asked and were given, beside what they would be given now."""
    with opened(store, user) as memory:
        found = memory.recalls(user, limit, since=since, until=until, compare=compare)
    if as_json:
        return say_json(found)
    for recall in found:
        show_recall(recall, hits)
    return None if found else say("No recall was logged.")


def show_recall(recall: "Recalled", hits: int) -> None:
    when = f"#{recall.seq} {recall.asked_at:%a %Y-%m-%d %H:%M}, as of #{recall.read_seq}: "
    display.line((when, "dim"), (recall.query.text, "bold"))
    rows = [["then", hit.id, hit.text] for hit in recall.given[:hits]]
    rows += (["now", hit.id, hit.text] for hit in (recall.now or ())[:hits])
    display.table(["", "", ""], rows, "Nothing was found.")


def log(
    user: User,
    store: Store = DEFAULT_STORE,
    start: Start = "1",
    stop: Stop = None,
    types: Annotated[list[str] | None, typer.Option("--type", help="Only these types.")] = None,
    memory_id: Annotated[str | None, typer.Option("--memory", help="Only about this one.")] = None,
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Wait for more.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Print a user's events."""
    from memreel.audit.mentions import memories_in
    from memreel.audit.wording import describe

    with opened(store, None if follow else user) as memory:
        for event in memory.events(user, start, stop, types=types, follow=follow):
            if memory_id is None or memory_id in memories_in(event.data):
                say_json(event) if as_json else display.event(event, describe(event))


def replay(
    user: User,
    store: Store = DEFAULT_STORE,
    start: Start = "1",
    stop: Stop = None,
    everything: Everything = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
) -> None:
    """Print each event with what it changed."""
    from memreel.audit.changes import is_notable

    with opened(store, user) as memory:
        for step in memory.replay(user, start, stop):
            if as_json:
                say_json(step)
                continue
            display.event(step.event, step.summary)
            for change in step.changes if everything else filter(is_notable, step.changes):
                display.change(change, indent=" " * 7, everything=everything)


def diff(
    user: User,
    before: Annotated[str, typer.Option(metavar="POINT", help="A seq or an ISO time.")],
    after: Annotated[str | None, typer.Option(metavar="POINT", help="By default, now.")] = None,
    store: Store = DEFAULT_STORE,
    everything: Everything = False,
    as_json: Json = False,
) -> None:
    """Show what changed between two points."""
    with opened(store, user) as memory:
        difference = memory.diff(user, before, after)
    say_json(difference) if as_json else display.diff(difference, everything=everything)


def sql(
    query: Annotated[str, typer.Argument(help="One SELECT, in DuckDB's dialect.")],
    store: Store = DEFAULT_STORE,
    user: UserOrAll = None,
    as_json: Json = False,
) -> None:
    """Query the tables: users, events, turns, segments, memories, conflicts and recalls."""
    with opened(store, user) as memory:
        rows = memory.sql(query, user)
    if as_json:
        return say_json(rows)
    return display.table([*rows[0]] if rows else [], ([*row.values()] for row in rows), "No rows.")


def fingerprint(
    user: User, store: Store = DEFAULT_STORE, as_of: AsOf = None, as_json: Json = False
) -> None:
    """Print a hash of a user's state."""
    with opened(store, user) as memory:
        digest = memory.fingerprint(user, as_of)
    say_json(digest) if as_json else say(digest)


def verify(
    store: Store = DEFAULT_STORE,
    user: UserOrAll = None,
    against: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The saved output of `verify --json`.")
    ] = None,
    receipt: Annotated[
        list[Path] | None, typer.Option(metavar="FILE", help="The saved output of `erase --json`.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Check every hash chain, and the projections against a fresh replay."""
    heads = _saved(against, "verify", "heads", dict)["heads"] if against else None
    receipts = [_saved(path, "erase", "head", str) for path in receipt or ()]
    with opened(store) as memory:
        verdict = memory.verify(user, heads=heads, receipts=receipts)
    if as_json:
        say_json(verdict)
    else:
        for user_id, head in verdict.heads.items():
            say(f"{head}  {user_id}")
        say("\n".join(verdict.problems) or f"All {verdict.events:,} events are sound.")
        if receipts and verdict.ok:
            say("The log bears out each receipt: what was erased is still gone.")
    raise typer.Exit(0 if verdict.ok else 1)


def _saved(path: Path, verb: str, key: str, kind: type) -> Any:
    """`json` knows the UTF-16 in which PowerShell saves a program's output."""
    try:
        saved = json.loads(path.read_bytes())
    except OSError as error:
        raise InvalidInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        saved = None
    if not (isinstance(saved, dict) and isinstance(saved.get(key), kind)):
        raise InvalidInput(f"{path} is not the output of `{verb} --json`")
    return saved
