"""Following one person through the turns after a mention. In doubt, a turn is about them."""

import re
from collections.abc import Container, Iterator
from typing import Literal

from memreel.text.english.dates import MONTHS
from memreel.text.english.salience import is_question
from memreel.text.english.terms import keywords, terms
from memreel.text.english.words import VAGUE
from memreel.text.sentences import sentences

Gender = Literal["she", "he"]

_GENDERS: dict[str, Gender] = {
    **dict.fromkeys(("she", "shes", "her", "hers", "herself"), "she"),
    **dict.fromkeys(("he", "hes", "him", "his", "himself"), "he"),
}
_WOMEN = "mother|mum|mom|sister|daughter|wife|girlfriend|aunt|niece|grandma|grandmother|woman|lady"
_MEN = "father|dad|brother|son|husband|boyfriend|uncle|nephew|grandpa|grandfather|man|guy"
_ANYONE = """friend|boss|manager|colleague|coworker|neighbou?r|doctor|dentist|teacher|landlord
    |client|partner|cousin|roommate|flatmate|therapist|baby|kid|dog|cat"""
_NO_NAMES = {
    *MONTHS,
    *(f"{d}day" for d in ("Mon", "Tues", "Wednes", "Thurs", "Fri", "Satur", "Sun")),
}

_ROLE = re.compile(rf"\b(?:my|our)\ (?:\w+\ )?({_WOMEN}|{_MEN}|{_ANYONE})\b", re.I | re.VERBOSE)
_PRONOUN = re.compile(rf"\b(?:{'|'.join(_GENDERS)})\b", re.IGNORECASE)
_PERSON = re.compile(
    rf"""\b(?: (?P<pronoun>(?i:{"|".join(_GENDERS)}))
    | (?i:my|our|your|the|a)\ (?:[a-z]+\ )?(?P<role>(?P<she>{_WOMEN})|(?P<he>{_MEN})|{_ANYONE})
      (?P<called>,?\ [A-Z][a-z]+)?
    | (?P<place>(?i:in|at|to|from|on|of|for|near|the|a|an)(?:\ [A-Z]\w+)+)
    | (?P<name>[A-Z][a-z]+)(?=['’]s\b|\ (?:and|had|said|told|came|got|went|left|[a-z]+(?:ed|s))\b)
    | (?:met|with|saw|called|about|named)\ (?P<object>[A-Z][a-z]+)
    )\b""",
    re.VERBOSE,
)
_ACTS_ON_ANOTHER = re.compile(
    r"[^.!?,;]{0,60}?\b(?:him|her(?= *(?:[.!?,;]|$)| (?:an?|the|to|for|in|at|on|up|about)\b))"
)
"""In "Google offered her a job", Google is not "her"."""
_REPORTS = re.compile(r" (?:says|said|thinks|thought) (?:that )?s?he\b")
LONGEST_ANSWER_WORDS = 12


class Thread:
    PATIENCE = 4
    """After this many turns in a row without them, a pronoun is someone else's."""

    def __init__(self, named: re.Match[str], role: str, ordinary: Container[str]) -> None:
        """`ordinary` words are no one's name, even where they open a sentence."""
        text, self._ordinary = named.string, ordinary
        self._open: set[Gender] = {"she", "he"}
        self._known_as = set(_roles(text[: named.start()], text[named.end() :]))
        self._silent = 0
        for person in _PERSON.finditer(text, named.end()):
            if person["pronoun"]:
                self._open = {_GENDERS[person["pronoun"].lower()]}
            if person["pronoun"] or self._rivals(person):
                break
        self._note(text, role, named.re)

    def goes_on_in(self, text: str, role: str) -> bool:
        if self._silent >= self.PATIENCE:
            return False
        is_reply = not self._silent and role != self._role and self._replies(text, role)
        if not (self._is_meant_in(text) or is_reply):
            self._silent += 1
            return False
        self._silent = 0
        self._note(text, role, _PRONOUN)
        return True

    def _note(self, text: str, role: str, mention: re.Pattern[str]) -> None:
        told = [one for one in sentences(text) if mention.search(one) or _PRONOUN.search(one)]
        self._role, self._told = role, keywords(" ".join(told)) - VAGUE
        self._was_asked = bool(told) and is_question(told[-1]) and text.rstrip().endswith(told[-1])

    def _replies(self, text: str, role: str) -> bool:
        """An assistant repeats what it was told, and a short answer leaves out whom it is about."""
        if role == "assistant":
            return not self._told.isdisjoint(keywords(text))
        return self._was_asked and len(text.split()) <= LONGEST_ANSWER_WORDS and "?" not in text

    def _is_meant_in(self, text: str) -> bool:
        is_meant = False
        for person in _PERSON.finditer(text):
            if (gender := _GENDERS.get((person["pronoun"] or "").lower())) in self._open:
                is_meant, self._open = True, self._open & {gender}
            elif person["role"] in self._known_as and not person["called"]:
                is_meant, self._open = True, self._open or {"she", "he"}
            elif not is_meant:
                self._open -= self._rivals(person)
        return is_meant

    def _rivals(self, person: re.Match[str]) -> set[Gender]:
        """The pronouns that would mean this other person from here on."""
        if person["pronoun"] or person["place"] or self._is_no_name(person):
            return set()
        if not person["object"] and _ACTS_ON_ANOTHER.match(person.string, person.end()):
            return set()
        if person["role"] and not person["called"] and _REPORTS.match(person.string, person.end()):
            return set()
        return {"she"} if person["she"] else {"he"} if person["he"] else {"she", "he"}

    def _is_no_name(self, person: re.Match[str]) -> bool:
        if not (name := person["name"] or person["object"]):
            return False
        is_word = bool(person["name"]) and name.lower() in self._ordinary
        return is_word or name in _NO_NAMES or VAGUE.issuperset(terms(name))


def _roles(before: str, after: str) -> Iterator[str]:
    """What they are to the speaker: "my sister Priya", or "Priya is my manager"."""
    roles = [role for role in _ROLE.finditer(before) if before[role.end() :] in (" ", ", ")]
    roles += (role for role in _ROLE.finditer(after) if after[: role.start()] in (" is ", ", "))
    return (role[1].lower() for role in roles)
