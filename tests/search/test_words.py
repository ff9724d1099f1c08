from datetime import date

import pytest

from memreel.text.english.periods import periods
from memreel.text.english.terms import keywords, terms
from memreel.text.tokens import count_tokens


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("She was running to the Cafés", ["run", "cafe"]),
        ("ＦＵＬＬ width", ["full", "width"]),
        ("外币汇率", ["外币", "币汇", "汇率"]),
        ("用Python写", ["用", "python", "写"]),
        ("मुझे चाय", ["मुझे", "चाय"]),
        ("🥜!", ["🥜"]),
    ],
)
def test_terms_are_stems_and_bigrams(text, expected):
    assert terms(text) == expected


def test_irregular_forms_share_a_keyword_but_wont_is_not_a_win():
    assert keywords("children won") == keywords("child wins")
    assert keywords("I won't") == set()


def test_tokens_are_words_marks_and_cjk_characters():
    assert count_tokens("It's 5 o'clock, 你好") == 10


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 7 May 2023", "2023-05-07", "2023-05-07"),
        ("on May 7th, 2023", "2023-05-07", "2023-05-07"),
        ("the 3rd of Feb", "2025-02-03", "2025-02-03"),
        ("in June", "2024-06-01", "2024-06-30"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("in 2019", "2019-01-01", "2019-12-31"),
        ("(week of 2023-05-01)", "2023-05-01", "2023-05-07"),
    ],
)
def test_a_period_is_read_from_text(text, first, last):
    (period,) = periods(text, today=date(2025, 3, 3))
    assert [str(date.fromordinal(day)) for day in period] == [first, last]


@pytest.mark.parametrize("text", ["May I ask June?", "31 June 2023", "2023-13-45", "room 2019"])
def test_what_is_no_date_names_no_period(text):
    assert periods(text, today=date(2025, 3, 3)) == []
