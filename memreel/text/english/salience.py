"""How much a sentence is worth remembering, from 0 (filler) to 1.

FadeMem has no term that tells an allergy from the weather. This one reads only the sentence, so
it needs no model and is the same whatever else is stored.
"""

import re
from collections.abc import Collection, Sequence
from math import exp, sqrt

from memreel.text.english.terms import STOP_WORDS, terms
from memreel.text.english.words import MILESTONES, PLEASANTRIES, SMALL_TALK, VAGUE

FAINT = 0.01
"""The least that a sentence gets if it is not filler."""
PLAIN = 0.4
"""Enough to start in the long-term layer, by default."""
LASTING = 0.5
"""Enough to outlast years of silence, with the `lean` preset too."""


def _cue(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})\b", re.IGNORECASE | re.VERBOSE)


_ADVERB = r"(?:(?:just|also|still|even|\w+ly)[ ])"
_DID = r"""(?:\w{2,}[^e\W]ed|been|was|were|had|did|got|went|came|left|took|gave|made|met|saw|won
    |lost|found|bought|sold|ran|wrote|read|began|built|sent|spent|grew)"""
# Chat drops the "I": "Been away", "Just started yoga".
_PERSON = _cue(
    rf"i|my|mine|me|we|our|he|his|she|her|user|^{_ADVERB}?{_DID}|^(?:just|still)[ ]\w+ing"
)
_EVENT = _cue(rf"(?:^|(?:i|we)(?:['’]ve|[ ]have|[ ]had)?[ ]){_ADVERB}?{_DID}")
_LISTENER = _cue("you|your|yours|yourself")
_NUMBER = _cue(r"\w*?\d\w*|two|three|four|five|six|seven|eight|nine|ten|twice|first|second|third")
_TIME = _cue(
    r"""yesterday|tomorrow|ago|recently|lately|since|last[ ]night|weekends?|weeks?|months?|years?
    |summer|autumn|winter|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"""
)
_TRAIT = _cue(
    rf"""i[ ]{_ADVERB}?(?:like|love|hate|prefer|don['’]t[ ]like|can['’]t[ ]stand)
        (?![ ](?:how|that|this|it|when|your?)\b)
    |i[ ]{_ADVERB}?(?:live|work|study|speak|own|quit|stopped|always|never|usually)
    |(?:i['’]m|i[ ]am|i[ ]have|my[ ]\w+(?:[ ]\w+)?[ ]is)[ ]an?(?![ ](?:bit|little|lot|feeling)\b)
    |i(?:['’]m|[ ]am)[ ]\w+[ ]at|my[ ](?:favou?rite|name)|call[ ]me"""
)
_STANDING_ORDER = _cue(
    r"""from[ ]now[ ]on|^(?:please[ ])?remember[ ]that
    |^(?:please|you[ ](?:should|must))[ ](?:always|never|don['’]t|do[ ]not)"""
)
_FORMULA = _cue(
    r"""good[ ]?(?:morning|afternoon|evening|night)|go[ ]ahead|(?:sleep|rest)[ ]well|take[ ]care
    |have[ ]an?[ ](?:good|great|nice|lovely)[ ](?:one|day|evening|night|weekend)"""
)
_NAME = re.compile(r"""(?<=[\w,;] )["“']?[A-Z]\w|`|://|\w@\w""")
_POINTER = _cue(r"^(?:it|that|this|they|there|here|let)")
_COURTESY = re.compile(r"^(?:\w+ ?, )+(?=I\b|[Mm]y\b)|, \w+\W*$")
"""A word that a comma sets off: "Yes, I'm a nurse", "I don't eat pork, sorry"."""

_WORD = re.compile(r"[^\W\d_]+")
_GREETED = re.compile(
    r"\b((?i:hi|hey|hello|thanks|thank you|bye|congrats|wow|happy)),? [A-Z][a-z]+(?= ?[,.!?–-]|$)"
)
# These are common in other languages too, so they are no sign of English.
_BORROWED = "a i me no in on so do as he an am is of to we my was her has will s t d m re ve"
_ENGLISH = STOP_WORDS - set(_BORROWED.split())
_ENGLISH_SELF = re.compile(r"\bI\b")


def salience(sentence: str, listeners: Collection[str] = ()) -> float:
    """`listeners` are the names of those spoken to: calling someone by name tells nothing."""
    sentence = _unaddressed(sentence, listeners)
    said = _said(sentence)
    if _said(_FORMULA.sub("", sentence)) <= PLEASANTRIES:
        return 0.0
    return min(1.0, max(_least(sentence, said), _interest(sentence, said)))


def combined(scores: Sequence[float]) -> float:
    """The salience of several sentences: the best one's, and a little for the others."""
    best = max(scores, default=0.0)
    return round(min(1.0, best + 0.05 * (sum(scores) - best)), 3)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!\"”')*").endswith(("?", "？", "؟"))


def _interest(sentence: str, said: set[str]) -> float:
    """What is asked about later is specific, and has a who, a when or a name in it."""
    specific = len(said - VAGUE)
    density = specific / len(said)
    is_personal = bool(_PERSON.search(sentence))
    return (
        0.45 * (1 - exp(-specific / 5))
        + 0.08 * density**2 * (specific > 1)
        + 0.15 * sqrt(density) * is_personal
        + 0.10 * sqrt(density) * bool(_EVENT.search(sentence))
        + 0.20 * bool(_NAME.search(sentence))
        + 0.18 * bool(_TIME.search(sentence))
        + 0.05 * bool(_NUMBER.search(sentence))
        - 0.08 * (not is_personal and bool(_LISTENER.search(sentence)))
        - 0.10 * is_question(sentence)
    )


def _least(sentence: str, said: set[str]) -> float:
    """A bare fact such as "I'm deaf" has little detail to show, and is the worst kind to lose."""
    if _is_unread(sentence, said):
        return LASTING
    if _TRAIT.search(sentence) or _STANDING_ORDER.search(sentence):
        return LASTING
    if said & MILESTONES and (_PERSON.search(sentence) or not is_question(sentence)):
        return LASTING
    sentence = _COURTESY.sub("", sentence)
    said = _said(sentence)
    is_passing = said <= VAGUE or said & SMALL_TALK or _POINTER.match(sentence)
    if is_passing or is_question(sentence) or _LISTENER.search(sentence):
        return FAINT
    padding = len(said & VAGUE)
    if _PERSON.search(sentence):
        return LASTING if padding <= 1 else PLAIN
    return PLAIN if len(said) > max(1, 3 * padding) and sentence[0].isalpha() else FAINT


def _said(sentence: str) -> set[str]:
    """Its terms, without emoji."""
    return {term for term in terms(sentence) if any(map(str.isalnum, term))}


def _unaddressed(sentence: str, listeners: Collection[str]) -> str:
    def unless_listener(word: re.Match[str]) -> str:
        # Friends shorten names: Sam for Samantha.
        called = len(word[0]) > 1 and any(name.startswith(word[0]) for name in listeners)
        return "" if called and word[0].istitle() else word[0]

    sentence = _GREETED.sub(r"\1", sentence)
    return _WORD.sub(unless_listener, sentence) if listeners else sentence


def _is_unread(sentence: str, said: set[str]) -> bool:
    """No word of it is everyday English. So reads a terse note too: "Prefers dark mode"."""
    words = _WORD.findall(sentence.casefold())
    is_english = said & VAGUE or _ENGLISH.intersection(words) or _ENGLISH_SELF.search(sentence)
    is_phrase = len(words) > 1 or any(len(word) > 2 and not word.isascii() for word in words)
    return is_phrase and not is_english
