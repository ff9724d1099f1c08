from zoneinfo import ZoneInfo

import pytest

CLEAN = """\
role,content,at
user,"Tea, not coffee",2024-05-13T10:00:00Z
assistant,"Noted.
No coffee.",2024-05-13T10:01:00Z
"""
SAVED_OTHERWISE = {
    "byte order mark": "\ufeff" + CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "semicolons": "sep=;\n" + CLEAN.replace(",", ";").replace("Tea;", "Tea,"),
    "tabs": CLEAN.replace(",", "\t").replace("Tea\t", "Tea,"),
    "spaces": CLEAN.replace(",", ", ").replace("Tea, ", "Tea,").replace("Z", "Z "),
    "title": "Message\nExported by Ana, in May\n,,\n" + CLEAN,
    "empty rows": CLEAN.replace("Z\n", "Z\n\n,,\n  \n"),
    "comment": CLEAN + "# checked\n",
    "header again": CLEAN + "role,content,at\n",
    "other names": CLEAN.replace("role,content,at", "Sender,Message ,Time (UTC)"),
    "capitals": CLEAN.replace("user", "USER").replace("assistant", "Assistant"),
    "date and time": CLEAN.replace(",at", ",date,time").replace("2024-05-13T", "13/05/2024,"),
    "one more column": CLEAN.replace(",at", ",at,mood").replace("Z", "Z,good"),
    "another offset": CLEAN.replace("T10", "T12").replace("Z", "+02:00"),
}


@pytest.mark.parametrize("way", SAVED_OTHERWISE)
def test_a_table_saved_another_way_gives_the_same_turns(read, way):
    clean, other = read(CLEAN), read(SAVED_OTHERWISE[way])
    assert clean.said == [("user", "Tea, not coffee"), ("assistant", "Noted.\nNo coffee.")]
    assert (other.turns, other.problems) == (clean.turns, [])


def test_a_speaker_who_is_not_a_role_is_a_name(read):
    turns = read('speaker,text,metadata\nZoe\u0308,Hi,"{""n"": 1}"\nBot,Hello,\n').turns
    assert [(t.role, t.name, t.metadata) for t in turns] == [
        ("user", "Zoë", {"n": 1}),
        ("assistant", None, {}),
    ]


def test_a_column_that_is_not_used_is_named(read):
    assert read("text,posted\nHi,2024-05-01\n").skipped == {"column 'posted'": 1}


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("user,Tea, not coffee", "more cells than the header"),
        ('user,"Never closed', "stray quote"),
        ("Total: 3", "has 1 of the header's 2 cells"),
        ("usr,Hello", "role: "),
        ("user,Caf\udce9", "not UTF-8"),
    ],
)
def test_a_bad_row_is_named_and_its_neighbours_are_kept(read, row, cause):
    table = f'role,content\nuser,"One\ntwo"\n{row}\nuser,Three\nuser,"Four, five"\n'
    reading = read(table.encode(errors="surrogateescape"))
    [(where, said)] = reading.problems
    assert (where, reading.texts) == ("line 4", ["One\ntwo", "Three", "Four, five"])
    assert cause in said


def test_two_columns_of_one_name_are_refused(read):
    assert read("text,Text\na,b\n").problems == [
        ("line 1", "has two columns named text; rename one")
    ]


def test_a_long_cell_is_no_trouble(read):
    assert read("text\n" + "word " * 60_000).texts == [("word " * 60_000).strip()]


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252"])
def test_another_encoding_is_read_only_when_named(read, encoding):
    table = "text\nCafé\n".encode(encoding)
    assert read(table, encoding=encoding).texts == ["Café"]
    assert read(table).turns == []
    assert "--encoding" in read(table).problems[0][1]


@pytest.mark.parametrize(
    "spelling",
    [
        "2024-05-13 14:30",
        "2024/5/13 14:30",
        "2024年5月13日 14:30",
        "13/05/2024 14:30",
        "5/13/2024 2:30 PM",
        "13.05.24 14:30",
        "13 May 2024 14:30",
        "May 13, 2024 at 2:30 pm",
        "Mon May 13 2024 16:30:00 GMT+0200 (Central European Summer Time)",
        "2024-05-13 14:30:00 UTC",
        "20240513143000",
        "1715610600",
        "1715610600000",
    ],
)
def test_a_time_is_read_in_any_spelling_that_has_one_meaning(read, spelling):
    [turn] = read(f'text,at\nHi,"{spelling}"\n').turns
    assert turn.at.timestamp() == 1715610600


@pytest.mark.parametrize(
    ("spelling", "cause"),
    [
        ("01/02/2024", "--date-order"),
        ("24/05/13", "two-digit year"),
        ("May 13", "lacks a year"),
        ("14:30", "lacks a year"),
        ("2024-05-13 14:30 CST", "+02:00"),
        ("45425.6", "format it as a date"),
        ("1.71561E+12", "rounded"),
        ("2024-02-30", "not a time"),
        ("2999-01-01", "future"),
    ],
)
def test_a_doubtful_time_is_refused_with_its_cause(read, spelling, cause):
    reading = read(f"text,at\nHi,{spelling}\n")
    assert reading.turns == []
    assert cause in reading.problems[0][1]


def test_options_settle_the_order_and_the_zone(read):
    table, rome = "text,at\nHi,01/07/2024 9:00\n", ZoneInfo("Europe/Rome")
    assert read(table, date_order="day-first", timezone=rome).times == ["2024-07-01T09:00:00+02:00"]
    assert read(table, date_order="month-first").times == ["2024-01-07T09:00:00+00:00"]
