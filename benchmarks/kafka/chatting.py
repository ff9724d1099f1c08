"""What a live chat costs two servers: one owns every user, and the other only forwards to it.

A context comes before each of a user's turns, and a sleep after each session. The users talk at
once, as fast as they are answered, so that an idle server's polling does not count.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from benchmarks.kafka.rig import PATIENCE_S, Rig, bytes_in, cpu_s
from memreel import Memory
from memreel.errors import StorageError
from memreel.interfaces.demo import sessions
from memreel.log.polling import pauses
from scripts.broker import HOST, free_port

USERS = [f"user-{n}" for n in range(8)]


def chat(url: str, user_id: str) -> None:
    with Memory(url, timeout_s=PATIENCE_S) as memory:
        for session in sessions():
            for turn in session:
                if turn.get("role", "user") == "user":
                    memory.context(turn["content"], user_id, now=turn["at"])
                memory.add(turn, user_id)
            memory.sleep(user_id, now=session[-1]["at"])


def measure(rig: Rig) -> dict[str, float]:
    owner_url, router_url = (f"http://{HOST}:{free_port()}" for _ in range(2))
    with (
        rig.server(owner_url, rig.cache, f"--advertise={owner_url}") as owner,
        rig.server(router_url, rig.cache.with_suffix(".router"), "--no-worker") as router,
        Memory(router_url, timeout_s=PATIENCE_S) as client,
    ):
        for _ in zip(range(PATIENCE_S), pauses(1), strict=False):
            with suppress(StorageError):
                client.users()  # waits for the partitions to have an owner
                break
        chat(router_url, "first")  # pays for loading the models
        before = cpu_s(owner), cpu_s(router)
        with ThreadPoolExecutor(len(USERS)) as pool:
            list(pool.map(chat, [router_url] * len(USERS), USERS))
        owner_s, router_s = cpu_s(owner) - before[0], cpu_s(router) - before[1]
        stats, resident = client.stats(), owner.memory_info().rss
    timed = stats.turns * len(USERS) / stats.users
    return {
        "characters_per_turn": stats.characters_said / stats.turns,
        "owner_cpu_ms_per_turn": 1000 * owner_s / timed,
        "forwarding_cpu_ms_per_turn": 1000 * router_s / timed,
        "broker_bytes_per_turn": rig.broker_bytes() // stats.turns,
        "mirror_bytes_per_turn": bytes_in(rig.cache, "*/*.sqlite3*") // stats.turns,
        "tables_bytes_per_turn": bytes_in(rig.cache, "**/*.duckdb*") // stats.turns,
        "owner_mb": resident // 2**20,
    }
