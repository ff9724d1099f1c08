"""search, context, profile, get, memories and users."""

from typing import Annotated, Any

import typer

from memreel.interfaces.cli import display
from memreel.interfaces.cli.common import (
    DEFAULT_STORE,
    Also,
    AsOf,
    Json,
    Now,
    Scope,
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
Category = Annotated[
    str | None, typer.Option(help="Only of this kind, such as task or constraint.")
]
MaxTokens = Annotated[int, typer.Option(help="The most that it may cost.")]
MinRelevance = Annotated[float | None, typer.Option(help="Leave out hits below this, 0 to 1.")]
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
    min_relevance: MinRelevance = None,
    deep: Deep = False,
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    session: Session = None,
    role: Role = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    metadata: Metadata = None,
    category: Category = None,
    scope: Scope = None,
    also: Also = None,
    now: Now = None,
    reinforce: Reinforce = False,
    as_json: Json = False,
) -> None:
    """Find the memories that best answer a question."""
    with opened(store, None if also else user) as memory:
        hits = memory.search(query, user, limit, **_options(call))
    if as_json:
        return say_json(hits)
    columns = ["id", "score", "relevance", "said", "status", "speaker", "text"]
    rows = [
        [h.id, f"{h.score:.2f}", f"{h.relevance:.2f}", h.at.date(), h.status, h.speaker, h.text]
        for h in hits
    ]
    if also:
        columns.append("stream")
        for row, hit in zip(rows, hits, strict=True):
            row.append(hit.user_id)
    if explain:
        columns.append("signals")
        for row, hit in zip(rows, hits, strict=True):
            row.append([f"{name} {share:.2f}" for name, share in hit.signals.items() if share])
    return display.table(columns, rows, "Nothing was found.")


def context(
    call: typer.Context,
    query: Query,
    user: User,
    store: Store = DEFAULT_STORE,
    max_tokens: MaxTokens = 1000,
    min_relevance: MinRelevance = None,
    profile: Annotated[bool, typer.Option(help="Open with the profile.")] = True,
    deep: Deep = False,
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    session: Session = None,
    role: Role = None,
    speaker: Speaker = None,
    since: Since = None,
    until: Until = None,
    metadata: Metadata = None,
    category: Category = None,
    scope: Scope = None,
    also: Also = None,
    now: Now = None,
    reinforce: Reinforce = False,
    as_json: Json = False,
) -> None:
    """Print text for a prompt: the profile, then what bears on a message."""
    with opened(store, None if also else user) as memory:
        found = memory.context(query, user, max_tokens, profile=profile, **_options(call))
    say_json(found) if as_json else say(found.text)


def profile(
    user: User,
    store: Store = DEFAULT_STORE,
    max_tokens: MaxTokens = 300,
    as_of: AsOf = None,
    scope: Scope = None,
    also: Also = None,
    as_json: Json = False,
) -> None:
    """Print what is pinned, standing instructions, constraints, and who the person is."""
    with opened(store, None if also else user) as memory:
        found = memory.profile(user, max_tokens, as_of, scope=scope, also=also)
    say_json(found) if as_json else say(found.text)
    if found.left_out and not as_json:
        say(f"{len(found.left_out)} more did not fit; raise --max-tokens to see them.", err=True)


def get(
    key: Annotated[str, typer.Argument(metavar="ID", help="A memory's id, or a turn's.")],
    user: User,
    store: Store = DEFAULT_STORE,
    as_of: AsOf = None,
    scope: Scope = None,
    also: Also = None,
    as_json: Json = False,
) -> None:
    """Print one memory, or one turn."""
    with opened(store) as memory:
        found = memory.get(key, user, as_of, scope=scope, also=also)
    heading = f"{found.id}, {found.status}, said by {found.speaker} on {found.at.date()}"
    say_json(found) if as_json else say(f"{heading}\n{found.text}")


def memories(
    user: User,
    store: Store = DEFAULT_STORE,
    status: Annotated[
        str, typer.Option(help="active, superseded, merged, faded, forgotten or all.")
    ] = "active",
    as_of: AsOf = None,
    valid_at: ValidAt = None,
    category: Category = None,
    scope: Scope = None,
    as_json: Json = False,
) -> None:
    """List a user's memories, oldest first."""
    with opened(store, user) as memory:
        asked: dict[str, Any] = {
            "status": status.lower(),
            "category": category and category.lower(),
        }
        found = memory.memories(user, as_of=as_of, valid_at=valid_at, scope=scope, **asked)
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
    same = ["deep", "as_of", "valid_at", "role", "speaker", "since", "until", "now", "reinforce"]
    same += ("scope", "also")
    renamed = {"session_id": given["session"], "metadata": parsed(given["metadata"])}
    renamed["category"] = given["category"] and given["category"].lower()
    if given["min_relevance"] is not None:  # each verb has a default of its own
        renamed["min_relevance"] = given["min_relevance"]
    return {name: given[name] for name in same} | renamed
