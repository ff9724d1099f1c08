"""The wire format and its hash chain.

A record is one JSON object whose members stand in a fixed order:

    {"user_id":…,"seq":…,"type":…,…,"digest":"…"   ,"hash":"…"   ,"data":{…}}
    └──────────────── header ───────────────────┘

`digest` is the SHA-256 of the bytes of `data`, and `hash` that of the previous hash followed by
the header. Hashing the stored bytes means that no change goes unseen and that no reader has to
write JSON as we do. Leaving `data` out of the header lets it be blanked without breaking the chain.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import cache, lru_cache
from hashlib import sha256
from itertools import islice, pairwise
from typing import NamedTuple

from pydantic_core import from_json, to_json

from memreel.errors import DamagedLog, InvalidInput, UpgradeNeeded
from memreel.events import forming, intake, operation, sleep, upcasting, use
from memreel.events.base import Content, Payload, utc
from memreel.events.envelope import Draft, Event, Linked, Record
from memreel.events.vectors import FOR_THE_LOG
from memreel.forking import delaying_fork

FORMAT = 2
"""Of folders, mirrors and archives. A release refuses those of a later format."""
MAX_EVENT_BYTES = 512 * 1024
GENESIS = "0" * 64
"""The hash before a stream's first event."""

PAYLOADS: dict[str, type[Payload]] = {
    name: payload
    for stage in (intake, forming, use, sleep, operation)
    for name, payload in vars(stage).items()
    if isinstance(payload, type)
    and issubclass(payload, Payload)
    and payload not in (Payload, Content)
    and not name.startswith("_")
}

CONTENT_TYPES = {name for name, payload in PAYLOADS.items() if issubclass(payload, Content)}

# A quote inside a JSON string is escaped, so no user id can imitate these marks.
_HASH, _DATA, _BLANK = b',"hash":"', b'","data":', b"null"
_THIN = b"\t"
"""JSON escapes a tab inside a string, and `seal` writes none outside one."""
_RUN = 64
_DATA_OFFSET = len(_HASH) + len(GENESIS) + len(_DATA)
_FILING = re.compile(
    rb'\{"user_id":("(?:[^"\\]|\\.)*"),"seq":(\d+),"type":"(\w+)","version":(\d+),'
)


def seal(draft: Draft, *, user_id: str, seq: int, previous: str, recorded_at: datetime) -> Record:
    """Give a draft its place in a stream."""
    kind = type(draft.data)
    data = to_json(draft.data, context=FOR_THE_LOG)
    header = to_json(
        {
            "user_id": user_id,
            "seq": seq,
            "type": kind.__name__,
            "version": kind.version,
            "at": utc(draft.at),
            "recorded_at": recorded_at,
            "causes": draft.causes,
            "digest": sha256(data).hexdigest(),
        }
    )[:-1]
    body = b"".join((header, _HASH, _link(previous, header), _DATA, data, b"}"))
    if len(body) > MAX_EVENT_BYTES:
        raise InvalidInput(f"a {kind.__name__} event would be over {MAX_EVENT_BYTES:,} bytes")
    return Record(user_id, seq, kind.__name__, body)


def decode(record: Record) -> Event[Payload]:
    """Read a record of any released version, without checking its place in the chain."""
    if (newest := _newest(record.type)) and record.body.find(
        newest.mark, 0, record.body.find(_HASH)
    ) > 0:
        try:
            return newest.read(record.body)
        except ValueError:
            raise damaged(record, "cannot be read") from None
    filing = _FILING.match(record.body)
    if not filing or filing[3].decode() != record.type:
        raise damaged(record, "cannot be read")
    kind, version = PAYLOADS.get(record.type), int(filing[4])
    if not kind or version > kind.version:
        raise UpgradeNeeded(
            f"event {record.seq} of user {record.user_id!r} is a {record.type} that this release "
            "does not know; upgrade memreel"
        )
    try:
        body = record.body if version == kind.version else _upcast(record, version, kind.version)
        return _envelope(record.type).model_validate_json(body)
    except ValueError:
        raise damaged(record, "cannot be read") from None


def follow(record: Record, *, seq: int, previous: str) -> Event[Payload]:
    """Read the record that comes after event `seq`, whose hash was `previous`."""
    if record.seq != seq + 1:
        raise missing(record.user_id, seq + 1)
    header, link, data = _parts(record.body)
    if link != _link(previous, header):
        raise damaged(record, "does not match its hash")
    if data != _BLANK and not header.endswith(sha256(data).hexdigest().encode() + b'"'):
        raise damaged(record, "does not match its digest")
    return _in_its_place(record)


def _in_its_place(record: Record) -> Event[Payload]:
    event = decode(record)
    if (event.user_id, event.seq, event.type) != record[:3]:
        raise damaged(record, "is filed in the wrong place")
    return event


def followed(records: Iterable[Record], *, seq: int, previous: str) -> Iterator[Event[Payload]]:
    """`follow` for many. A run is read before any of it is given out, which keeps caches warm."""
    remaining, start = iter(records), seq
    while True:
        events: list[Event[Payload]] = []
        try:
            for record in islice(remaining, _RUN):
                # Hashing it again could only agree. The block's last record vouches for it.
                if type(record) is Linked and start < seq == record.seq - 1:
                    event = _in_its_place(record)
                else:
                    event = follow(record, seq=seq, previous=previous)
                events.append(event)
                seq, previous = event.seq, event.hash
        except (DamagedLog, UpgradeNeeded):
            yield from events
            raise
        yield from events
        if len(events) < _RUN:
            return


def record_of(body: bytes) -> Record:
    """File a line that came from a topic or an archive."""
    if not (filing := _FILING.match(body)):
        raise DamagedLog("a record is not a memreel event")
    try:
        return Record(from_json(filing[1]), int(filing[2]), filing[3].decode(), body)
    except ValueError:
        raise DamagedLog("a record's user_id cannot be read") from None


def type_of(body: bytes) -> str:
    """Empty for what is no event."""
    return filing[3].decode() if (filing := _FILING.match(body)) else ""


def header_of(record: Record) -> bytes:
    """The envelope up to its digest, as a JSON object."""
    return record.body[: record.body.find(_HASH)] + b"}"


def hash_of(record: Record) -> str:
    return _parts(record.body)[1].decode(errors="replace")


def blanked(record: Record) -> Record:
    header, link, _ = _parts(record.body)
    return record._replace(body=b"".join((header, _HASH, link, _DATA, _BLANK, b"}")))


def is_blank(record: Record) -> bool:
    return _parts(record.body)[2] == _BLANK


def thinned(bodies: list[bytes]) -> Iterator[bytes]:
    """A run of one stream, less each digest and hash that `filled` can work out again.

    The first and the last stay whole, so that a change between them still breaks the chain.
    """
    yield bodies[0]
    for before, body in pairwise(bodies[:-1]):
        header, _, data = _parts(body)
        thin = (header if data == _BLANK else header[: -len(GENESIS) - 1]) + _THIN + data
        yield thin if _whole(thin, before) == body else body
    yield from bodies[1:][-1:]


def filled(user_id: str, seqs: Iterable[int], lines: Iterable[bytes]) -> Iterator[Record]:
    body = b""
    for seq, line in zip(seqs, lines, strict=True):
        body = _whole(line, body) if body else line
        yield (Record if body is line else Linked)(user_id, seq, type_of(body), body)


def damaged(record: Record, fault: str) -> DamagedLog:
    return DamagedLog(
        f"event {record.seq} of user {record.user_id!r} {fault}; restore the log from a backup"
    )


def missing(user_id: str, seq: int) -> DamagedLog:
    return damaged(Record(user_id, seq, "", b""), "is missing")


def _upcast(record: Record, logged: int, newest: int) -> bytes:
    if not (steps := upcasting.steps(record.type, logged, newest)):
        return record.body
    event = from_json(record.body)
    for step in steps if isinstance(event.get("data"), dict) else ():
        event["data"] = step(event["data"])
    return to_json(event)


def _whole(line: bytes, before: bytes) -> bytes:
    opening, is_thin, data = line.partition(_THIN)
    if not is_thin:
        return line
    header = opening if data == _BLANK else b'%s%s"' % (opening, sha256(data).hexdigest().encode())
    link = _link(_parts(before)[1].decode(errors="replace"), header)
    return b"".join((header, _HASH, link, _DATA, data, b"}"))


def _parts(body: bytes) -> tuple[bytes, bytes, bytes]:
    end = body.find(_HASH)
    link = end + len(_HASH)
    return body[:end], body[link : link + len(GENESIS)], body[end + _DATA_OFFSET : -1]


def _link(previous: str, header: bytes) -> bytes:
    return sha256(previous.encode() + header).hexdigest().encode()


class _Newest(NamedTuple):
    """The short way to read an event that needs no upcasting."""

    mark: bytes
    read: Callable[[bytes], Event[Payload]]


@lru_cache(2 * len(PAYLOADS))
def _newest(name: str) -> _Newest | None:
    if not (kind := PAYLOADS.get(name)):
        return None
    (envelope := _envelope(name)).model_rebuild()
    mark = f',"type":"{name}","version":{kind.version},"at":'
    return _Newest(mark.encode(), envelope.__pydantic_validator__.validate_json)


@cache
@delaying_fork()
def _envelope(name: str) -> type[Event[Payload]]:
    return Event[PAYLOADS[name]]  # type: ignore[valid-type]
