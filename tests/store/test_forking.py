"""Programs that fork with a store open, as gunicorn's `--preload` and Celery do."""

import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from textwrap import dedent, indent

import httpx
import pytest

from tests.kafka.support import recorded, working
from tests.scripted_llm import ScriptedLlm
from tests.store.support import ROOT, opened, output_of

CHILDREN_WITH_THEIR_OWN_MEMORY = """
    import multiprocessing
    fork = multiprocessing.get_context("fork")
    begun, go_on = fork.Barrier(3), fork.Event()

    def child(name):
        memory = opened(folder)
        for n in range(21):
            memory.add({"id": f"{name}-{n}", "content": f"I own {n} goats."}, "ana")
            if n == 0:
                begun.wait(60)
                go_on.wait(60)
        os._exit(0)

    parent = opened(folder)
    tell(parent, "bo")
    children = [fork.Process(target=child, args=[name]) for name in "ab"]
    for one in children:
        one.start()
    begun.wait(60)
    if CLOSES == "first":
        parent.close()
    go_on.set()
    for one in children:
        one.join()
    if CLOSES == "last":
        parent.close()
    os._exit(sum(one.exitcode for one in children))
"""


@pytest.mark.parametrize("closes", ["first", "last", "never"])
def test_no_turn_of_a_forked_child_is_lost_whenever_its_parent_closes(folder, closes):
    output_of(folder, CHILDREN_WITH_THEIR_OWN_MEMORY.replace("CLOSES", repr(closes)))
    with opened(folder) as memory:
        assert memory.stats("ana").turns == 42
        assert memory.verify().ok


@pytest.fixture(
    params=["folder", pytest.param("kafka_url", marks=[pytest.mark.kafka, pytest.mark.slow])]
)
def store(request):
    """On Kafka, with a worker."""
    location = request.getfixturevalue(request.param)
    if request.param == "folder":
        yield location
    else:
        with opened(location) as memory, working(memory):
            yield location


def assert_holds(store, turns):
    with opened(store) as memory:
        assert len(recorded(memory, "ana")) == turns
        assert memory.verify().problems == []


CHILDREN_WITH_THEIR_PARENTS_MEMORY = """
    import multiprocessing
    fork = multiprocessing.get_context("fork")
    begun, go_on = fork.Barrier(3), fork.Event()

    def child(name):
        for n in range(5):
            memory.add(f"I own {n} {name}.", "ana")
            if n == 0:
                begun.wait(60)
                go_on.wait(60)
        memory.flush("ana")
        assert name in memory.search(name, "ana")[0].text
        assert memory.sql("select count(*) as n from turns", "bo") == [{"n": 3}]
        if name == "goats":
            memory.close()

    memory = opened(folder)
    tell(memory, "bo")
    children = [fork.Process(target=child, args=[name], daemon=True) for name in ("goats", "hens")]
    for one in children:
        one.start()
    begun.wait(60)
    if CLOSES == "first":
        memory.close()
    go_on.set()
    for one in children:
        one.join()
    if CLOSES != "first":
        assert tell(memory, "cy").users == 1
    if CLOSES == "last":
        memory.close()
    os._exit(sum(one.exitcode for one in children))
"""


@pytest.mark.parametrize("closes", ["first", "last", "never"])
def test_an_inherited_memory_works_whenever_its_parent_closes(store, closes):
    output_of(store, CHILDREN_WITH_THEIR_PARENTS_MEMORY.replace("CLOSES", repr(closes)))
    assert_holds(store, 10)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("store", "closes", "real_models"),
    [
        pytest.param("folder", "first", True, marks=pytest.mark.models),
        pytest.param("folder", "last", False),
        pytest.param("folder", "never", False),
        pytest.param("kafka_url", "first", False, marks=pytest.mark.kafka),
        pytest.param("kafka_url", "last", False, marks=pytest.mark.kafka),
        pytest.param("kafka_url", "never", False, marks=pytest.mark.kafka),
    ],
    indirect=["store"],
)
def test_gunicorns_workers_use_the_memory_that_it_preloaded(store, closes, real_models):
    application = f"tests.preloaded:application({str(store)!r}, {closes!r}, {real_models})"
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor(2) as clients:
        options = "--preload --workers 2 --timeout 200 --no-control-socket"
        options += f" --bind fd://{listener.fileno()}"
        command = [sys.executable, "-m", "gunicorn", *options.split(), application]
        urls = [f"http://127.0.0.1:{listener.getsockname()[1]}/?{n}" for n in range(6)]
        with subprocess.Popen(
            command, cwd=ROOT, pass_fds=[listener.fileno()], stderr=subprocess.PIPE, text=True
        ) as server:
            try:
                answers = list(clients.map(partial(httpx.get, timeout=200), urls))
            finally:
                server.terminate()
                logged = server.stderr.read()
    assert not re.search("Traceback|ERROR|WARNING", logged), logged
    assert server.returncode == 0
    assert all("goats" in answer.text for answer in answers)
    assert len({answer.headers["Worker"] for answer in answers}) == 2
    assert_holds(store, 6)


def after_a_child(store, *, before, child, after=""):
    """What a program prints whose child exits as programs do, running every finalizer."""
    fork = "if not (pid := os.fork()):\n    import signal; signal.alarm(90)"
    wait = "    sys.exit()\nassert os.waitpid(pid, 0)[1] == 0"
    parts = [dedent(before), "sys.stdout.flush()", fork, indent(dedent(child), "    "), wait]
    return output_of(store, "\n".join([*parts, dedent(after)]))


@pytest.mark.parametrize("child", ["pass", "memory.close()", "del memory; gc.collect()"])
def test_a_child_that_ends_closes_and_frees_nothing_of_its_parents(store, child):
    printed = after_a_child(
        store,
        before="""
            import gc, kafka
            def watch(kind, method, parent=os.getpid(), pid=os.getpid, write=os.write):
                original = getattr(kind, method, lambda *_: None)
                def watched(*args, **options):
                    if pid() != parent:
                        write(1, method.encode())
                    return original(*args, **options)
                setattr(kind, method, watched)

            memory = opened(folder)
            tell(memory)
            for kind in (kafka.KafkaProducer, kafka.KafkaAdminClient, type(memory._node)):
                watch(kind, "close")
            watch(type(memory._node), "__del__")
        """,
        child=child,
        after="tell(memory, bees='I keep bees.'); memory.close()",
    )
    assert printed == ""
    assert_holds(store, 4)


def test_a_memory_that_was_closed_stays_closed_in_a_child(folder):
    printed = after_a_child(
        folder,
        before="from memreel.errors import StorageError; memory = opened(folder); memory.close()",
        child="""
            try:
                memory.add("I keep bees.", "ana")
            except StorageError as error:
                print(error)
        """,
    )
    assert printed.endswith("the store is closed")


def test_a_child_reopens_the_same_store_with_the_same_settings_wherever_it_has_gone(folder):
    folder.mkdir()
    after_a_child(
        folder,
        before="os.chdir(folder); memory = opened('.'); os.mkdir('elsewhere')",
        child="""
            os.chdir("elsewhere")
            os.environ["MEMREEL_PRESET"] = "no such preset"
            tell(memory)
        """,
    )
    assert_holds(folder, 3)


def test_an_inherited_async_memory_works(folder):
    printed = after_a_child(
        folder,
        before="""
            import asyncio, memreel
            memory = memreel.AsyncMemory(folder, models=fake_models())
            async def say(text):
                await memory.add(text, "ana")
                await memory.flush()
                print((await memory.search(text, "ana"))[0].text, flush=True)
            asyncio.run(say("I keep bees."))
        """,
        child="asyncio.run(say('My sister sings.')); asyncio.run(memory.close())",
        after="asyncio.run(say('We own a boat.')); asyncio.run(memory.close())",
    )
    assert printed.splitlines() == ["I keep bees.", "My sister sings.", "We own a boat."]


@pytest.mark.parametrize("call", ["load", "run"])
def test_a_fork_waits_for_a_model_that_another_thread_is_in_and_the_child_has_its_own(folder, call):
    printed = after_a_child(
        folder,
        before=f"""
            import threading, time
            from memreel.models import hub
            library, inside, forking = threading.Lock(), threading.Event(), threading.Event()
            os.register_at_fork(before=forking.set)

            def call_the_library():
                with library:
                    inside.set()
                    forking.wait()
                    time.sleep(0.2)  # for a fork that does not wait to get ahead
                return os.getpid()

            load, run = hub.shared(call_the_library), hub.running("model")(call_the_library)
            threading.Thread(target={call}).start()
            inside.wait()
        """,
        child="print(load() == run() == os.getpid())",
        after="print(load() == run() == os.getpid())",
    )
    assert printed.split() == ["True", "True"]


def test_a_child_calls_the_llm_through_a_client_of_its_own(folder):
    with ScriptedLlm(*['{"word": "yes"}'] * 3) as endpoint:
        printed = after_a_child(
            folder,
            before=f"""
                import openai, pydantic, memreel
                class Client(openai.OpenAI):
                    def __init__(self, **options):
                        self.maker = os.getpid()
                        super().__init__(**options)
                    def request(self, *args, **options):
                        print(self.maker == os.getpid(), flush=True)
                        return super().request(*args, **options)
                openai.OpenAI = Client
                Reply = pydantic.create_model("Reply", word=str)
                llm = {{"model": "scripted", "base_url": {endpoint.base_url!r}}}
                llm = memreel.Models(memreel.Settings.load(llm=llm)).llm
                llm.ask("Say yes.", None, Reply)
            """,
            child="llm.ask('Say yes.', None, Reply)",
            after="llm.ask('Say yes.', None, Reply)",
        )
    assert printed.split() == ["True"] * 3


def test_a_fork_waits_for_a_handle_that_another_thread_is_making(folder):
    printed = after_a_child(
        folder,
        before="""
            import threading, time, memreel, memreel.models.tokens as tokens
            inside, forking = threading.Event(), threading.Event()
            os.register_at_fork(before=forking.set)

            def slowly(_):
                inside.set()
                forking.wait()
                time.sleep(0.2)  # for a fork that does not wait to get ahead
                return "made"

            tokens.Tokenizers = slowly
            models = memreel.Models(memreel.Settings())
            threading.Thread(target=lambda: models.tokens).start()
            inside.wait()
        """,
        child="print(models.tokens)",
    )
    assert printed == "made"


@pytest.mark.slow
def test_a_fork_waits_for_a_pydantic_model_that_another_thread_is_building(folder):
    after_a_child(
        folder,
        before="""
            import pydantic, threading, time
            inside, forking = threading.Event(), threading.Event()
            os.register_at_fork(before=forking.set)

            class Deferred(pydantic.BaseModel, defer_build=True):
                @classmethod
                def __get_pydantic_core_schema__(cls, source, handler):
                    inside.set()
                    forking.wait()
                    time.sleep(0.2)  # for a fork that does not wait to get ahead
                    return handler(source)

            memory = opened(folder)
            threading.Thread(target=Deferred).start()
            inside.wait()
        """,
        child="tell(memory)",
    )
    assert_holds(folder, 3)


@pytest.mark.slow
@pytest.mark.parametrize("module", ["openai/__init__.py", "openai/resources/chat/__init__.py"])
def test_a_fork_waits_for_what_a_first_llm_call_imports(folder, module):
    with ScriptedLlm(*['{"word": "yes"}'] * 2) as endpoint:
        printed = after_a_child(
            folder,
            before=f"""
                import pydantic, memreel, threading, time
                inside, forking = threading.Event(), threading.Event()
                os.register_at_fork(before=forking.set)

                def linger(event, arguments):
                    if event == "exec" and arguments[0].co_filename.endswith({module!r}):
                        inside.set()
                        forking.wait()
                        time.sleep(0.2)  # for a fork that does not wait to get ahead

                Reply = pydantic.create_model("Reply", word=str)
                llm = {{"model": "scripted", "base_url": {endpoint.base_url!r}}}
                llm = memreel.Models(memreel.Settings.load(llm=llm)).llm
                sys.addaudithook(linger)
                threading.Thread(target=llm.ask, args=["Say yes.", None, Reply]).start()
                assert inside.wait(60)
            """,
            child="print(llm.ask('Say yes.', None, Reply)[0].word)",
        )
    assert printed == "yes"


@pytest.mark.slow
def test_a_fork_does_not_wait_for_a_search_that_has_yet_to_read_the_log(folder):
    printed = after_a_child(
        folder,
        before="""
            import memreel, signal, threading, time
            inside, forking = threading.Event(), threading.Event()
            memory = opened(folder)
            tell(memory)
            os.register_at_fork(before=forking.set)

            def vectors():
                inside.set()
                forking.wait()
                time.sleep(0.2)  # for the fork to close the log
                print(*memory.users())
                yield None

            models = memreel.Models(memreel.Settings.load(embedding={"model": "no/preset"}))
            search = threading.Thread(target=models.matching, args=[vectors()])
            search.start()
            assert inside.wait(60)
            signal.alarm(60)
        """,
        child="pass",
        after="search.join()",
    )
    assert printed == "ana"


def test_a_fork_waits_for_a_transaction_whatever_was_imported_first(tmp_path):
    code = """
        import memreel.forking, os, sys, threading, time
        from tests.store.support import *
        memory = opened(sys.argv[1])
        memory.add("I keep bees.", "ana")
        inside = threading.Event()
        def write():
            with memory._node.log.database.transaction():
                inside.set()
                time.sleep(0.3)
        threading.Thread(target=write).start()
        inside.wait()
        os.fork() or os._exit(0)
    """
    subprocess.run([sys.executable, "-c", dedent(code), tmp_path], cwd=ROOT, check=True, timeout=60)
