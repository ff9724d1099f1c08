"""A search's processor time on Kafka over that in a folder: all threads, and the real embedder.

reader   back to back and not logged, in a process that is no worker
asking   the same with `kafka.follow = false`
owner    back to back and logged, in the process that also records the recall, as in a folder
lone     as `reader`, but a tenth of a second apart, so that each has to ask the brokers
"""

import threading
import time
from collections import defaultdict
from contextlib import ExitStack
from itertools import chain, cycle, islice
from statistics import median

import memreel
from benchmarks.kafka.rig import Rig
from memreel import Memory
from memreel.interfaces.demo import sessions

USERS = [f"user-{n}" for n in range(4)]
TALK = list(chain.from_iterable(sessions()))


def cpu_ms(memory: Memory, searches: int, *, logged: bool = False, apart_s: float = 0) -> float:
    questions = zip(cycle(USERS), (turn["content"] for turn in cycle(TALK)), strict=True)
    started = time.process_time()
    for user_id, question in islice(questions, searches):
        assert memory.search(question, user_id, reinforce=logged)
        time.sleep(apart_s)
    if logged:
        memory.seq_at(USERS[0])  # waits for the recalls to be recorded
    return 1000 * (time.process_time() - started) / searches


def compare(rig: Rig, rounds: int) -> dict[str, float]:
    runs = defaultdict(list)

    def pair(name: str, memory: Memory, searches: int, **how: float) -> None:
        for warming in (folder, memory):
            cpu_ms(warming, 10, **how)
        for _ in range(rounds):
            base, ours = (cpu_ms(one, searches, **how) for one in (folder, memory))
            runs[f"{name}_folder_ms"].append(base)
            runs[f"{name}_ratio"].append(ours / base)

    with ExitStack() as opened:
        with Memory(place := rig.cache.with_suffix(".folder")) as filling:
            for user_id in USERS:
                filling.add(TALK, user_id)
            filling.sleep(now=TALK[-1]["at"])
        memreel.copy(place, rig.url, (reader := opened.enter_context(rig.client())).settings)
        folder = opened.enter_context(Memory(place))
        pair("reader", reader, 200)
        pair("lone", reader, 20, apart_s=0.1)
        pair("asking", opened.enter_context(rig.client(follow=False)), 100)
        opened.callback((stop := threading.Event()).set)
        threading.Thread(target=reader.work, args=[stop]).start()
        reader.flush()
        pair("owner", reader, 300, logged=True)
    return {name: median(figures) for name, figures in runs.items()}
