"""Reading the days that a text names: "7 May 2023", "in June", "week of 2023-05-01"."""

import re
from datetime import date
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from memreel.text.english.dates import MONTHS


class Period(NamedTuple):
    """From the first day to the last, as ordinals."""

    first: int
    last: int


_MONTH = "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS)
_YEAR = r"(?:19|20)\d\d"
_ORDINAL = "(?:st|nd|rd|th)?"
_DATE = re.compile(
    rf"""
    \b(?:
        (?:(?P<span>week|weekend)[ ]of[ ])?(?P<iso>{_YEAR}-\d\d-\d\d)
      | (?:(?P<day>\d\d?){_ORDINAL}[ ](?:of[ ])?|(?P<cue>in|of|during|since|early|late|last)[ ])?
        (?P<month>{_MONTH})\b
        (?:[ ](?P<day_after>\d\d?){_ORDINAL}\b)?(?:,?[ ](?P<year>{_YEAR}))?
      | (?:(?:in|of|during)[ ]|(?<=\())(?P<only_year>{_YEAR})(?!-)
    )\b
    """,
    re.VERBOSE | re.IGNORECASE,
)
_SPAN_DAYS = {"week": 7, "weekend": 2}


def periods(text: str, today: date) -> list[Period]:
    """A date without a year is the latest such date up to `today`."""
    found = (_period(match, today) for match in _DATE.finditer(text))
    return [period for period in found if period]


def _period(match: re.Match[str], today: date) -> Period | None:
    try:
        if match["iso"]:
            days = _SPAN_DAYS.get((match["span"] or "").lower(), 1)
            return _lasting(date.fromisoformat(match["iso"]), relativedelta(days=days))
        if match["only_year"]:
            return _lasting(date(int(match["only_year"]), 1, 1), relativedelta(years=1))
        day = match["day"] or match["day_after"]
        if not (day or match["year"] or match["cue"]):  # "May I?", or somebody called June
            return None
        month = [name[:3] for name in MONTHS].index(match["month"][:3].title()) + 1
        year = int(match["year"] or today.year - (month > today.month))
        first = date(year, month, int(day or 1))
        return _lasting(first, relativedelta(days=1) if day else relativedelta(months=1))
    except ValueError:  # 31 June
        return None


def _lasting(first: date, length: relativedelta) -> Period:
    return Period(first.toordinal(), (first + length).toordinal() - 1)
