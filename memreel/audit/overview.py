"""The store at a glance: what it holds and has cost, and whether it is keeping up."""

from collections import Counter
from typing import Any

from duckdb import DuckDBPyConnection

from memreel.events.base import Frozen, Status, Usage
from memreel.events.turn import SYSTEM_PREFIX
from memreel.log import share
from memreel.runtime.node import Node

PROBLEMS_SHOWN = 20
ILLEGIBLE = (
    "The embedder cannot read the language of {:,} of the memories, so nothing ends or fuses them. "
    "The multilingual preset can: `memreel reprocess --into` makes a store with it."
)


class Stats(Frozen):
    """What was said, what is kept of it, and what that cost."""

    users: int = 0
    events: int = 0
    turns: int = 0
    memories: dict[Status, int] = {}
    tokens_before_compression: int = 0
    tokens_after_compression: int = 0
    characters_said: int = 0
    characters_working: int = 0
    """Of the active and superseded memories: what a search without `deep` goes through."""
    usage: dict[str, Usage] = {}
    """LLM calls and tokens, by stage."""


class Health(Frozen):
    """How far behind the store is, and what has gone wrong."""

    lag: int
    """Records waiting in the inbox."""
    held: int
    """Records set aside because their user's stream is damaged."""
    users: int
    events: int
    pending_turns: int
    """Recorded and searchable, but not yet summarised."""
    open_requests: int
    rejected_inputs: int
    failed_steps: int
    problems: dict[str, str]
    """The latest rejection or failure of the users who were last heard from, and all damage."""
    damaged: list[str]
    """The users who are halted until their stream is restored."""
    usage: Usage
    step_runs: dict[str, int]
    """By stage, in this process."""
    step_seconds: dict[str, float]
    advice: list[str] = []
    """Settings that would suit this store better."""


def stats(node: Node, user_id: str | None) -> Stats:
    node.settle(user_id)
    totals: Counter[str] = Counter()
    statuses: Counter[Status] = Counter()
    usage: dict[str, Usage] = {}
    for user in [user_id] if user_id else node.users():
        with node.hold(user) as stream:
            ledger, turns = stream.ledger, stream.state.turns.values()
            memories = stream.state.memories.values()
            working = (m for m in memories if m.status in ("active", "superseded"))
            statuses.update(memory.status for memory in memories)
            totals.update(
                users=min(ledger.seq, 1),
                events=ledger.seq,
                turns=len(turns),
                tokens_before_compression=ledger.tokens_before_compression,
                tokens_after_compression=ledger.tokens_after_compression,
                characters_said=sum(len(turn.content) for turn in turns),
                characters_working=sum(len(memory.text) for memory in working),
            )
            usage |= {step: usage.get(step, Usage()) + cost for step, cost in ledger.usage.items()}
    return Stats.model_validate({**totals, "memories": statuses, "usage": usage})


def health(node: Node) -> Health:
    backlog = node.log.backlog()
    heads, steps = node.heads(), node.worker.steps
    figures, damage = node.catalog.current(_figures)
    damage = {user: error for user, error in damage.items() if share.covers(user)}
    return Health.model_validate(
        {
            **figures,
            "lag": backlog.waiting,
            "held": backlog.held,
            "users": sum(not (h.erased or u.startswith(SYSTEM_PREFIX)) for u, h in heads.items()),
            "events": sum(head.seq for head in heads.values()),
            "problems": figures["problems"] | {user: str(error) for user, error in damage.items()},
            "damaged": list(damage),
            "usage": {name: figures[name] for name in Usage.model_fields},
            "step_runs": dict(steps.runs),
            "step_seconds": dict(steps.seconds),
        }
    )


def _figures(tables: DuckDBPyConnection) -> dict[str, Any]:
    listed = tables.execute("select user_id from users").fetchall() if share.current.get() else []
    others = [user_id for (user_id,) in listed if not share.covers(user_id)]
    ours = "user_id not in (select unnest(?::text[]))"
    totals = tables.sql(
        "select coalesce(sum(columns(*)), 0) from (select pending_turns, open_requests,"
        " rejected_inputs, failed_steps, llm_calls as calls, prompt_tokens, completion_tokens"
        f" from users where {ours})",
        params=[others],
    )
    problems = tables.execute(
        f"select user_id, last_problem from users where last_problem is not null and {ours}"
        " order by recorded_at desc limit ?",
        [others, PROBLEMS_SHOWN],
    ).fetchall()
    figures = dict(zip(totals.columns, totals.fetchall()[0], strict=True), problems=dict(problems))
    [(illegible,)] = tables.execute(
        "select count(*) from memories where not legible and role = 'user' and status = 'active'"
        f" and {ours}",
        [others],
    ).fetchall()
    return figures | {"advice": [ILLEGIBLE.format(illegible)] if illegible else []}
