"""A web application that uses its store as it is imported, before gunicorn forks the workers."""

import atexit
import multiprocessing
import os
import threading

from memreel import Memory
from tests.fakes import fake_models


def application(store, closes, real_models):
    memory = Memory(store, models=None if real_models else fake_models())
    memory.add("I play the cello.", "bo")
    memory.search("music", "bo")
    both_workers = multiprocessing.Barrier(2)
    heard, closed = multiprocessing.Event(), multiprocessing.Event()

    def close_once_the_workers_have_begun():
        heard.wait()
        memory.close()
        closed.set()

    if closes == "first":
        threading.Thread(target=close_once_the_workers_have_begun, daemon=True).start()
    elif closes == "last":
        atexit.register(memory.close)  # the workers inherit this, and exit before their parent

    def answer(request, respond):
        memory.add(f"I own {request['QUERY_STRING']} goats.", "ana")
        both_workers.wait(90)
        heard.set()
        assert closes != "first" or closed.wait(90)
        memory.flush("ana")
        respond("200 OK", [("Worker", str(os.getpid()))])
        return [memory.context("Do I have goats?", "ana").text.encode()]

    return answer
