"""search, context, memories and users."""

from typing import Annotated, Any

import typer

from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    AsOf,
    Json,
    Now,
    Store,
    User,
    opened,
    say,
    say_json,
)
from memreel.interfaces.cli.remembering import Metadata, parsed

Query = Annotated[str, typer.Argument(help="A question, or a few words.")]
Deep = Annotated[bool, typer.Option("--deep", help="Also faded memories and verbatim turns.")]
Session = Annotated[str | None, typer.Option(help="Only from this session.")]
Role = Annotated[str | None, typer.Option(help="Only said in this role.")]
Speaker = Annotated[str | None, typer.Option(help="Only said by this speaker.")]
Since = Annotated[str | None, typer.Option(metavar="TIME", help="Only from this time on.")]
Until = Annotated[str | None, typer.Option(metavar="TIME", help="Only before this time.")]
ValidAt = Annotated[str | None, typer.Option(metavar="TIME", help="Only what was true then.")]
Reinforce = Annotated[
    bool, typer.Option("--reinforce", help="Log the recall and strengthen its hits, as agents do.")
]


def search(
    call: typer.Context,
    query: Query,
    user: User,
    store: Store = DEFAULT_STORE,
    limit: Annotated[int, typer.Option("--limit", "-n", help="How many hits.")] = 10,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each score is made of.")
    ] = False,
    deep: Deep = False,
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    session: Session = None,
    role: Role = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    metadata: Metadata = None,
    now: Now = None,
    reinforce: Reinforce = False,
    as_json: Json = False,
) -> None:
    """Find the memories that best answer a question."""
    with opened(store, user) as memory:
        hits = memory.search(query, user, limit, **_options(call))
    if as_json:
        return say_json(hits)
    rows = [[h.id, f"{h.score:.2f}", h.at.date(), h.status, h.speaker, h.text] for h in hits]
    for row, hit in zip(rows, hits, strict=True) if explain else ():
        row.append([f"{name} {share:.2f}" for name, share in hit.signals.items() if share])
    columns = ["id", "score", "said", "status", "speaker", "text", *["signals"] * explain]
    return display.table(columns, rows, "Nothing was found.")


def context(
    call: typer.Context,
    query: Query,
    user: User,
    store: Store = DEFAULT_STORE,
    max_tokens: Annotated[int, typer.Option(help="The most that it may cost.")] = 1000,
    deep: Deep = False,
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    session: Session = None,
    role: Role = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    metadata: Metadata = None,
    now: Now = None,
    reinforce: Reinforce = False,
    as_json: Json = False,
) -> None:
    """Print dated text for a prompt, within a token budget."""
    with opened(store, user) as memory:
        found = memory.context(query, user, max_tokens, **_options(call))
    say_json(found) if as_json else say(found.text)


def memories(
    user: User,
    store: Store = DEFAULT_STORE,
    status: Annotated[
        str, typer.Option(help="active, superseded, merged, faded, forgotten or all.")
    ] = "active",
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    as_json: Json = False,
) -> None:
    """List a user's memories, oldest first."""
    with opened(store, user) as memory:
        found = memory.memories(user, status.lower(), as_of, valid_at=valid_at)  # type: ignore[arg-type]
    if as_json:
        return say_json(found)
    return display.table(
        ["id", "said", "status", "category", "layer", "strength", "speaker", "text"],
        (
            [
                m.id,
                m.at.date(),
                "pinned" if m.pinned else m.status,
                m.category or "",
                m.layer,
                f"{m.strength:.2f}",
                m.speaker,
                m.text,
            ]
            for m in found
        ),
        "There are none. Turns become memories when a buffer fills, or at `flush` or `sleep`.",
    )


def users(store: Store = DEFAULT_STORE, as_json: Json = False) -> None:
    """List the users."""
    with opened(store) as memory:
        found = memory.users()
    say_json(found) if as_json else say("\n".join(found))


def _options(call: typer.Context) -> dict[str, Any]:
    """The options that `search` and `context` share, under the library's names."""
    given = call.params
    same = ("deep", "as_of", "valid_at", "role", "speaker", "since", "until", "now", "reinforce")
    renamed = {"session_id": given["session"], "metadata": parsed(given["metadata"])}
    return {name: given[name] for name in same} | renamed
