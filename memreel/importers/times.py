"""Times as files spell them. One that could mean two moments is refused, never guessed."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from dateutil import parser

from memreel.errors import InvalidInput
from memreel.importers.items import DateOrder, Options

_MAX_CHARACTERS = 100
_NUMBER = re.compile(r"\d+(\.\d+)?([eE]\+?\d+)?")
_COMPACT_DATE = re.compile(r"(1[89]|20)\d{6}")
_COMPACT_TIME = re.compile(r"(19|20)\d{10}(\d\d)?")
_YEAR_LAST = re.compile(r"(?<![\d:/.+-])(\d\d?)([/.-]) ?(\d\d?)\2 ?(\d{4}|\d\d)(?![\d:])")
_YEAR_FIRST = re.compile(r"(\d{4}) ?[年년./] ?(\d\d?) ?[月월./] ?(\d\d?)[日일.]?")
# dateutil reads GMT+2 as POSIX does, two hours behind; people and JavaScript mean ahead.
_BEFORE_OFFSET = re.compile(r"(GMT|UTC) ?(?=[+-]\d)|\(.*\)$")
_UNIX_SECONDS = (1e8, 1e10)  # 1973 to 2286, which leaves no doubt about the unit


def moment_of(value: object, options: Options) -> datetime:
    text = " ".join(str(value).split()).removeprefix("'")
    try:
        if len(text) > _MAX_CHARACTERS or not isinstance(value, str | int | float):
            raise InvalidInput("is not a time")
        moment = _from_number(text) if _NUMBER.fullmatch(text) else _from_text(text, options)
    except InvalidInput as error:
        raise InvalidInput(f"at: {text[:40]!r} {error}") from None
    except (ValueError, ArithmeticError):
        raise InvalidInput(f"at: {text!r} is not a time; write it as 2024-05-31T14:30") from None
    return moment if moment.tzinfo else moment.replace(tzinfo=options.timezone)


def _from_number(text: str) -> datetime:
    if _COMPACT_DATE.fullmatch(text) or _COMPACT_TIME.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if re.fullmatch(r"\d\.\d{1,6}E\+\d+", text):
        raise InvalidInput("was rounded by a spreadsheet; save the column as text")
    for per_second in (1, 1e3, 1e6, 1e9):
        if _UNIX_SECONDS[0] <= (seconds := float(text) / per_second) < _UNIX_SECONDS[1]:
            return datetime.fromtimestamp(seconds, UTC)
    raise InvalidInput("is a number but not a Unix time; in a spreadsheet, format it as a date")


def _from_text(text: str, options: Options) -> datetime:
    with suppress(ValueError):
        return datetime.fromisoformat(text)
    text = _YEAR_FIRST.sub(r"\1-\2-\3 ", _BEFORE_OFFSET.sub("", text), count=1)
    text = _YEAR_LAST.sub(lambda date: _iso_date(date, options.date_order), text, count=1)
    # Whatever the text leaves out comes from the default, so two defaults give it away.
    first, second = (
        parser.parse(text, default=default, tzinfos=_zone)
        for default in (datetime(2000, 1, 1), datetime(2004, 3, 3))  # noqa: DTZ001
    )
    if first != second:
        raise InvalidInput("lacks a year, a month or a day")
    return first


def _iso_date(date: re.Match[str], order: DateOrder | None) -> str:
    first, second, year = int(date[1]), int(date[3]), int(date[4])
    if order is None and len(date[4]) == 2 and date[2] != ".":
        raise InvalidInput("has a two-digit year; if that comes last, pass --date-order")
    if order is None and date[2] != "." and first != second and max(first, second) <= 12:
        raise InvalidInput("could be day or month first; pass --date-order")
    day_first = order == "day-first" if order else second <= 12
    day, month = (first, second) if day_first else (second, first)
    if year < 100:
        year += 1900 if year >= 70 else 2000
    return f"{datetime(year, month, day, tzinfo=UTC):%Y-%m-%d}"


def _zone(name: str | None, offset_seconds: int | None) -> tzinfo | None:
    if offset_seconds is not None:
        return timezone(timedelta(seconds=offset_seconds))
    if name:
        raise InvalidInput("names its zone by letters that several share; write it as +02:00")
    return None
