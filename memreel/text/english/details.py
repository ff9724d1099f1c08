"""The details that a rewriting may neither lose nor invent: names, dates, numbers, negations.

The comparison is by spelling, so it can refuse a fair paraphrase. That is the cheap mistake: what
is refused stays in the words it was said in. Negations and number words are known for English; in
other languages they count as the content words that they are.
"""

import re
from typing import NamedTuple

from memreel.text.english.dates import MONTHS
from memreel.text.english.terms import terms
from memreel.text.tokens import CJK

_NUMERALS = {
    word: str(value)
    for value, word in enumerate(
        [
            "two",
            "three",
            "four",
            "five",
            "six",
            "seven",
            "eight",
            "nine",
            "ten",
            "eleven",
            "twelve",
        ],
        start=2,
    )
}
_NUMERAL = re.compile(rf"\b(?:{'|'.join(_NUMERALS)})\b", re.IGNORECASE | re.ASCII)
_MONTH = "|".join(MONTHS)
_DAY = r"([0-9]{1,2})(?:st|nd|rd|th)?"
_WRITTEN_DATE = re.compile(rf"\b(?:{_DAY} ({_MONTH})|({_MONTH}) {_DAY}),? ([0-9]{{4}})\b")
_DATE = re.compile(r"(?<!\d)\d{4}-\d\d-\d\d(?!\d)")
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_NEGATOR = re.compile(
    r"\b(?:not|no(?: longer)?|never|nor|neither|none|nobody|nothing|without|cannot|[a-z]+n['’]t)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"[.,;:!?()\n]|\bbut\b")
_WORD = re.compile(rf"([.!?:\n]|^)|([^\W\d_{CJK}]+)")
_CJK = re.compile(f"[{CJK}]")


class Details(NamedTuple):
    words: frozenset[str]
    """Stemmed content words. CJK goes by characters, which survive a change of word order."""
    names: frozenset[str]
    """The words that have a capital in the middle of a sentence."""
    openers: frozenset[str]
    """The words that have a capital at its start, and so may be names."""
    dates: frozenset[str]
    """Whole days, in ISO form however they were written."""
    numbers: frozenset[str]
    denied: frozenset[str]
    """The first content word after each negation; "" for a negation that has none."""
    doubted: frozenset[str]
    """Every content word from a negation to the end of its clause."""


def details(text: str) -> Details:
    text = _NUMERAL.sub(lambda numeral: _NUMERALS[numeral[0].lower()], text)
    text = _WRITTEN_DATE.sub(_iso, text)
    dates, text = frozenset(_DATE.findall(text)), _DATE.sub(" ", text)
    names, openers = _capitalised(text)
    clauses = _CLAUSE_END.split(text)
    scopes = [_words(rest) for clause in clauses for rest in _NEGATOR.split(clause)[1:]]
    return Details(
        words=frozenset(_words(_NEGATOR.sub(" ", text))),
        names=names,
        openers=openers,
        dates=dates,
        numbers=frozenset(n.replace(",", "").lstrip("0") for n in _NUMBER.findall(text)),
        denied=frozenset(scope[0] if scope else "" for scope in scopes),
        doubted=frozenset(word for scope in scopes for word in scope),
    )


def invention(claim: str, source: str, *, given: str, min_share: float) -> str | None:
    """The kind of detail that `claim` has and `source` has not, if any.

    `given` is what a claim may use freely, such as the speaker and the date. It does not count
    towards `min_share`, the share of the claim's content words that must be the source's.
    """
    said, known, free = details(claim), details(source), details(given)
    own = said.words - free.words
    if (said.names | said.openers) & (own - known.words):
        return "name"
    if said.dates - known.dates - free.dates:
        return "date"
    if said.numbers - known.numbers - free.numbers:
        return "number"
    if _flipped(said, known):
        return "negation"
    if not own or len(own & known.words) < min_share * len(own):
        return "words"
    return None


def _flipped(said: Details, known: Details) -> bool:
    """A negation may move to a neighbouring word, but not appear, vanish or change its clause."""
    if not said.denied:
        return bool(known.denied & said.words)
    return not known.denied or bool(said.denied & (known.words - known.doubted))


def _iso(date: re.Match[str]) -> str:
    day, month, year = date[1] or date[4], date[2] or date[3], date[5]
    return f"{year}-{MONTHS.index(month) + 1:02}-{int(day):02}"


def _words(text: str) -> list[str]:
    return terms(_CJK.sub(" ", _NUMBER.sub(" ", text))) + _CJK.findall(text)


def _capitalised(text: str) -> tuple[frozenset[str], frozenset[str]]:
    names: set[str] = set()
    openers: set[str] = set()
    opening = True
    for _, word in _WORD.findall(text):
        if word[:1].isupper():
            (openers if opening else names).update(terms(word))
        opening = not word
    return frozenset(names), frozenset(openers)
