from datetime import UTC, datetime

from tests.importers.samples import chat, lines


def test_a_file_that_has_grown_keeps_its_ids(read):
    turns = chat("Tea?", "Yes", "Cake?", "Yes")
    assert read(lines(*turns)).ids[:2] == read(lines(*turns[:2])).ids
    assert read({"messages": turns}).ids[:2] == read({"messages": turns[:2]}).ids


def test_a_turn_said_twice_has_two_ids(read):
    for turn in ({"content": "Yes"}, {"content": "Yes", "at": "2024-05-01"}):
        assert len(set(read(lines(turn, turn)).ids)) == 2
    assert len(set(read([{"messages": chat("Hi", "Hello")}] * 2).ids)) == 4


def test_the_same_word_in_another_file_is_another_turn(read):
    prompt = {"role": "system", "content": "Be brief."}
    tea, cake = (read(lines(prompt, *chat(ask, "Yes"))).ids for ask in ("Tea?", "Cake?"))
    assert tea[-1] != cake[-1]


def test_a_dated_turn_is_the_same_in_any_file(read):
    turns = [{"content": "Yes", "at": f"2024-05-0{day}"} for day in (1, 2, 3)]
    assert read(lines(*turns)).ids[1:] == read("text,date\nYes,2 May 2024\nYes,2024-05-03").ids


def test_mending_a_line_leaves_the_other_ids_alone(read):
    turns = chat("One", "Two", "Three")
    first, _, third = read(lines(*turns)).ids
    assert read(lines(turns[0]) + "{oops\n" + lines(turns[2])).ids == [first, third]


def test_a_new_conversation_on_top_leaves_the_others_known(read):
    old, new = ({"messages": chat("Hi", answer)} for answer in ("Hello", "Good day"))
    before, after = set(read([old]).ids), set(read([new, old]).ids)
    assert before < after
    assert len(after) == 4


def test_messages_numbered_anew_in_each_conversation_do_not_clash(read):
    chats = [{"messages": [{"id": 1, "content": text}]} for text in ("Tea?", "Cake?")]
    assert len(set(read(chats).ids)) == 2


def test_a_time_given_for_undated_turns_does_not_change_their_ids(read):
    for content in (lines(*chat("Hi", "Hello")), {"messages": chat("Hi", "Hello")}):
        dated = read(content, at=datetime(2024, 5, 1, tzinfo=UTC))
        assert dated.times == ["2024-05-01T00:00:00+00:00"] * 2
        assert dated.ids == read(content).ids


def test_a_memory_that_mem0_rewrote_is_a_new_turn(read):
    before, after = ({"id": "m", "memory": f"Lives in {city}"} for city in ("Oslo", "Rome"))
    assert read([before]).ids != read([after]).ids
