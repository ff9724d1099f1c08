"""`Memory`: every verb, and no logic. Each checks its arguments and hands over to one module."""

import threading
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from pathlib import Path
from typing import Any, Literal, Self, Unpack

from memreel.audit import changes, export, history, overview, recalls, reprocess, sql, verify, why
from memreel.audit.receipts import Erasure
from memreel.errors import InvalidInput
from memreel.events.base import Payload, Status
from memreel.events.checks import Point, When
from memreel.events.commands import Forget, Pin, Restore
from memreel.events.envelope import Event
from memreel.events.query import WORTH_SHOWING
from memreel.events.reading import Category
from memreel.events.turn import Turn
from memreel.models import Models, telemetry
from memreel.processors.intake import AddResult
from memreel.projections.fingerprint import fingerprint
from memreel.runtime import asking
from memreel.runtime.node import Node
from memreel.runtime.rights import Rights
from memreel.search import Context, Hit
from memreel.search.results import Remembered, Said
from memreel.settings import Settings
from memreel.store import editing, erasing, listing, remembering
from memreel.store.arguments import (
    Also,
    FilterArguments,
    Messages,
    Selectors,
    others_of,
    query_of,
    user_of,
)
from memreel.store.nodes import ConfinedNodes, Nodes
from memreel.store.opening import is_served
from memreel.store.results import Report, Stored

telemetry.switch_off()  # now, in case the program imports those libraries before a model does


class Memory:
    """A store in a folder or at `kafka://host:9092/prefix`. Threads and processes may share it.

    `overrides` go by section of the settings: `Memory(folder, llm={"model": "qwen3"})`.
    With the `http://` address of `memreel serve`, it takes `token` and `timeout_s` instead.
    """

    def __new__(cls, location: str | Path = "", *_: Any, **__: Any) -> Self:
        if not is_served(location):
            return super().__new__(cls)
        from memreel.store.remote import served  # a folder should not pay for the import

        return super().__new__(served(cls, Memory))

    def __init__(
        self,
        location: str | Path,
        settings: Settings | None = None,
        *,
        models: Models | None = None,
        **overrides: Any,
    ) -> None:
        self._nodes: Nodes | ConfinedNodes = Nodes(location, settings, models, overrides)
        self.settings = self._node.settings

    @property
    def _node(self) -> Node:
        return self._nodes.own()

    def close(self) -> None:
        """Loads no model and closes no buffer: the next writer resumes what is unfinished."""
        self._nodes.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def within(self, rights: Rights) -> Self:
        """The store as a caller with these rights sees it. Keep it: it has folds of its own."""
        if not isinstance(self._nodes, Nodes):
            raise InvalidInput("rights: this Memory is already within some")
        confined = copy(self)
        confined._nodes = ConfinedNodes(self._nodes, rights)
        return confined

    # Remembering

    def add(
        self,
        messages: Messages,
        user_id: str,
        session_id: str | None = None,
        at: When | None = None,
        metadata: Mapping[str, Any] | None = None,
        *,
        scope: str | None = None,
    ) -> Stored[str]:
        """Store turns and return their ids, once they are durable. One bad message refuses all."""
        shared = {"user_id": user_id, "session_id": session_id, "at": at, "metadata": metadata}
        return remembering.add(self._node, messages, shared | {"scope": scope})

    def add_turns(self, turns: Sequence[Turn]) -> Stored[AddResult]:
        """Store those of any users' turns that are new, and say what became of each."""
        return remembering.add_turns(self._node, turns)

    def flush(self, user_id: str | None = None) -> Report:
        """Wait until every turn of a user, or of all, has been made into memories."""
        return remembering.flush(self._node, None if user_id is None else self._writable(user_id))

    def sleep(self, user_id: str | None = None, now: When | None = None) -> Report:
        """Flush, then resolve conflicts, fuse, and let time pass up to `now`."""
        user_id = None if user_id is None else self._writable(user_id)
        return remembering.sleep(self._node, user_id, now)

    def work(self, stop: threading.Event) -> None:
        """Be a writer of this store until `stop` is set. On Kafka, some process has to."""
        self._node.worker.start(forming=True)
        stop.wait()

    # Recalling

    def search(
        self,
        query: str,
        user_id: str,
        limit: int = 10,
        *,
        now: When | None = None,
        as_of: Point | None = None,
        deep: bool = False,
        reinforce: bool = True,
        min_relevance: float = 0.0,
        also: Also = (),
        **filters: Unpack[FilterArguments],
    ) -> list[Hit]:
        """The best hits. `deep` adds faded memories and verbatim turns, and `also` other streams.

        With `reinforce` the recall is logged and strengthens the hits that are relevant, unless it
        is `as_of` a past.
        """
        asked = query_of(query, filters, limit=limit, deep=deep, min_relevance=min_relevance)
        streams = self._streams(user_id, also)
        return list(asking.ask(self._node, streams, asked, now, as_of, reinforce).hits)

    def context(
        self,
        query: str,
        user_id: str,
        max_tokens: int = 1000,
        *,
        now: When | None = None,
        as_of: Point | None = None,
        deep: bool = False,
        reinforce: bool = True,
        min_relevance: float = WORTH_SHOWING,
        profile: bool = True,
        also: Also = (),
        **filters: Unpack[FilterArguments],
    ) -> Context:
        """Text for a prompt, within `max_tokens`: the profile, then what bears on `query`."""
        options = {"deep": deep, "min_relevance": min_relevance, "profile": profile}
        asked = query_of(query, filters, max_tokens=max_tokens, **options)
        return asking.ask(self._node, self._streams(user_id, also), asked, now, as_of, reinforce)

    def profile(
        self,
        user_id: str,
        max_tokens: int = 300,
        as_of: Point | None = None,
        *,
        also: Also = (),
        **filters: Unpack[FilterArguments],
    ) -> Context:
        """What is pinned, standing instructions, constraints, and who the person is."""
        asked = query_of("", filters, max_tokens=max_tokens, profile=True)
        return asking.profile(self._node, self._streams(user_id, also), asked, as_of)

    def get(
        self,
        id: str,
        user_id: str,
        as_of: Point | None = None,
        *,
        scope: str | None = None,
        also: Also = (),
    ) -> Remembered | Said:
        """A memory, or a turn by the id that `add` returned."""
        return listing.get(self._node, self._streams(user_id, also), id, as_of, scope)

    def memories(
        self,
        user_id: str,
        status: Status | Literal["all"] | None = "active",
        as_of: Point | None = None,
        *,
        valid_at: When | None = None,
        now: When | None = None,
        category: Category | None = None,
        scope: str | None = None,
    ) -> list[Remembered]:
        """Oldest first. With `valid_at`, `active` means what was true then, superseded or not."""
        user_id, status = self._readable(user_id), status or "all"
        return listing.memories(self._node, user_id, status, as_of, valid_at, now, category, scope)

    def users(self) -> list[str]:
        return self._node.users()

    # Editing

    def correct(self, memory_id: str, text: str, user_id: str) -> Remembered:
        """Replace a memory's text. Its sources and metadata remain."""
        return editing.correct(self._node, self._writable(user_id), memory_id, text)

    def forget(self, memory_id: str, user_id: str) -> list[str]:
        """Never return this memory, or turn, again. Gives the ids of all memories that went."""
        forget = editing.command(Forget, self._writable(user_id), memory_id=memory_id)
        return editing.forget(self._node, forget)

    def pin(self, memory_id: str, user_id: str, pinned: bool = True) -> Remembered:
        """Keep a memory active, whatever time or a later statement would do to it."""
        pin = editing.command(Pin, self._writable(user_id), memory_id=memory_id, pinned=pinned)
        return editing.edit(self._node, pin)

    def restore(self, memory_id: str, user_id: str) -> Remembered:
        """Make a memory active again. The decision that ended it is not made a second time."""
        restore = editing.command(Restore, self._writable(user_id), memory_id=memory_id)
        return editing.edit(self._node, restore)

    def rewind(self, user_id: str, to: Point, *, dry_run: bool = False) -> changes.Diff:
        """Go back to an earlier state. Rewinding to the result's `before` undoes it."""
        return editing.rewind(self._node, self._readable(user_id), to, dry_run=dry_run)

    def erase(
        self,
        user_id: str,
        turn_id: str | None = None,
        *,
        dry_run: bool = False,
        **selectors: Unpack[Selectors],
    ) -> Erasure:
        """Destroy a user's data, or some turns and all that came from them, for good."""
        user_id = self._readable(user_id) if dry_run else self._writable(user_id)
        return erasing.erase(self._node, user_id, turn_id, selectors, dry_run=dry_run)

    # Auditing

    def export(self, user_id: str) -> export.Export:
        """All that is held about a user: turns, memories, edits and recalls."""
        return export.export(self._node, self._readable(user_id))

    def events(
        self,
        user_id: str,
        start: Point = 1,
        stop: Point | None = None,
        *,
        types: Collection[str] | None = None,
        follow: bool = False,
    ) -> Iterator[Event[Payload]]:
        """The log from `start` to `stop`, both included. With `follow`, wait for more."""
        return history.events(
            self._node, self._readable(user_id), start, stop, types, follow=follow
        )

    def replay(
        self, user_id: str, start: Point = 1, stop: Point | None = None
    ) -> Iterator[changes.Replayed]:
        """Each event from `start` to `stop`, both included, with what it changed."""
        return changes.replay(self._node, self._readable(user_id), start, stop)

    def diff(self, user_id: str, before: Point, after: Point | None = None) -> changes.Diff:
        """What changed between two points, by default up to now."""
        return changes.diff(self._node, self._readable(user_id), before, after)

    def why(
        self, memory_id: str, user_id: str, as_of: Point | None = None, *, also: Also = ()
    ) -> why.Why:
        """Where a memory came from and what became of it. It takes a turn's id as well."""
        return why.explain(self._node, self._streams(user_id, also), memory_id, as_of)

    def recalls(
        self,
        user_id: str,
        limit: int = 20,
        *,
        since: When | None = None,
        until: When | None = None,
        compare: bool = True,
    ) -> list[recalls.Recalled]:
        """The last recalls as they were logged and, with `compare`, what each would give now."""
        user_id = self._readable(user_id)
        return recalls.recalls(self._node, user_id, limit, since, until, compare=compare)

    def seq_at(self, user_id: str, as_of: Point | None = None) -> int:
        """The last event that had been recorded at a point; by default, the last of all."""
        return self._node.seq_at(self._readable(user_id), as_of)

    def fingerprint(self, user_id: str, as_of: Point | None = None) -> str:
        """A hash of the projected state, whatever its place in the log."""
        self._node.settle(user_id := self._readable(user_id))
        with self._node.hold(user_id, as_of) as stream:
            return fingerprint(stream.state)

    def sql(self, query: str, user_id: str | None = None) -> list[dict[str, Any]]:
        """One SELECT over a private copy of the tables, or of one user's rows in them."""
        return sql.select(self._node, query, self._one_or_all(user_id))

    def verify(
        self,
        user_id: str | None = None,
        *,
        heads: Mapping[str, str] | None = None,
        receipts: Iterable[Erasure | Mapping[str, Any]] = (),
    ) -> verify.Verdict:
        """Check chains and projections, and that kept `heads` and erasures' `receipts` stand."""
        return verify.verify(self._node, self._one_or_all(user_id), heads or {}, receipts)

    def rebuild(self) -> None:
        """Throw every projection away and fold the log again. No model is loaded."""
        self._node.rights.require_everything(to_write=True)
        self._node.settle()
        self._node.log.refresh()
        self._node.catalog.rebuild()

    def reprocess(
        self,
        /,
        into: str | Path,
        settings: Settings | None = None,
        *,
        user_id: str | None = None,
        models: Models | None = None,
        **overrides: Any,
    ) -> list[reprocess.Comparison]:
        """Live the recorded history again in a new store, with other settings or models."""
        self._node.rights.require_everything()
        target = Node.open(into, settings, models, overrides)
        try:
            return reprocess.reprocess(self._node, target, self._one_or_all(user_id))
        finally:
            target.close()

    def stats(self, user_id: str | None = None) -> overview.Stats:
        """What was said, what is kept of it, and what that cost."""
        return overview.stats(self._node, self._one_or_all(user_id))

    def status(self) -> overview.Health:
        """Lag, pending work and failures."""
        self._node.rights.require_everything()
        return overview.health(self._node)

    def lag(self) -> int:
        """How many records wait in the inbox. Unlike `status`, it is cheap."""
        return self._node.log.backlog().waiting

    # The door. Whatever names a user passes one of these.

    def _readable(self, user_id: str) -> str:
        self._node.rights.readable(user_id := user_of(user_id))
        return user_id

    def _writable(self, user_id: str) -> str:
        self._node.rights.writable(user_id := user_of(user_id))
        return user_id

    def _one_or_all(self, user_id: str | None) -> str | None:
        return None if user_id is None else self._readable(user_id)

    def _streams(self, user_id: str, also: Also) -> list[str]:
        return list(dict.fromkeys(map(self._readable, [user_id, *others_of(also)])))
