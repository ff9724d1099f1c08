"""Adding turns, and asking the writer to flush or to sleep."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.base import utc_now
from memreel.events.checks import When, moment_of
from memreel.events.commands import Flush, Sleep, new_id
from memreel.events.turn import MAX_FUTURE, Turn
from memreel.processors import pipeline, tick
from memreel.processors.intake import AddResult
from memreel.projections.stream import Stream
from memreel.runtime.node import Node
from memreel.store.arguments import Messages, turns_of
from memreel.store.results import Report, report


def add(node: Node, messages: Messages, shared: dict[str, Any]) -> list[str]:
    """The id of a turn that was erased is left out of the answer: it is not stored again."""
    turns, results = _assessed(node, turns_of(messages, shared))
    if "conflicting" in results:
        taken = turns[results.index("conflicting")].id
        raise InvalidInput(f"id: {taken!r} is already taken by a turn with other content")
    _publish(node, turns, results)
    return [str(t.id) for t, result in zip(turns, results, strict=True) if result != "erased"]


def add_turns(node: Node, given: Sequence[Turn]) -> list[AddResult]:
    turns, results = _assessed(node, given)
    _publish(node, turns, results)
    return results


def flush(node: Node, user_id: str | None) -> Report:
    def flush_for(stream: Stream) -> Flush | None:
        unfinished = stream.state.unsummarised or stream.state.unread or stream.ledger.requests
        return Flush(user_id=stream.user_id) if unfinished else None

    node.drain(user_id, forming=True)
    node.log.refresh(user_id)
    return _request(node, [user_id] if user_id else node.catalog.unfinished(), flush_for)


def sleep(node: Node, user_id: str | None, now: When | None) -> Report:
    moment = utc_now() if now is None else moment_of(now, "now")
    if moment > utc_now() + MAX_FUTURE:
        raise InvalidInput(f"now: is more than {MAX_FUTURE.days} days in the future")

    def sleep_for(stream: Stream) -> Sleep | None:
        if not stream.state.turns or _has_slept(node, stream, moment):
            return None
        return Sleep(user_id=stream.user_id, at=moment)

    node.drain(user_id, forming=True)
    return _request(node, [user_id] if user_id else node.users(), sleep_for)


def _assessed(node: Node, turns: Sequence[Turn]) -> tuple[list[Turn], list[AddResult]]:
    """An id of our own making is new for certain, so the usual `add` reads nothing."""
    named = iter(node.add_results([turn for turn in turns if turn.id]))
    results: list[AddResult] = [next(named) if turn.id else "added" for turn in turns]
    return [t if t.id else t.model_copy(update={"id": new_id()}) for t in turns], results


def _publish(node: Node, turns: Sequence[Turn], results: Sequence[AddResult]) -> None:
    node.publish([turn for turn, result in zip(turns, results, strict=True) if result == "added"])


def _has_slept(node: Node, stream: Stream, now: datetime) -> bool:
    state = stream.state
    is_behind = state.unsummarised or state.unread or any(state.reviews.values())
    if is_behind or stream.ledger.requests or stream.ledger.reviews_taken_back():
        return False
    return not tick.plan(stream.view, node.settings, max(now, state.clock or now))


def _request(
    node: Node, user_ids: list[str], command_for: Callable[[Stream], Flush | Sleep | None]
) -> Report:
    """The report goes back to each user's previous request, so it has the work done meanwhile."""
    commands, starts, states = [], [], []
    for user_id in user_ids:
        with node.hold(user_id) as stream:
            if command := command_for(stream):
                pipeline.require_same_embedder(stream.state, node.settings)
                commands.append(command)
                starts.append(stream.ledger.finished)
                states.append(stream.state)
    for state in states:
        node.require_comparable(state)
    outcomes = node.carry_out(commands, forming=True)
    records = (
        record
        for command, start, outcome in zip(commands, starts, outcomes, strict=True)
        for record in node.streams.fresh(command.user_id).records(start, outcome.seq)
    )
    return report(map(codec.decode, records), users=len(commands))
