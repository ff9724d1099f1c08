import json
import random
import tracemalloc

import pytest

from memreel.importers import Found, Options, archives, json_records, read_turns
from memreel.importers import lines as text
from tests.importers.samples import Reading, chat, chatgpt, lines, zipped

GOOD = '{"content": "Good"}\n'


@pytest.mark.parametrize("number", [1, 2])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"content": "Cut', "is not JSON"),
        ('{"content": "Cut",', "is not JSON"),
        ("My chats", "is not JSON"),
        ("7", "is not a JSON object"),
        ('{"role": "user"}', "content: is missing"),
        ('{"content": NaN}', "content: is missing"),
        ('{"content": "Hi", "role": "pilot"}', "role: "),
        ('{"content": "Hi", "at": "soon"}', "at: 'soon' is not a time"),
        ('{"content": "Caf\udce9"}', "is not UTF-8"),
        pytest.param(json.dumps({"content": "x" * 500_000}), "over the limit", id="long"),
        pytest.param('{"a": ' + "[" * 200 + "]" * 200 + "}", "nested deeper", id="deep"),
        pytest.param('{"a": ' + "[" * 100_000 + "}", "nested deeper", id="bottomless"),
    ],
)
def test_a_bad_line_is_named_and_the_good_ones_are_kept(read, line, cause, number):
    content = GOOD * (number - 1) + line + "\n" + GOOD * (3 - number)
    reading = read(content.encode(errors="surrogateescape"))
    [(where, said)] = reading.problems
    assert (where, reading.texts) == (f"line {number}", ["Good", "Good"])
    assert cause in said


def test_a_bad_item_of_an_array_is_named_by_its_line(read):
    reading = read(json.dumps([{"content": "One"}, {"role": "user"}, {"content": "Two"}], indent=1))
    assert reading.problems == [("line 5, item 2", "content: is missing")]
    assert reading.texts == ["One", "Two"]


@pytest.mark.parametrize(
    ("rest", "cause"),
    [
        ('{"content": "Cu', "it is cut off"),
        ("{oops}]", "is not JSON"),
        pytest.param("[" * 100_000, "nested deeper", id="deep"),
    ],
)
def test_a_broken_document_keeps_what_came_before(read, rest, cause):
    reading = read('[{"content": "Good"}, ' + rest)
    [(_, said)] = reading.problems
    assert reading.texts == ["Good"]
    assert cause in said
    assert said.endswith("the rest of the file was not read")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "holds no turns"),
        (b"[]", "holds no turns"),
        (b"role,content\n", "holds no turns"),
        (b"Dear diary\n", "is not JSON, JSON Lines, or CSV"),
        (b"kind,words\nmessage,12 eggs\nmessage,3 figs\n", "CSV with a column named"),
        (b"role,type,words\nuser,text,Hi\nuser,text,Bye\n", "CSV with a column named"),
        (b"// chats\n[\n]", "which starts at line 2"),
        (zipped({"a.csv": "text\nHi"})[:-30], "damaged or cut-off"),
        (zipped({"xl/workbook.xml": ""}), "save a spreadsheet as CSV"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_without_turns_is_a_problem(read, content, cause):
    [(_, said)] = read(content).problems
    assert cause in said


def test_a_missing_file_is_a_problem(tmp_path):
    assert Reading(tmp_path / "gone").problems == [
        ("", "cannot be read: No such file or directory")
    ]


def test_a_turn_needs_a_user(read):
    assert read(GOOD, user_id=None).problems == [("line 1", "user_id: is missing; pass --user")]


def test_a_record_past_the_limit_is_refused(read, monkeypatch):
    for module in (text, json_records):
        monkeypatch.setattr(module, "MAX_RECORD_CHARACTERS", 1000)
    long = json.dumps({"content": "x" * 2000})
    by_line = read(f"{GOOD}{long}\n{GOOD}")
    assert (by_line.texts, by_line.problems) == (["Good"] * 2, [("line 2", text.TOO_LONG)])
    assert text.TOO_LONG in read(f"[\n{GOOD},\n{long}]").problems[0][1]


def test_an_archive_that_swells_is_refused_unopened(read):
    reading = read(zipped({"conversations.json": GOOD + "\n" * 65_000_000}))
    assert reading.turns == []
    assert "500 times its size" in reading.problems[0][1]


def test_an_archive_past_the_limit_is_refused_unopened(read, monkeypatch):
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 30)
    reading = read(zipped({"a.jsonl": GOOD, "b.jsonl": GOOD}))
    assert reading.turns == []
    assert reading.problems == [("", "unpacks to 40 bytes, over the limit of 30")]


def test_an_export_is_never_held_whole(tmp_path):
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps([chatgpt() | {"padding": "x" * 1_000_000}] * 40))
    tracemalloc.start()
    turns = sum(isinstance(item, Found) for item in read_turns(path, Options(user_id="ana")))
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert turns == 160
    assert peak_bytes < path.stat().st_size / 2


def test_no_value_in_any_place_makes_reading_raise(read):
    rng = random.Random(0)
    odd = [None, True, 0, -1.5, 1e300, "", "x", "\ud83d", [], {}, [None], [[]], [{}], {"type": []}]
    samples = [
        chatgpt(),
        {"uuid": "c", "chat_messages": [{"uuid": "a", "sender": "human", "content": [{}]}] * 2},
        {"request": {"system": "x", "messages": chat("a")}, "response": {"output": chat("b")}},
        {"results": [{"id": "m", "memory": "x", "updated_at": 1.7e9, "user_id": "u"}]},
        {"type": "user", "message": chat("a")[0], "metadata": {}, "date": "x", "sender": "Bo"},
    ]

    def spoiled(value):
        if rng.random() < 0.06:
            return rng.choice(odd)
        if isinstance(value, dict):
            return {key: spoiled(inner) for key, inner in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    reading = read(lines(*(spoiled(sample) for sample in samples * 400)))
    assert reading.problems
    assert reading.turns
    assert all(turn.model_dump_json() for turn in reading.turns)
