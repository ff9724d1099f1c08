"""How soon a new owner with an empty mirror answers for a user, and has mirrored everyone."""

import threading
import time

from benchmarks.kafka.rig import Rig
from memreel.log.polling import pauses


def measure(rig: Rig, user_id: str) -> dict[str, float]:
    """From the moment that it is given the partitions."""
    stop = threading.Event()
    with rig.client() as owner:
        threading.Thread(target=owner.work, args=[stop]).start()
        uses = owner._node.log._follower.use.of
        try:
            for _ in pauses():
                if len([use for use in list(uses.values()) if use.leases]) == rig.partitions:
                    break
            started = time.perf_counter()
            assert owner.seq_at(user_id)
            first_s = time.perf_counter() - started
            owner.users()
            whole_s = time.perf_counter() - started
        finally:
            stop.set()
    return {"first_user_s": first_s, "whole_s": whole_s, "ratio": first_s / whole_s}
