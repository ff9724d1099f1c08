"""A folded stream as named arrays, and back. No pickle: rows are JSON, and the rest is numbers.

The ledger and the state are walked by their annotations, so a new field is saved with the others.
"""

import unicodedata
from array import array
from collections.abc import Callable, Iterator
from functools import cache, partial
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

import numpy as np
import orjson
import Stemmer
from pydantic import TypeAdapter
from xxhash import xxh3_64

from memreel.forking import delaying_fork
from memreel.projections.index import Index, Row
from memreel.projections.layered import Arrays, Layered, Shelf
from memreel.projections.ledger import Ledger
from memreel.projections.rows import MemoryRow, TurnRow
from memreel.projections.state import State, Table
from memreel.projections.stream import Stream
from memreel.projections.vectors import Matrix

_PLACE_BYTES = 4
_hints = partial(get_type_hints, include_extras=True)


class _Coding(NamedTuple):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


_JSON = _Coding(orjson.dumps, orjson.loads)
_SLOTS = _Coding(array.tobytes, lambda raw: array("i", raw))


@cache
@delaying_fork()
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@cache
def fold_version() -> str:
    """A hash of all the code that shapes a snapshot, so that nobody has to remember to raise it."""
    digest = xxh3_64(f"{Stemmer.version()} {unicodedata.unidata_version}".encode())
    for package in ("events", "projections", "text"):
        for path in sorted(Path(str(files("memreel")), package).rglob("*.py")):
            digest.update(path.read_bytes())
    return digest.hexdigest()


def saved(stream: Stream) -> Arrays:
    """Shares nothing that can change with the stream."""
    index, arrays = stream.view.index, Arrays()
    for prefix, whole in (("ledger", stream.ledger), ("state", stream.state)):
        for name, hint in _hints(type(whole)).items():
            if isinstance(value := getattr(whole, name), Layered):
                part = value.shelved(_coding(hint, index.matrix).encode)
            else:
                part = {"json": np.frombuffer(_adapter(hint).dump_json(value), np.uint8)}
            arrays |= _under(f"{prefix}.{name}", part)
    for name, (owner, attribute, coding) in _mappings(index).items():
        arrays |= _under(name, getattr(owner, attribute).shelved(coding.encode))
    arrays |= _under("traits", {name: column.copy() for name, column in vars(index.traits).items()})
    return arrays | _under("matrix", index.matrix.arrays())  # last: the rows may have added to it


def restore(stream: Stream, arrays: Arrays) -> None:
    matrix = Matrix(**_part("matrix", arrays))

    def fields(prefix: str, kind: type) -> Iterator[tuple[str, Any]]:
        for name, hint in _hints(kind).items():
            if "json" in (part := _part(f"{prefix}.{name}", arrays)):
                yield name, _adapter(hint).validate_json(part["json"].tobytes())
            else:
                yield name, get_origin(hint)(Shelf(part, _coding(hint, matrix).decode))

    state = State(**dict(fields("state", State)))
    index = Index(state, matrix, indexed_to=state.seq)
    vars(index.traits).update(_part("traits", arrays))
    for name, (owner, attribute, coding) in _mappings(index).items():
        setattr(owner, attribute, Layered(Shelf(_part(name, arrays), coding.decode)))
    stream.start_from(Ledger(**dict(fields("ledger", Ledger))), index)


def are_alike(one: Stream, other: Stream) -> bool:
    """Whether two folds hold the same, down to their indexes."""
    return (one.ledger, one.state, *_indexed(one.view.index)) == (
        (other.ledger, other.state, *_indexed(other.view.index))
    )


def _indexed(index: Index) -> Iterator[Any]:
    size = 1 + len(index.slots)
    yield from (index.slots, index.rows, index.latest_turns)
    yield {name: column[:size].tobytes() for name, column in vars(index.traits).items()}
    yield [index.matrix.vector(slot) for slot in range(1, size)]
    for postings in (index.words, index.tags):
        yield {key: sorted(slots) for key, slots in postings.slots.items() if slots}


def _mappings(index: Index) -> dict[str, tuple[object, str, _Coding]]:
    def key_of(row: Row) -> bytes:
        return orjson.dumps(row.seq if isinstance(row, TurnRow) else row.id)

    def row_as_it_was(raw: bytes) -> Row:
        key = orjson.loads(raw)
        table: Table[Any, Any] = index.state.turns if isinstance(key, int) else index.state.memories
        assert table.saved
        return table.saved[key]  # type: ignore[no-any-return]

    return {
        "slots": (index, "slots", _JSON),
        "rows": (index, "rows", _Coding(key_of, row_as_it_was)),
        "latest_turns": (index, "latest_turns", _JSON),
        "words": (index.words, "slots", _SLOTS),
        "tags": (index.tags, "slots", _SLOTS),
    }


def _coding(mapping: Any, matrix: Matrix) -> _Coding:
    """A row's vector is kept once, in the matrix."""
    adapter = _adapter(kind := get_args(mapping)[1])
    if kind not in (TurnRow, MemoryRow):
        return _Coding(adapter.dump_json, adapter.validate_json)

    def encode(row: Row) -> bytes:
        place = matrix.place(row.vector).to_bytes(_PLACE_BYTES)
        return place + adapter.dump_json(row._replace(vector=b""))

    def decode(raw: bytes) -> Any:
        vector = matrix.at(int.from_bytes(raw[:_PLACE_BYTES]))
        return adapter.validate_json(raw[_PLACE_BYTES:])._replace(vector=vector)

    return _Coding(encode, decode)


def _under(prefix: str, arrays: Arrays) -> Arrays:
    return {f"{prefix}/{name}": part for name, part in arrays.items()}


def _part(prefix: str, arrays: Arrays) -> Arrays:
    start = f"{prefix}/"
    return {name[len(start) :]: part for name, part in arrays.items() if name.startswith(start)}
