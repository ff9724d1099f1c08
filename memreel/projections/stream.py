"""One user's events, folded: the ledger, the state and the indexes over it."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from itertools import takewhile

from memreel.events import codec
from memreel.events.base import Payload
from memreel.events.envelope import Draft, Event, Record
from memreel.events.intake import TurnExpired, TurnRecorded
from memreel.projections.fold import apply
from memreel.projections.graph import GraphFile
from memreel.projections.index import Index
from memreel.projections.ledger import Ledger
from memreel.projections.shorthand import abridged, in_full
from memreel.projections.state import State
from memreel.projections.view import View

Read = Callable[[str, int], Iterable[Record]]


class Stream:
    def __init__(
        self,
        user_id: str,
        read: Read,
        graph_files: Callable[[str, int, str, str], GraphFile] | None = None,
    ) -> None:
        """`read(user_id, after)` gives the logged records after a seq.

        `graph_files(user_id, seq, hash, kind)` says where a graph is kept between runs.
        """
        self.user_id = user_id
        self._read, self._graph_files = read, graph_files
        self.reset()

    def reset(self) -> None:
        self.start_from(Ledger(), Index(State(self.user_id)))

    def start_from(self, ledger: Ledger, index: Index) -> None:
        self.ledger, self.state, self.view = ledger, index.state, View(index.state, index)
        self._expired: dict[int, TurnRecorded] | None = None
        self.saved_seq = ledger.seq
        """How far a snapshot would spare this fold."""
        if files := self._graph_files:
            user_id = self.user_id  # no circle through `self`, so an evicted user goes at once
            index.graph_file = lambda kind: files(user_id, ledger.seq, ledger.hash, kind)

    def catch_up(self, to: int) -> None:
        """Fold the log up to seq `to`, which it must reach."""
        self.advance(self.records(self.ledger.seq, to))
        if self.ledger.seq < to:
            raise codec.missing(self.user_id, self.ledger.seq + 1)

    def advance(self, records: Iterable[Record]) -> None:
        """Fold the next records, checking each link of the chain.

        A rewind or an erasure changes what earlier events count for, so all is then folded
        anew from the log: once, however many of them these records hold.
        """
        ledger, epoch = self.ledger, self.ledger.epoch
        for event in codec.followed(records, seq=ledger.seq, previous=ledger.hash):
            event = self._filled(event) if event.data is None else event
            ledger.note(event)
            if ledger.epoch == epoch:
                apply(self.state, event)
        if ledger.epoch != epoch:
            self._fold_anew()

    def history(self) -> Iterator[Event[Payload]]:
        """The events folded so far, as they were logged; an expired turn without its words."""
        return map(self._filled, map(codec.decode, self.records()))

    def in_force(self) -> Iterator[Event[Payload]]:
        """The events that no rewind took back, in full."""
        state = State(self.user_id)
        for event in self.history():
            if self.ledger.in_force(event.seq):
                yield in_full(state, event)
                apply(state, event)

    def seal(self, drafts: Iterable[Draft], now: datetime) -> list[Record]:
        """The records that would come next. The stream itself does not move."""
        records: list[Record] = []
        previous, recorded_at = self.ledger.hash, max(now, self.ledger.recorded_at)
        for seq, draft in enumerate(drafts, self.ledger.seq + 1):
            short = draft._replace(data=abridged(self.state, draft))
            records.append(
                codec.seal(
                    short, user_id=self.user_id, seq=seq, previous=previous, recorded_at=recorded_at
                )
            )
            previous = codec.hash_of(records[-1])
        return records

    def records(self, after: int = 0, to: int | None = None) -> Iterator[Record]:
        """The logged records after a seq, by default as far as they have been folded."""
        last = self.ledger.seq if to is None else to
        return takewhile(lambda record: record.seq <= last, self._read(self.user_id, after))

    def _filled(self, event: Event[Payload]) -> Event[Payload]:
        """Like any erasure, an expiry holds for the past too, so this looks to the log's end."""
        if event.data or event.type != TurnRecorded.__name__:
            return event
        if self._expired is None:
            later = (r for r in self._read(self.user_id, 0) if r.type == TurnExpired.__name__)
            self._expired = {
                left.turn: TurnRecorded(**vars(left), content="", expired=True)
                for left in (codec.decode(record).data for record in later)
                if isinstance(left, TurnExpired)
            }
        return event.model_copy(update={"data": self._expired.get(event.seq)})

    def _fold_anew(self) -> None:
        whole, events = self.ledger, self.history()
        self.reset()
        for event in events:
            self.ledger.note(event)
            if whole.in_force(event.seq):
                apply(self.state, event)
