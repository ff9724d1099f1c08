"""One step's LLM calls, in parallel batches and on one bill."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Protocol, TypeVar

from pydantic import JsonValue

from memreel.errors import ModelFailed
from memreel.events.base import Usage
from memreel.models.llm import failure
from memreel.models.protocols import Llm, Reply


class _Numbered(Protocol):
    id: int


A = TypeVar("A", bound=_Numbered)
T = TypeVar("T")
R = TypeVar("R")


class _Metered:
    """Adds up the calls, so that a failure can report all that was spent before it."""

    def __init__(self, llm: Llm) -> None:
        self.revision = llm.revision
        self._llm = llm
        self._spent: list[Usage] = []

    @property
    def usage(self) -> Usage:
        return sum(self._spent, Usage())

    def ask(self, instructions: str, data: JsonValue, reply: type[Reply]) -> tuple[Reply, Usage]:
        try:
            answer, usage = self._llm.ask(instructions, data, reply)
        except ModelFailed as error:
            if error.prompt_tokens or error.completion_tokens:
                self._spent.append(Usage(**vars(error)))
            raise
        self._spent.append(usage)
        return answer, usage


def in_batches(
    work: Callable[[Sequence[T], Llm], Iterable[R]],
    items: Sequence[T],
    llm: Llm,
    *,
    size: int,
    parallel: int,
) -> tuple[list[R], Usage]:
    """What `work` makes of each batch, in order, and the cost of all its calls."""
    metered = _Metered(llm)
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    context = copy_context()  # carries `only_while` into the pool's threads
    try:
        with ThreadPoolExecutor(parallel) as pool:
            done = list(pool.map(lambda batch: context.copy().run(work, batch, metered), batches))
    except ModelFailed as error:
        raise failure(str(error), metered.usage) from None
    return [result for results in done for result in results], metered.usage


def once_each(asked: Iterable[int], answers: Sequence[A]) -> list[A]:
    """A small model repeats an answer, which does no harm. Two that differ are no answer."""
    by_id = {answer.id: answer for answer in answers}
    if by_id.keys() != set(asked) or any(answer != by_id[answer.id] for answer in answers):
        raise ModelFailed("the LLM did not answer once for each item that it was given")
    return list(by_id.values())
