"""What a processor hands to the worker."""

from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from hashlib import sha256

from memreel.events.envelope import Draft
from memreel.projections.rows import MemoryRow


@dataclass(frozen=True)
class Step:
    """A piece of work whose inputs have been chosen.

    A processor's `plan` reads the state under the user's lock, so it is quick and calls no model.
    `run` comes later and outside the lock: it uses the rows that `plan` captured, never the state.
    Its drafts are committed together, unless one of `memories` was edited meanwhile or a rewind or
    an erasure came between. They must move the state on, or the same step is planned for ever.
    """

    name: str
    run: Callable[[], list[Draft]]
    fallback: Callable[[], list[Draft]] | None = None
    """Taken when `run` has failed three times."""
    memories: tuple[MemoryRow, ...] = ()


def new_memory_id(user_id: str, origins: Iterable[str], *taken: Container[str]) -> str:
    """An id that follows from the turn or memory ids it is made of, and gives away no text.

    So the same conversation gives the same ids in any store, however its events interleave.
    """
    digest = sha256("\n".join((user_id, *origins)).encode())
    while True:
        memory_id = f"m{digest.hexdigest()[:9]}"
        if not any(memory_id in ids for ids in taken):
            return memory_id
        digest.update(b"+")
