"""Adding turns, and asking the writer to flush or to sleep."""

from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from memreel.diagnostics import logger
from memreel.errors import InvalidInput
from memreel.events import codec
from memreel.events.base import utc_now
from memreel.events.checks import When, moment_of
from memreel.events.commands import Flush, Sleep, new_id
from memreel.events.turn import MAX_FUTURE, Turn
from memreel.log import share
from memreel.processors import expiry, pipeline, tick
from memreel.processors.intake import AddResult
from memreel.processors.redaction import Redactor
from memreel.projections.stream import Stream
from memreel.runtime.node import Node
from memreel.store.arguments import Messages, turns_of, whole_turns
from memreel.store.results import Report, Stored, report


def add(node: Node, messages: Messages, shared: dict[str, Any]) -> Stored[str]:
    """The id of a turn that was erased is left out of the answer: it is not stored again."""
    turns, results = _assessed(node, turns_of(messages, shared))
    if "conflicting" in results:
        taken = turns[results.index("conflicting")].id
        raise InvalidInput(f"id: {taken!r} is already taken by a turn with other content")
    _publish(node, turns, results)
    ids = (str(t.id) for t, result in zip(turns, results, strict=True) if result != "erased")
    return Stored(ids, results.redacted)


def add_turns(node: Node, given: Sequence[Turn]) -> Stored[AddResult]:
    turns, results = _assessed(node, whole_turns(given))
    _publish(node, turns, results)
    return results


def flush(node: Node, user_id: str | None) -> Report:
    def flush_for(stream: Stream) -> Flush | None:
        unfinished = stream.state.unsummarised or stream.state.unread or stream.ledger.requests
        return Flush(user_id=stream.user_id) if unfinished else None

    node.drain(user_id, forming=True)
    node.log.refresh(user_id)
    user_ids = [user_id] if user_id else list(filter(share.covers, node.catalog.unfinished()))
    return _request(node, user_ids, flush_for)


def sleep(node: Node, user_id: str | None, now: When | None) -> Report:
    moment = utc_now() if now is None else moment_of(now, "now")
    if moment > utc_now() + MAX_FUTURE:
        raise InvalidInput(f"now: is more than {MAX_FUTURE.days} days in the future")

    def sleep_for(stream: Stream) -> Sleep | None:
        is_due = expiry.may_be_due(stream, node.settings.privacy, moment)
        if not is_due and (not stream.state.turns or _has_slept(node, stream, moment)):
            return None
        if now is not None:  # the clock is the whole stream's
            node.rights.require_scope(stream.user_id, None)
        return Sleep(user_id=stream.user_id, at=moment)

    node.drain(user_id, forming=True)
    slept = _request(node, [user_id] if user_id else node.users(), sleep_for)
    if slept.expired_events:
        node.catalog.scrub()
    return slept


def _assessed(node: Node, given: Sequence[Turn]) -> tuple[list[Turn], Stored[AddResult]]:
    """An id of our own making is new for certain, so the usual `add` reads nothing."""
    redactor = Redactor(node.settings.privacy)
    turns = [redactor.clean(_placed(node, turn)) for turn in given]
    with_ids = [turn for turn in turns if turn.id]
    named = iter(node.add_results(with_ids) if with_ids else ())
    results: list[AddResult] = [next(named) if turn.id else "added" for turn in turns]
    turns = [turn if turn.id else turn.model_copy(update={"id": new_id()}) for turn in turns]
    return turns, Stored(results, redactor.found)


def _placed(node: Node, turn: Turn) -> Turn:
    """A caller who may write to one scope alone need not name it."""
    if scopes := node.rights.writable(turn.user_id):
        if len(scopes) == 1 and not turn.scope:
            return turn.model_copy(update={"scope": min(scopes)})
        node.rights.require_scope(turn.user_id, turn.scope)
    return turn


def _publish(node: Node, turns: Sequence[Turn], results: Stored[AddResult]) -> None:
    if results.redacted:
        logger.warning("secrets redacted", kinds=", ".join(results.redacted))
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
    for user_id in filter(node.rights.may_write, user_ids):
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
