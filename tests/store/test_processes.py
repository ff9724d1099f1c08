import shutil
import signal

from tests.store.support import FACTS, opened, output_of, process, tell, texts


def test_a_turn_outlives_a_kill_right_after_add(folder):
    code = """
        opened(folder).add("I keep bees on the roof.", user_id="ana")
        os.kill(os.getpid(), 9)
    """
    output_of(folder, code, status=-signal.SIGKILL)
    with opened(folder) as memory:
        assert "bees" in texts(memory.search("bees", "ana"))


def test_three_programs_share_a_folder_and_the_writer_is_taken_over(folder):
    code = """
        with opened(folder) as memory:
            for n in range(30):
                memory.add({"id": f"{os.getpid()}-{n}", "content": f"I own {n} goats."}, "ana")
                memory.search("goats", "ana")
                if n % 10 == 9:
                    memory.sleep("ana")
    """
    with opened(folder) as memory:
        others = [process(folder, code) for _ in range(2)]
        while any(other.poll() is None for other in others):
            memory.sql("select count(*) from turns")
        assert [other.communicate() and other.returncode for other in others] == [0, 0]
        tell(memory)
        [counts] = memory.sql("select count(*) as every, count(distinct id) as once from turns")
        assert counts == {"every": 63, "once": 63}
        assert memory.verify().ok


def test_a_killed_writer_is_taken_over_by_a_program_that_was_waiting(folder):
    code = """
        memory = opened(folder)
        tell(memory)
        print("writing", flush=True)
        import time; time.sleep(120)
    """
    with process(folder, code) as writer, opened(folder) as memory:
        assert writer.stdout.readline() == "writing\n"
        assert tell(memory, "bo").formed == len(FACTS)
        writer.kill()
        assert tell(memory, "cy").formed == len(FACTS)


def test_a_rebuild_gives_the_same_state_and_hits_and_loads_no_model(folder):
    with opened(folder) as memory:
        tell(memory)
        memory.search("cello", "ana", now="2025-03-04")
        tell(memory, at="2025-09-01T12:00:00", bus="Ugh, the bus is late again.")
        fingerprint = memory.fingerprint("ana")
        hits = memory.search("sister", "ana", now="2025-10-01", reinforce=False)
    shutil.rmtree(folder / "projections")
    code = """
        with Memory(folder) as memory:
            memory.rebuild()
            print(memory.fingerprint("ana"), {"torch", "onnxruntime", "openai"} & {*sys.modules})
    """
    assert output_of(folder, code) == f"{fingerprint} set()"
    with opened(folder) as memory:
        assert memory.search("sister", "ana", now="2025-10-01", reinforce=False) == hits
