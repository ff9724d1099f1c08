"""Sentences and relative dates."""

from datetime import UTC, datetime

import pytest

from memreel.text.english.dates import with_dates, without_dates
from memreel.text.sentences import sentences

WEDNESDAY = datetime(2023, 5, 24, 12, tzinfo=UTC)


@pytest.mark.parametrize(
    "expected",
    [
        ["I run.", "Do you?", "Wow!!", "Fine"],
        ["Dr. J. Lind paid $3.50, e.g. for tea.", "See https://example.org/a.b?c=1.", "Done."],
        ['She said "no."', "Then she left."],
        ["Call `a. B()` now.", "```py\nx = 1. \n\ny = 2\n```", "That is all."],
        ["Well... maybe not.", "Sorry."],
        ["我住在北京。", "你呢？"],
    ],
)
def test_text_is_cut_only_between_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_a_line_ends_a_sentence_and_a_lists_numeral_does_not():
    assert sentences("Pack:\n1. Boots\n2. A hat") == ["Pack:", "1. Boots", "2. A hat"]


@pytest.mark.parametrize(
    ("phrase", "meant"),
    [
        ("yesterday", "2023-05-23"),
        ("Last night", "2023-05-23"),
        ("tomorrow morning", "2023-05-25"),
        ("the day before yesterday", "2023-05-22"),
        ("three days ago", "2023-05-21"),
        ("last Friday", "2023-05-19"),
        ("this Friday", "2023-05-26"),
        ("next Monday", "2023-05-29"),
        ("last week", "week of 2023-05-15"),
        ("last weekend", "weekend of 2023-05-20"),
        ("next month", "June 2023"),
        ("last August", "August 2022"),
        ("10 years ago", "2013"),
    ],
)
def test_a_relative_date_is_pinned_beside_the_speakers_words(phrase, meant):
    said = f"It was {phrase}, I think."
    pinned = with_dates(said, WEDNESDAY)
    assert pinned == f"It was {phrase} ({meant}), I think."
    assert with_dates(pinned, WEDNESDAY) == pinned
    assert without_dates(pinned) == said


@pytest.mark.parametrize(
    "said",
    [
        "See you next Friday.",
        "It was the last week of term.",
        "That was 2 or 3 days ago.",
        "A week from tomorrow suits me.",
        "It feels like yesterday.",
        "This may hurt.",
        "Run `date -d yesterday` or see https://example.org/today for it.",
    ],
)
def test_a_phrase_with_two_readings_is_left_alone(said):
    assert with_dates(said, WEDNESDAY) == said
