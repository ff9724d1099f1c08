"""Erasure, as its sender sees it: choose, list or send, wait, and give a receipt."""

from collections.abc import Iterator, Mapping
from itertools import groupby
from typing import Any

from memreel.audit.receipts import Erasure, Listed, receipt
from memreel.errors import InvalidInput, NotFound
from memreel.events.base import Content
from memreel.events.checks import checked
from memreel.events.commands import Erase, EraseSelected, Flush
from memreel.events.intake import TurnRecorded
from memreel.events.selection import Selection
from memreel.events.use import MemoriesRecalled, MemoryCorrected
from memreel.processors import erasure
from memreel.processors.intake import stored_session
from memreel.processors.selecting import selected
from memreel.projections.ledger import turn_hash
from memreel.projections.state import State
from memreel.projections.stream import Stream
from memreel.runtime.node import Node, listing
from memreel.store.editing import command

MAX_RUNS = 50_000
"""So that the command fits into one record of Kafka's."""


def erase(
    node: Node, user_id: str, turn_id: str | None, selectors: Mapping[str, Any], *, dry_run: bool
) -> Erasure:
    whole = command(Erase, user_id, turn_id=turn_id)
    with checked():
        selection = Selection.model_validate(selectors) if selectors else None
    if whole.turn_id and selection:
        raise InvalidInput("turn_id: cannot go with another selector")
    node.drain(user_id, forming=False)
    before = node.seq_at(user_id)
    if not (dry_run or selection or whole.turn_id):
        node.rights.require_scope(user_id, None)
        return _carry_out(node, whole, before)
    named = whole.turn_id and node.stored_id(user_id, whole.turn_id)
    history = list((stream := node.past(user_id)).history())
    chosen = _chosen(stream, history, named, selection)
    if dry_run:
        return _preview(stream.state, chosen, erasure.doomed_with(chosen, history))
    _require_rights(node, user_id, [history[seq - 1] for seq in chosen], stream.state)
    if named:
        return _carry_out(node, whole.model_copy(update={"turn_id": named}), before)
    if not chosen:
        return Erasure(turns=0, events=0, user_id=user_id)
    return _carry_out(node, EraseSelected(user_id=user_id, runs=_runs(chosen)), before)


def _chosen(
    stream: Stream, history: erasure.Events, turn_id: str | None, selection: Selection | None
) -> set[int]:
    if selection:
        session = {"session_id": stored_session(stream, selection.session_id)}
        return selected(selection.model_copy(update=session), history, stream.state)
    if not turn_id:
        return {event.seq for event in history if isinstance(event.data, Content)}
    chosen = erasure.turns_named(history, turn_id)
    if not chosen and turn_hash(stream.user_id, turn_id) not in stream.ledger.erased_turns:
        logged = [event.data.id for event in history if isinstance(event.data, TurnRecorded)]
        latest = listing("turns", logged[::-1], most=5)
        raise NotFound(f"user {stream.user_id!r} has no turn {turn_id!r}; {latest}")
    return chosen


def _require_rights(node: Node, user_id: str, chosen: erasure.Events, state: State) -> None:
    """All or nothing: a receipt for a part would be taken for the whole."""
    for event in chosen:
        match data := event.data:
            case TurnRecorded():
                node.rights.require_scope(user_id, data.scope)
            case MemoryCorrected():
                memory = state.memories.get(data.memory_id)
                node.rights.require_scope(user_id, memory.scope if memory else None)
            case MemoriesRecalled(scopes=(first, *_) as scopes):
                if not any(node.rights.may_write(user_id, scope) for scope in scopes):
                    node.rights.require_scope(user_id, first)


def _runs(seqs: set[int]) -> tuple[tuple[int, int], ...]:
    groups = groupby(enumerate(sorted(seqs)), lambda pair: pair[1] - pair[0])
    runs = [[seq for _, seq in group] for _, group in groups]
    if len(runs) > MAX_RUNS:
        raise InvalidInput(
            f"this selects over {MAX_RUNS:,} separate turns; erase them in parts, with `until`"
        )
    return tuple((run[0], run[-1]) for run in runs)


def _carry_out(node: Node, order: Erase | EraseSelected, before: int) -> Erasure:
    node.carry_out([order], forming=False)
    node.catalog.scrub()
    with node.whole.hold(order.user_id) as stream:
        is_reviewed = erasure.review_of(order.id) in stream.ledger.requests
        reopened = is_reviewed or bool(stream.state.buffers["segmented"])
    if reopened:  # what drew on a turn is formed again, and what it had ended is judged again
        node.carry_out([Flush(user_id=order.user_id)], forming=True)
    return receipt(node.log.journal, order.user_id, order.id, before)


def _preview(state: State, chosen: set[int], doomed: erasure.Events) -> Erasure:
    listed = tuple(_listed(state, chosen, doomed))
    turns = sum(one.kind == "turn" for one in listed)
    return Erasure(
        turns=turns, events=len(doomed), user_id=state.user_id, dry_run=True, listed=listed
    )


def _listed(state: State, chosen: set[int], doomed: erasure.Events) -> Iterator[Listed]:
    """A memory that only shared a summary with a chosen turn is formed again, so it is left out."""
    for event in doomed:
        match data := event.data:
            case TurnRecorded():
                speaker = data.name or data.role
                yield Listed(
                    kind="turn", id=data.id, at=event.at, text=data.content, speaker=speaker
                )
            case MemoryCorrected() if event.seq in chosen:
                yield Listed(kind="correction", id=data.memory_id, at=event.at, text=data.text)
            case MemoriesRecalled():
                yield Listed(kind="query", id=f"#{event.seq}", at=event.at, text=data.query.text)
    for m in state.memories.values():
        if not chosen.isdisjoint(m.turns):
            yield Listed(kind="memory", id=m.id, at=m.at, text=m.text, speaker=m.speaker)
