"""Import speed, search latency and peak memory, side by side with mem0.

    python -m benchmarks.speed locomo10.json

Each system runs alone in a new process, on disk, with no LLM, and with its models loaded before
the clock starts. One store holds all the conversations. An import adds them all, session by
session, and for memreel ends with a sleep for each, as `memreel import --sleep` does.
A search asks for ten hits, embeds its query, and otherwise has each system's defaults: memreel
logs and reinforces what it recalls.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from multiprocessing import get_context
from statistics import median
from typing import Any, NamedTuple

from benchmarks import peers
from benchmarks.command import parser_for, print_heading, print_row, report
from benchmarks.datasets import Conversation, Turn, import_into, load

HITS = 10
VARIANTS: dict[str, dict[str, Any]] = {
    "memreel": {},
    "memreel_without_llmlingua": {
        "compression": {"enabled": False},
        "segmentation": {"attention": False},
    },
}


class Contender(NamedTuple):
    bring_in: Callable[[Sequence[Conversation]], object]
    search: Callable[[Conversation, str], Sequence[object]]


class Figures(NamedTuple):
    turns_per_s: float
    import_cpu_ms_per_turn: float
    search_ms: float
    search_cpu_ms: float
    """The mean, over all threads."""
    peak_mb: int


@contextmanager
def _contender(name: str) -> Iterator[Contender]:
    if name == "mem0":
        with peers.open_mem0() as mem0:
            yield Contender(
                lambda chats: list(map(mem0.remember, chats)),
                lambda chat, text: mem0.ranked(chat, text, HITS),
            )
        return
    with peers.open_memreel(peers.without_llm(**VARIANTS[name])) as system:
        memory = system.memory
        yield Contender(
            lambda chats: import_into(memory, chats),
            lambda chat, text: memory.search(text, chat.id, HITS, now=chat.asked_at),
        )


def _warm_up() -> Conversation:
    """It has a change of topic and a contradiction, so that every model gets loaded."""
    start = datetime(2020, 1, 6, tzinfo=UTC)
    said = ["I live in Oslo.", "I play the cello.", "I have two cats.", "I cycle to work."] * 2
    turns = (
        Turn(id=str(n), role="user", content=text, at=start + timedelta(minutes=n), session_id="s")
        for n, text in enumerate([*said, "I moved to Rome.", "I don't play the cello anymore."])
    )
    return Conversation(id="warm-up", asked_at=start, turns=tuple(turns), questions=())


def measure(name: str, chats: Sequence[Conversation]) -> Figures:
    turns = sum(len(chat.turns) for chat in chats)
    with _contender(name) as contender:
        contender.bring_in([warm_up := _warm_up()])
        if not contender.search(warm_up, "Where do I live?"):
            raise RuntimeError(f"{name} finds nothing, so its speed means nothing")
        started, cpu_at_start = time.perf_counter(), time.process_time()
        contender.bring_in(chats)
        import_s, cpu_after_import = time.perf_counter() - started, time.process_time()
        waits_s = []
        for chat in chats:
            for question in chat.questions:
                started = time.perf_counter()
                contender.search(chat, question.question)
                waits_s.append(time.perf_counter() - started)
        search_cpu_s = time.process_time() - cpu_after_import
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Figures(
        turns_per_s=round(turns / import_s, 1),
        import_cpu_ms_per_turn=round(1000 * (cpu_after_import - cpu_at_start) / turns, 2),
        search_ms=round(1000 * median(waits_s), 2),
        search_cpu_ms=round(1000 * search_cpu_s / len(waits_s), 2),
        peak_mb=peak // (2**20 if sys.platform == "darwin" else 2**10),
    )


def compare(chats: Sequence[Conversation]) -> dict[str, Any]:
    mem0_has, figures = peers.mem0_facts(), {}
    print_heading("System", "Turns/s", "CPU ms/turn", "Search ms", "CPU ms/search", "Peak MB")
    for name in ("mem0", *VARIANTS):
        with ProcessPoolExecutor(1, get_context("spawn")) as alone:
            figures[name] = alone.submit(measure, name, chats).result()
        print_row(name, *figures[name])
    mem0, ours, plain = figures.values()
    return {
        "search_speedup": round(mem0.search_ms / ours.search_ms, 1),
        "import_speedup": round(ours.turns_per_s / mem0.turns_per_s, 1),
        "import_speedup_without_llmlingua": round(plain.turns_per_s / mem0.turns_per_s, 1),
        "turns": sum(len(chat.turns) for chat in chats),
        "questions": sum(len(chat.questions) for chat in chats),
        "mem0_has": mem0_has,
    } | {name: own._asdict() for name, own in figures.items()}


def main() -> None:
    args = parser_for(__doc__).parse_args()
    report(lambda: compare(load(args.data, args.first)))


if __name__ == "__main__":
    main()
