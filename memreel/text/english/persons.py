"""Whom a text is about: its speaker, someone it names, or the "she" of an earlier text."""

import re
from typing import Literal

from memreel.text.english.dates import MONTHS
from memreel.text.english.terms import terms
from memreel.text.english.words import VAGUE

Gender = Literal["she", "he"]

_GENDERS: dict[str, Gender] = {
    **dict.fromkeys(("she", "her", "hers", "herself"), "she"),
    **dict.fromkeys(("he", "him", "his", "himself"), "he"),
}
_WOMEN = "mother|mum|mom|sister|daughter|wife|girlfriend|aunt|niece|grandma|grandmother|woman|lady"
_MEN = "father|dad|brother|son|husband|boyfriend|uncle|nephew|grandpa|grandfather|man|guy"
_ANYONE = """friend|boss|manager|colleague|coworker|neighbou?r|doctor|dentist|teacher|landlord
    |client|partner|cousin|roommate|flatmate|therapist|baby|kid|dog|cat"""
_NO_NAMES = {
    *MONTHS,
    *(f"{d}day" for d in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")),
}

_PERSON = re.compile(
    rf"""\b(?: (?P<pronoun>(?i:{"|".join(_GENDERS)}))
    | (?i:my|our|your|the|a)\ (?:[a-z]+\ )?(?:(?P<she>{_WOMEN})|(?P<he>{_MEN})|{_ANYONE})
      (?:,?\ [A-Z]\w+)?
    | (?P<place>(?i:in|at|to|from|on|of|for|near|the|a|an)(?:\ [A-Z]\w+)+)
    | (?P<name>[A-Z][a-z]+)(?=['’]s\b|\ (?:and|had|said|told|came|got|went|left|[a-z]+(?:ed|s))\b)
    | (?:met|with|saw|called|about|named)\ (?P<object>[A-Z][a-z]+)
    )\b""",
    re.VERBOSE,
)
_I = re.compile(r"\b(?:i|im|ive|me|myself)\b", re.IGNORECASE)
_MY = re.compile(r"\b(?:my|mine)\b", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our|ours|us|the|team)\b", re.IGNORECASE)
_SUBJECT = re.compile(
    r"""(?:^|:\ )(?!\w+(?:ing|ed|ly)\b|(?:just|not|no|never|still|now|also|am|got|went|off)\b)
    (?:[\w-]+\ ){1,4}?
    (?:is|are|was|were|has|have|will|(?:happen|use|run|start|ship|need|go|goe|take|end)s?)\b""",
    re.IGNORECASE | re.VERBOSE,
)


class Thread:
    """Follows one person through the texts after a mention, for as long as pronouns mean them."""

    PATIENCE = 4
    """After this many texts in a row without them, a pronoun is someone else's."""

    def __init__(self, rest: str) -> None:
        """`rest` is what came after the mention in its own text."""
        pronoun = next(filter(None, (one["pronoun"] for one in _PERSON.finditer(rest))), "")
        self._open: set[Gender] = {"she", "he"}
        self._silent = 0
        if pronoun and not any(map(_rivals, _PERSON.finditer(rest.partition(pronoun)[0]))):
            self._open = {_GENDERS[pronoun.lower()]}

    def goes_on_in(self, text: str) -> bool:
        is_about = False
        for person in _PERSON.finditer(text):
            if (gender := _GENDERS.get((person["pronoun"] or "").lower())) in self._open:
                is_about, self._open = True, self._open & {gender}
            elif not is_about:
                self._open -= _rivals(person)
        self._silent = 0 if is_about else self._silent + 1
        if self._silent >= self.PATIENCE:
            self._open = set()
        return is_about


def _rivals(person: re.Match[str]) -> set[Gender]:
    """The pronouns that would mean this person from here on."""
    name = person["name"] or person["object"]
    is_no_name = name and (name in _NO_NAMES or VAGUE.issuperset(terms(name)))
    if person["pronoun"] or person["place"] or is_no_name:
        return set()
    return {"she"} if person["she"] else {"he"} if person["he"] else {"she", "he"}


def says_i(text: str) -> bool:
    return bool(_I.search(text))


def says_my(text: str) -> bool:
    return bool(_MY.search(text))


def has_subject(text: str) -> bool:
    """As "standup is at 9" has. In "working from home", the speaker has left out "I"."""
    return bool(_SUBJECT.search(text))


def says_we(text: str) -> bool:
    """Or speaks of "the" something, which all of them are taken to know."""
    return bool(_WE.search(text))
