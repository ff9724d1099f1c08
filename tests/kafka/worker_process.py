"""A worker with fake models. At SIGTERM it prints the fingerprints of its own state, and stops."""

import json
import logging
import signal
import sys
import threading

from memreel import Memory
from tests.fakes import fake_models

if __name__ == "__main__":
    url, cache = sys.argv[1:]
    logging.getLogger("memreel").addHandler(logging.StreamHandler())
    logging.getLogger("memreel").setLevel(logging.INFO)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    kafka = {"cache": cache, "session_timeout_s": 3}
    with Memory(url, models=fake_models(), kafka=kafka) as memory:
        memory.work(stop)
        print(json.dumps({user: memory.fingerprint(user) for user in memory.users()}))
