"""Import speed, the wait for a context or a search, and peak memory, side by side with mem0.

    python -m benchmarks.speed locomo10.json

Each system runs alone in a new process, on disk, with no LLM, and with its models loaded before
the clock starts. One store holds all the conversations. An import adds them all, session by
session, and for memreel ends with a sleep for each, as `memreel import --sleep` does.
`memreel_by_session` sleeps after every session instead.
A search asks for ten hits, and a context for 1,000 tokens, profile included. Both embed their query
and otherwise have each system's defaults: memreel logs and reinforces what it recalls, and mem0
searches by keywords too. mem0 has no context, so memreel's is set against mem0's search.
Peak memory is that of the whole process when the import ends.
"""

import resource
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence, Sized
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from multiprocessing import get_context
from statistics import median
from typing import Any, NamedTuple

from benchmarks import peers
from benchmarks.command import parser_for, report
from benchmarks.datasets import Conversation, Turn, import_into, load
from benchmarks.tally import print_table

HITS = 10
BUDGET = 1000
VARIANTS: dict[str, dict[str, Any]] = {
    "memreel": {},
    "memreel_by_session": {},
    "memreel_with_llmlingua": {"compression": {"compressor": "memreel"}},
}


Ask = Callable[[Conversation, str], Sized]
Figures = dict[str, float]
COLUMNS = (
    *("turns_per_s", "import_cpu_ms_per_turn", "import_peak_mb"),
    *("context_ms", "context_cpu_ms", "search_ms", "search_cpu_ms"),
)


class Contender(NamedTuple):
    bring_in: Callable[[Sequence[Conversation]], object]
    calls: Mapping[str, Ask]


@contextmanager
def _contender(name: str) -> Iterator[Contender]:
    if name == "mem0":
        with peers.open_mem0() as mem0:
            yield Contender(
                lambda chats: list(map(mem0.remember, chats)),
                {"search": lambda chat, text: mem0.ranked(chat, text, HITS)},
            )
        return
    with peers.open_memreel(peers.without_llm(**VARIANTS[name])) as system:
        memory = system.memory

        def by_session(chats: Sequence[Conversation]) -> None:
            for chat in chats:
                chat.live_through(memory)

        yield Contender(
            by_session if name == "memreel_by_session" else partial(import_into, memory),
            {
                "context": lambda chat, q: (
                    memory.context(q, chat.id, BUDGET, now=chat.asked_at).text
                ),
                "search": lambda chat, q: memory.search(q, chat.id, HITS, now=chat.asked_at),
            },
        )


def _warm_up() -> Conversation:
    """It has a change of topic and a contradiction, so that every model gets loaded."""
    start = datetime(2020, 1, 6, tzinfo=UTC)
    said = ["I live in Oslo.", "I play the cello.", "I have two cats.", "I cycle to work."] * 2
    turns = (
        Turn(id=str(n), role="user", content=text, at=start + timedelta(minutes=n), session_id="s")
        for n, text in enumerate([*said, "I moved to Rome.", "I don't play the cello anymore."])
    )
    return Conversation(
        id="warm-up", asked_at=start + timedelta(hours=1), turns=tuple(turns), questions=()
    )


def measure(name: str, chats: Sequence[Conversation]) -> Figures:
    with _contender(name) as contender:
        contender.bring_in([warm_up := _warm_up()])
        if not all(ask(warm_up, "Where do I live?") for ask in contender.calls.values()):
            raise RuntimeError(f"{name} finds nothing, so its speed means nothing")
        figures = _import(contender, chats)
        for call, ask in contender.calls.items():
            figures[f"{call}_ms"], figures[f"{call}_cpu_ms"] = _waits_ms(ask, chats)
    return figures


def _import(contender: Contender, chats: Sequence[Conversation]) -> Figures:
    turns = sum(len(chat.turns) for chat in chats)
    started, cpu_at_start = time.perf_counter(), time.process_time()
    contender.bring_in(chats)
    wall_s, cpu_s = time.perf_counter() - started, time.process_time() - cpu_at_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return {
        "turns_per_s": round(turns / wall_s, 1),
        "import_cpu_ms_per_turn": round(1000 * cpu_s / turns, 2),
        "import_peak_mb": peak // (2**20 if sys.platform == "darwin" else 2**10),
    }


def _waits_ms(ask: Ask, chats: Sequence[Conversation]) -> tuple[float, float]:
    """The median wait, and the mean processor time over all threads."""
    waits_s, cpu_at_start = [], time.process_time()
    for chat in chats:
        for question in chat.questions:
            started = time.perf_counter()
            ask(chat, question.question)
            waits_s.append(time.perf_counter() - started)
    cpu_s = time.process_time() - cpu_at_start
    return round(1000 * median(waits_s), 2), round(1000 * cpu_s / len(waits_s), 2)


def compare(chats: Sequence[Conversation]) -> dict[str, Any]:
    peers.require_mem0()
    figures = {}
    for name in ("mem0", *VARIANTS):
        with ProcessPoolExecutor(1, get_context("spawn")) as alone:
            figures[name] = alone.submit(measure, name, chats).result()
    print_table(("system", *COLUMNS), [{"system": name} | own for name, own in figures.items()])
    mem0, ours, by_session, _ = figures.values()
    return {
        "context_speedup": round(mem0["search_ms"] / ours["context_ms"], 1),
        "search_speedup": round(mem0["search_ms"] / ours["search_ms"], 1),
        "import_speedup": round(ours["turns_per_s"] / mem0["turns_per_s"], 1),
        "by_session_against_import": round(by_session["turns_per_s"] / ours["turns_per_s"], 2),
        "import_peak_mb": ours["import_peak_mb"],
        "turns": sum(len(chat.turns) for chat in chats),
        "questions": sum(len(chat.questions) for chat in chats),
    } | figures


def main() -> None:
    args = parser_for(__doc__).parse_args()
    report(lambda: compare(load(args.data, args.first)))


if __name__ == "__main__":
    main()
