"""Mappings that go on from a snapshot, whose entries are decoded only when they are asked for."""

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, pairwise
from typing import Any, TypeVar, overload

import numpy as np
import orjson
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

K = TypeVar("K")
V = TypeVar("V")
T = TypeVar("T")
Arrays = dict[str, NDArray[Any]]


class Shelf(Mapping[K, V]):
    """Read-only, over the arrays that `Layered.shelved` made. Opening one reads none of them."""

    def __init__(self, arrays: Arrays, decode: Callable[[bytes], V]) -> None:
        self.arrays, self._decode = arrays, decode
        self._places: dict[K, int] = {}
        self._decoded: dict[int, V] = {}

    def __getitem__(self, key: K) -> V:
        if (place := self.place(key)) is None:
            raise KeyError(key)
        return self.at(place)

    def __contains__(self, key: Any) -> bool:
        return self.place(key) is not None

    def __len__(self) -> int:
        return len(self.arrays["hashes"])

    def __iter__(self) -> Iterator[K]:
        return map(self.key_at, range(len(self)))

    def __reversed__(self) -> Iterator[K]:
        return map(self.key_at, reversed(range(len(self))))

    def place(self, key: K) -> int | None:
        if key in self._places:
            return self._places[key]
        hashes, text = self.arrays["hashes"], orjson.dumps(key, option=orjson.OPT_SERIALIZE_NUMPY)
        n = hashes.searchsorted(wanted := np.uint64(xxh3_64_intdigest(text)))
        while n < len(hashes) and hashes[n] == wanted:
            if self._item("keys", place := int(self.arrays["places"][n])) == text:
                return self._places.setdefault(key, place)
            n += 1
        return None

    def at(self, place: int) -> V:
        if place not in self._decoded:
            self._decoded[place] = self._decode(self._item("values", place))
        return self._decoded[place]

    def key_at(self, place: int) -> K:
        loaded = orjson.loads(self._item("keys", place))
        key: Any = tuple(loaded) if isinstance(loaded, list) else loaded
        self._places[key] = place
        return key  # type: ignore[no-any-return]

    def items_of(self, name: str) -> list[bytes]:
        whole = self.arrays[name].tobytes()
        return [whole[start:end] for start, end in pairwise(self.arrays[f"{name}_at"].tolist())]

    def _item(self, name: str, place: int) -> bytes:
        start, end = self.arrays[f"{name}_at"][place : place + 2]
        return self.arrays[name][start:end].tobytes()


class Layered(Mapping[K, V]):
    """Like a dict from which nothing is removed. Keys are JSON's scalars, or tuples of them."""

    def __init__(self, saved: Shelf[K, V] | None = None) -> None:
        self.saved = saved
        self.own: dict[K, V] = {}
        """What has been set since the snapshot."""
        self._added: list[K] = []

    def __getitem__(self, key: K) -> V:
        return self.own[key] if key in self.own or self.saved is None else self.saved[key]

    @overload
    def get(self, key: K, /) -> V | None: ...
    @overload
    def get(self, key: K, /, default: V | T) -> V | T: ...
    def get(self, key: K, /, default: Any = None) -> Any:
        if key in self.own or self.saved is None:
            return self.own.get(key, default)
        return self.saved.get(key, default)

    def __setitem__(self, key: K, value: V) -> None:
        if key not in self.own and (self.saved is None or key not in self.saved):
            self._added.append(key)
        self.own[key] = value

    def __contains__(self, key: object) -> bool:
        return key in self.own or (self.saved is not None and key in self.saved)

    def __len__(self) -> int:
        return len(self.saved or ()) + len(self._added)

    def __iter__(self) -> Iterator[K]:
        return chain(self.saved or (), self._added)

    def __reversed__(self) -> Iterator[K]:
        return chain(reversed(self._added), reversed(self.saved) if self.saved else ())

    def shelved(self, encode: Callable[[V], bytes]) -> Arrays:
        """What is as it was in the last snapshot is copied, without being decoded."""
        keys, values = [], []
        if self.saved:
            keys, values = self.saved.items_of("keys"), self.saved.items_of("values")
            for key, value in self.own.items():
                if (place := self.saved.place(key)) is not None:
                    values[place] = encode(value)
        keys += map(orjson.dumps, self._added)
        values += (encode(self.own[key]) for key in self._added)
        hashes = np.fromiter(map(xxh3_64_intdigest, keys), np.uint64, len(keys))
        places = hashes.argsort()
        return {"hashes": hashes[places], "places": places} | _joined(keys=keys, values=values)


def _joined(**lists: list[bytes]) -> Arrays:
    arrays: Arrays = {}
    for name, items in lists.items():
        arrays[name] = np.frombuffer(b"".join(items), np.uint8)
        arrays[f"{name}_at"] = np.cumsum([0, *map(len, items)])
    return arrays
