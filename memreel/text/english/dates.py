"""Pinning "yesterday" and its kin to the calendar, so that they stay true when read later.

A date goes in brackets after its phrase, and the speaker's words stay. A phrase with two readings
is left alone: a wrong date is worse than none. Only English is read.
"""

import re
from bisect import bisect
from datetime import date, datetime, timedelta

from dateutil.relativedelta import relativedelta

# Not `calendar`'s names, which follow the process's locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_WEEKDAY = "|".join((*_WEEKDAYS, "mon", "tues", "tue", "wed", "thurs", "thu", "fri"))
_NUMERALS = "one two three four five six seven eight nine ten eleven twelve"
_COUNTS = {word: n for n, word in enumerate(_NUMERALS.split(), 1)} | {"a": 1}
_COUNT = rf"\d{{1,3}}|{'|'.join(_COUNTS)}"
_UNIT = "day|week|month|year"
_NAMED_DAYS = {
    "the day before yesterday": -2,
    "the day after tomorrow": 2,
    "yesterday": -1,
    "last night": -1,
    "tomorrow": 1,
    **dict.fromkeys(("today", "tonight", "this morning", "this afternoon", "this evening"), 0),
}
_STEPS = {"last": -1, "this past": -1, "this": 0, "next": 1, "this coming": 1}

_PHRASE = re.compile(
    rf"""
      ```.*?(?:```|\Z) | `[^`\n]{{1,500}}` | \b(?:https?://|www\.)\S+    # matched to be passed over
    | (?<![\w/.,_=-])
      (?P<phrase>
          (?P<named>{"|".join(map(re.escape, _NAMED_DAYS))})
          (?:[ ](?:morning|afternoon|evening|night))?
        | (?P<step>{"|".join(map(re.escape, _STEPS))})[ ]
          (?P<period>weekend|week|month|year|{_WEEKDAY}|{"|".join(MONTHS)})
        | (?P<count>{_COUNT})[ ](?P<unit>{_UNIT})s?[ ](?P<way>ago|from[ ]now)
      )
      (?![\w/(=-]|['’.]\w)
      (?P<note>[ ]\((?:week[ ]of[ ]|weekend[ ]of[ ])?(?:\w+[ ])?\d{{4}}(?:-\d\d-\d\d)?\))?
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)

# "the last week of term", "twenty two years ago", "2 or 3 days ago", "a week from tomorrow"
_UNSURE_BEFORE = re.compile(
    r"\b(?:the|my|our|your|his|her|their|its|every|\w+['’]s) (?=last|next)"
    rf"|\b(?:\w+ty|hundred(?: and)?|half|over|than|(?:{_COUNT}) (?:or|to)"
    rf"|(?:{_UNIT})s?(?: and|,)?) (?=(?:{_COUNT}) )"
    rf"|\b(?:(?:{_UNIT})s?(?: from| ago| before| after)?) (?=today|tomorrow|yesterday)"
    r"|\b(?:like|as if|as though|no)(?: it (?:was|were))?(?: just| only)? (?=tomorrow|yesterday)",
    re.IGNORECASE,
)
_QUOTED = re.compile(
    r"""(?<!\w)(?:"[^"\n]{1,200}"|“[^”\n]{1,200}”|«[^»\n]{1,200}»|\*[A-Z][^*\n]{0,80}\*
    |['‘](?=\w)(?:[^'’\n]|(?<=\w)['’](?=\w)){1,200}['’](?!\w))""",
    re.VERBOSE,
)
"""A title, or someone's words of another day."""
_IN_A_SENTENCE = re.compile(r"\w $")
_MORE_OF_A_TITLE = re.compile(r"(?: [A-Z][a-z]+){2}")
_CALENDAR_NAME = re.compile(rf"\b(?:{_WEEKDAY}|{'|'.join(MONTHS)})\b", re.IGNORECASE)
_LOOKBACK_CHARACTERS = 32
_SMALL_HOURS = range(1, 4)
"""Someone who is still up may mean either day. Midnight is the hour of dates without a time."""


def with_dates(text: str, said_at: datetime) -> str:
    """`said_at` is the speaker's local time. Applying this twice changes nothing more."""
    edges = [edge for quoted in _QUOTED.finditer(text) for edge in quoted.span()]

    def annotate(found: re.Match[str]) -> str:
        if not found["phrase"] or found["note"] or _is_unsure(found):
            return found[0]
        if bisect(edges, found.start()) % 2 or _is_a_name(found):
            return found[0]
        meant = _resolve(found, said_at)
        return f"{found[0]} ({meant})" if meant else found[0]

    return _PHRASE.sub(annotate, text)


def without_dates(text: str) -> str:
    """The text as it was before `with_dates`."""
    return _PHRASE.sub(lambda found: found["phrase"] or found[0], text)


def _is_a_name(found: re.Match[str]) -> bool:
    """By a capital that neither the start of a sentence, a weekday nor shouting explains."""
    text, (start, end) = found.string, found.span("phrase")
    first, *rest = _CALENDAR_NAME.sub("day", found["phrase"]).split()
    if rest:
        return any(word.istitle() for word in rest)
    return first.istitle() and bool(
        _IN_A_SENTENCE.search(text, max(0, start - 2), start) or _MORE_OF_A_TITLE.match(text, end)
    )


def _is_unsure(found: re.Match[str]) -> bool:
    start = found.start()
    nearby = _UNSURE_BEFORE.finditer(
        found.string, max(0, start - _LOOKBACK_CHARACTERS), found.end()
    )
    return any(before.end() == start for before in nearby)


def _resolve(found: re.Match[str], said_at: datetime) -> str | None:
    today = said_at.date()
    if named := found["named"]:
        if named.casefold() == "tomorrow" and said_at.hour in _SMALL_HOURS:
            return None
        return _moved(today, _NAMED_DAYS[named.casefold()], "day")
    if count := found["count"]:
        amount = _COUNTS.get(count.casefold()) or int(count)
        sign = -1 if found["way"].casefold() == "ago" else 1
        return _moved(today, sign * amount, found["unit"].casefold())
    step, period = _STEPS[found["step"].casefold()], found["period"]
    if period in MONTHS:  # by its capital: "this may hurt" names no month
        return _month(today, step, MONTHS.index(period) + 1)
    match period := period.casefold():
        case "week" | "month" | "year":
            # The date that heads a memory already says which week, month or year "this" is.
            return _moved(today, step, period) if step else None
        case "weekend":
            return _weekend(today, step)
    weekdays = [n for n, name in enumerate(_WEEKDAYS) if name.startswith(period)]
    return _weekday(today, step, weekdays[0]) if weekdays else None


def _moved(today: date, amount: int, unit: str) -> str:
    match unit:
        case "day":
            return str(today + timedelta(days=amount))
        case "week":
            return f"week of {today + timedelta(weeks=amount, days=-today.weekday())}"
        case "month":
            then = today + relativedelta(months=amount)
            return f"{MONTHS[then.month - 1]} {then.year}"
    return f"{today.year + amount:04}"


def _weekday(today: date, step: int, weekday: int) -> str | None:
    """Said on Monday, "next Friday" is this week's to some and next week's to others."""
    ahead = weekday - today.weekday()
    match step:
        case -1 if ahead != -1:  # who means yesterday says so
            return _moved(today, ahead if ahead < 0 else ahead - 7, "day")
        case 0 if ahead >= 0:
            return _moved(today, ahead, "day")
        case 1 if ahead <= 0:
            return _moved(today, ahead + 7, "day")
    return None


def _weekend(today: date, step: int) -> str | None:
    """Early in the week "this weekend" may be the one just past, and "next" is as unsure."""
    if (step == 0 and today.weekday() < 2) or (step == 1 and today.weekday() < 4):
        return None
    return f"weekend of {today + timedelta(weeks=step, days=5 - today.weekday())}"


def _month(today: date, step: int, month: int) -> str | None:
    """Sure only where the nearest such month lies in the year that the word points to."""
    if step and (month - today.month) * step > 0:
        return None
    return f"{MONTHS[month - 1]} {today.year + step}"
