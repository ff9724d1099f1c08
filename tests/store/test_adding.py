import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import pytest

from memreel import Memory, Settings, Turn
from memreel.errors import CommandFailed, InvalidInput, ModelUnavailable, StorageError
from memreel.log.protocol import Entry
from tests.fakes import FakeEmbedder, fake_models
from tests.store.support import FACTS, opened, tell, texts


def recorded(memory, user_id="ana"):
    return [event.data for event in memory.events(user_id, types=["TurnRecorded"])]


def test_a_turn_is_found_as_soon_as_add_returns(memory):
    [turn_id] = memory.add("I keep bees on the roof.", user_id="ana")
    assert [hit.turn_ids for hit in memory.search("bees", user_id="ana")] == [(turn_id,)]
    assert memory.users() == ["ana"]


def test_order_and_speakers_are_kept(memory):
    speakers = [None, None, None, "Ines", "Joao", "Kim"]
    said = [{"name": name, "content": f"I own {n} goats."} for n, name in enumerate(speakers, 2)]
    ids = memory.add(said, user_id="ana")
    memory.flush()
    assert [(turn.id, turn.name) for turn in recorded(memory)] == [*zip(ids, speakers, strict=True)]
    assert [m.speaker for m in memory.memories("ana")] == [name or "user" for name in speakers]


def test_the_same_turn_again_adds_nothing(memory):
    turn = {"id": "t1", "content": FACTS["cello"]}
    assert memory.add([turn, turn], user_id="ana") == ["t1", "t1"]
    memory.flush()
    assert memory.add(turn, user_id="ana") == ["t1"]
    assert len(recorded(memory)) == 1


def test_a_known_id_with_other_content_refuses_the_whole_call(memory):
    memory.add({"id": "t1", "content": "one"}, user_id="ana")
    with pytest.raises(InvalidInput, match="'t1' is already taken"):
        memory.add(["two", {"id": "t1", "content": "three"}], user_id="ana")
    assert [turn.content for turn in recorded(memory)] == ["one"]


def test_add_turns_says_how_each_turn_stood(memory):
    turns = [Turn(user_id="ana", id="t1", content=text) for text in ("one", "one", "two")]
    standings = memory.add_turns([*turns, Turn(user_id="bo", content="three")])
    assert standings == ["added", "known", "conflicting", "added"]
    assert memory.users() == ["ana", "bo"]


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ({"content": "x" * 500_000}, "content: .* over the limit"),
        ({"content": "hi", "id": "x" * 257}, "id: .*256"),
        ({"content": "hi", "metadata": nested(17)}, "metadata: is nested deeper"),
        ({"content": "hi", "at": datetime.now(UTC) + timedelta(days=30)}, "at: .*future"),
        ({"content": "hi", "at": "soon"}, "at: "),
        ({"content": "hi", "role": "narrator"}, "role: "),
        ({"role": "user"}, "content: is missing"),
        ({"content": "hi", "user_id": "bo"}, "another user"),
        (7, "a str or a dict"),
    ],
)
def test_a_bad_message_is_named_and_nothing_is_stored(memory, message, cause):
    with pytest.raises(InvalidInput, match=f"message 2: .*{cause}"):
        memory.add(["fine", message], user_id="ana")
    assert memory.users() == []


def test_a_pasted_document_is_kept_and_found(memory):
    lines = [f"Clause {n} of the lease covers item {n * 7}." for n in range(5_000)]
    lines[4_000] = "The landlord repaints the gazebo."
    memory.add(" ".join(lines), user_id="ana")
    memory.sleep("ana")
    assert "gazebo" in memory.context("Who repaints the gazebo?", "ana", deep=True).text


def test_records_from_outside_are_named_or_rejected_and_never_stall_the_inbox(memory):
    bodies = [b"not json", b'{"content": "no user"}', b'{"user_id": "ana", "content": "no id"}']
    memory.add({"id": "0:4", "content": "has the name that it would get"}, user_id="ana")
    memory._node.log.publish([Entry("", "", body) for body in bodies])
    memory.flush()
    assert [turn.id for turn in recorded(memory)] == ["0:4", "0:4+"]
    status = memory.status()
    assert (status.rejected_inputs, status.lag, status.users) == (2, 0, 1)
    assert "user_id" in status.problems["memreel:inbox"]


@pytest.mark.parametrize("stage", ["compression", "segmentation", "summary"])
def test_turns_are_found_with_a_stage_switched_off(folder, stage):
    with opened(folder, **{stage: {"enabled": False}}) as memory:
        tell(memory)
        assert memory.search("cello", "ana")[0].turn_ids == ("cello",)


def test_nothing_of_one_user_depends_on_seven_others_writing_at_once(tmp_path):
    def live(memory, user_id):
        for day in range(1, 5):
            facts = {f"{key}{day}": f"{text} Day {day} {user_id}." for key, text in FACTS.items()}
            tell(memory, user_id, f"2025-03-0{day}T12:00:00", **facts)
        hits = memory.search("cello", user_id, now="2025-04-01", reinforce=False)
        return memory.fingerprint(user_id), hits

    with opened(tmp_path / "alone") as alone, opened(tmp_path / "crowd") as crowd:
        with ThreadPoolExecutor(8) as pool:
            lives = [pool.submit(live, crowd, f"user{n}") for n in range(8)]
        assert [life.result() for life in lives][3] == live(alone, "user3")


def test_another_embedding_model_is_refused_with_the_way_out(folder):
    with opened(folder) as memory:
        tell(memory)
    with opened(folder, embedding={"model": "other/model"}) as memory:
        both = r"all-MiniLM-L6-v2.*other/model.*reprocess"
        with pytest.raises(ModelUnavailable, match=both):
            memory.search("cello", "ana")
        memory.add("I grow tomatoes.", user_id="ana")
        with pytest.raises(ModelUnavailable, match=both):
            memory.flush()
    with opened(folder) as memory:
        memory.flush()
        assert "tomatoes" in texts(memory.memories("ana"))


class Missing(FakeEmbedder):
    def embed(self, texts):
        raise ModelUnavailable("the model is not there")


def test_a_missing_model_is_reported_and_loses_nothing(folder):
    with Memory(folder, models=fake_models(embedder=Missing())) as memory:
        memory.add(FACTS["cello"], user_id="ana")
        with pytest.raises(CommandFailed, match="the model is not there"):
            memory.flush()
        assert memory.status().failed_steps
    with opened(folder) as memory:
        assert memory.flush().formed == 1


class Stuck(FakeEmbedder):
    def __init__(self):
        super().__init__()
        self.entered, self.released = threading.Event(), threading.Event()

    def embed(self, texts):
        if "I own a slow tortoise." in texts:
            self.entered.set()
            assert self.released.wait(60)
        return super().embed(texts)


def test_a_slow_model_holds_up_neither_add_nor_edits_nor_another_user(folder):
    stuck = Stuck()
    with Memory(folder, models=fake_models(embedder=stuck)) as memory, ThreadPoolExecutor() as pool:
        tell(memory)
        memory.add({"id": "slow", "content": "I own a slow tortoise."}, user_id="ana")
        flush = pool.submit(memory.flush, "ana")
        assert stuck.entered.wait(60)
        memory.add("I grow tomatoes.", user_id="ana")
        assert tell(memory, "bo").formed == 3
        pool.submit(memory.erase, "ana", "slow").result(timeout=30)
        stuck.released.set()
        flush.result()
        assert "tortoise" not in texts(memory.memories("ana", "all"))


def test_a_full_disk_is_one_sentence_and_loses_nothing_acknowledged(memory):
    tell(memory)
    database = memory._node.log.database
    with database.transaction() as connection:
        connection.execute("pragma max_page_count = 1")  # stays at the file's present size
    with pytest.raises(StorageError, match="disk is full"):
        memory.add("x " * 200_000, user_id="ana")
    with database.transaction() as connection:
        connection.execute("pragma max_page_count = 1000000")
    tell(memory, tomatoes="I grow tomatoes.")
    assert [turn.id for turn in recorded(memory)] == [*FACTS, "tomatoes"]


def test_a_folder_that_cannot_be_made_is_one_sentence(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(StorageError, match=r"cannot use .*Not a directory"):
        Memory(tmp_path / "file" / "store")


def test_a_closed_store_says_so(memory):
    memory.close()
    with pytest.raises(StorageError, match="closed"):
        memory.add("hello", user_id="ana")


def test_sleeping_twice_at_one_moment_writes_nothing(memory):
    tell(memory)
    last = memory.seq_at("ana")
    assert memory.sleep("ana", now="2025-03-03T12:00:00").users == 0
    assert memory.seq_at("ana") == last


def test_idle_users_are_put_to_sleep_when_the_settings_ask(folder):
    with opened(folder, worker={"sleep_when_idle_s": 0.01}) as memory:
        memory.add(FACTS["cello"], user_id="ana")
        next(memory.events("ana", types=["RequestFinished"], follow=True))
        assert "cello" in texts(memory.memories("ana"))


def test_settings_come_from_a_file_then_the_environment_then_arguments(tmp_path, monkeypatch):
    (path := tmp_path / "memreel.toml").write_text("[worker]\nthreads = 3\ncached_rows = 5")
    monkeypatch.setenv("MEMREEL_WORKER__THREADS", "4")
    worker = Settings.load(path, worker={"retry_delay_s": 9}).worker
    assert (worker.cached_rows, worker.threads, worker.retry_delay_s) == (5, 4, 9)
    with pytest.raises(InvalidInput, match=r"worker\.thread: Extra"):
        Settings.load(worker={"thread": 1})


def test_a_user_dropped_from_ram_comes_back_the_same(folder):
    with opened(folder, worker={"cached_rows": 1}) as memory:
        tell(memory)
        before = memory.fingerprint("ana")
        for n in range(10):
            tell(memory, f"user{n}")
        assert "ana" not in memory._node.streams._slots
        assert memory.fingerprint("ana") == before
