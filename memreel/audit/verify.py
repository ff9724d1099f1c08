"""Checking that the log is whole, and that the projections are what it says."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

import duckdb

from memreel.audit.receipts import Erasure, faults
from memreel.errors import DamagedLog, InvalidInput, UpgradeNeeded
from memreel.events import codec
from memreel.events.base import Frozen
from memreel.events.checks import checked
from memreel.events.envelope import Record
from memreel.events.operation import Erased
from memreel.log import share
from memreel.log.journal import Journal
from memreel.projections import snapshot
from memreel.projections.batch import Batch
from memreel.projections.fingerprint import fingerprint
from memreel.projections.stream import Stream
from memreel.projections.tables import SCHEMA, Digests, Tables
from memreel.runtime.node import Node


class Verdict(Frozen):
    ok: bool
    problems: list[str]
    """For a damaged stream, its first bad event."""
    events: int
    heads: dict[str, str]
    """The `seq:hash` of each sound stream. Kept elsewhere, they expose a log written anew."""


def verify(
    node: Node, user_id: str | None, kept_heads: Mapping[str, str], given: Iterable[object]
) -> Verdict:
    with checked("receipts"):
        journal, receipts = node.log.journal, [Erasure.model_validate(one) for one in given]
    for kept in receipts:
        if kept.dry_run or not kept.user_id or user_id not in (None, kept.user_id):
            raise InvalidInput("receipts: one is of a dry run, or not of the user to be verified")
        node.rights.readable(kept.user_id)
    node.settle(user_id)
    if user_id:
        node.require_user(user_id)
    users = [user_id] if user_id else list(filter(node.rights.may_read, node.heads()))
    problems, events, heads = _soundness(node.whole, users, user_id)
    for user, head in kept_heads.items():
        is_asked = user == user_id if user_id else share.covers(user)
        if is_asked and node.rights.may_read(user) and not _stands(journal, user, head):
            problems.append(f"user {user!r} no longer has the kept head {head}")
    receipts = [kept for kept in receipts if user_id or share.covers(kept.user_id or "")]
    problems += (fault for kept in receipts for fault in faults(journal, kept))
    return Verdict(ok=not problems, problems=problems, events=events, heads=heads)


def _soundness(
    node: Node, users: list[str], user_id: str | None
) -> tuple[list[str], int, dict[str, str]]:
    journal = node.log.journal
    saved, positions = node.catalog.digests(user_id)
    problems: list[str] = []
    heads, events = {}, 0
    with duckdb.connect(":memory:") as scratch:
        tables, batch = Tables(scratch.execute(SCHEMA)), Batch()
        replayed: Digests = {}
        for user in users:
            stream = Stream(user, journal.read)
            try:
                problems += _replay(node, stream, batch, positions.get(user, 0))
                problems += _differences(node, stream)
            except (DamagedLog, UpgradeNeeded) as error:
                problems.append(str(error))
                with suppress(OSError):  # a snapshot would let the user go on past the damage
                    node.streams.snapshots.discard([user])
                continue
            heads[user] = f"{stream.ledger.seq}:{stream.ledger.hash}"
            events += stream.ledger.seq
            if stream.ledger.epoch > positions.get(user, 0):
                saved.pop(user, None)  # an erasure since then has changed what the tables held
            if batch.full:
                replayed |= tables.digests_of(batch)
                batch = Batch()
        replayed |= tables.digests_of(batch)
    problems += (
        f"the tables of user {user!r} differ from a replay of the log; run `memreel rebuild`"
        for user, digest in saved.items()
        if user in heads and digest != replayed.get(user)
    )
    return problems, events, heads


def _replay(node: Node, stream: Stream, batch: Batch, tables_seq: int) -> Iterator[str]:
    """Fold every record there is, stopping where the tables and each snapshot stand."""
    journal, snapshots, user_id = node.log.journal, node.streams.snapshots, stream.user_id
    _check_chain(journal, user_id)
    head = journal.head(user_id).seq
    for seq in sorted({tables_seq, *(seq for seq in snapshots.seqs(user_id) if seq <= head)} - {0}):
        stream.catch_up(seq)
        if seq == tables_seq:
            batch.stage(stream, 0)
        snapshots.restore(kept := Stream(user_id, journal.read), at_most=seq)
        if kept.ledger.seq == seq and not snapshot.are_alike(kept, stream):
            yield f"a snapshot of user {user_id!r} differs from the log; run `memreel rebuild`"
    stream.catch_up(head)


def _check_chain(journal: Journal, user_id: str) -> None:
    head, seq, previous = journal.head(user_id), 0, codec.GENESIS
    blank: set[int] = set()
    named: set[int] = set()
    for record in journal.read(user_id):
        event = codec.follow(record, seq=seq, previous=previous)
        seq, previous = event.seq, event.hash
        if seq == head.seq and previous != head.hash:
            raise codec.damaged(record, "is not the event that was committed")
        if event.data is None:
            blank.add(seq)
        elif isinstance(event.data, Erased):
            named.update(event.data.seqs)
    if seq < head.seq:
        raise codec.missing(user_id, seq + 1)
    if seq > (committed := journal.head(user_id).seq):
        raise codec.damaged(Record(user_id, committed + 1, "", b""), "was never committed")
    if unexplained := blank - named:
        first = Record(user_id, min(unexplained), "", b"")
        raise codec.damaged(first, "is blank, but no erasure names it")
    for record in journal.get(user_id, sorted(named - blank)):  # again: it may have just happened
        if not codec.is_blank(record):
            raise codec.damaged(record, "was erased, but holds data")


def _differences(node: Node, replayed: Stream) -> Iterator[str]:
    with node.streams.hold(replayed.user_id) as live:
        replayed.catch_up(live.ledger.seq)
        if fingerprint(live.state) != fingerprint(replayed.state):
            yield f"the live state of user {live.user_id!r} differs from a replay of the log"


def _stands(journal: Journal, user_id: str, head: str) -> bool:
    with suppress(ValueError, AttributeError, OverflowError):
        seq, digest = head.split(":")
        return [digest] == [codec.hash_of(record) for record in journal.get(user_id, [int(seq)])]
    raise InvalidInput(f"the head of user {user_id!r} is not of the form seq:hash")
