"""How much a sentence is worth remembering, from 0 (filler) to 1.

FadeMem has no term that tells an allergy from the weather. This one reads only the sentence, so
it needs no model and is the same whatever else is stored.
"""

import re
from collections.abc import Collection, Sequence
from math import exp

from memreel.text.terms import STOP_WORDS, terms
from memreel.text.words import PLEASANTRIES, VAGUE

W = dict(
    detail=0.3,
    plain=0.12,
    own=0.25,
    name=0.25,
    time=0.15,
    number=0.1,
    you=0.15,
    q=0.1,
    scale=5,
    answer=0.08,
    rest=0.1,
)

FAINT = 0.01
UNREAD = 0.5
"""For a language that the rules cannot read: enough to last, since it may be an allergy."""

_WORD = re.compile(r"[^\W\d_]+")
_SELF = re.compile(r"\b(?:i|my|mine|me|we|our|ours|he|his|she|her|user)\b", re.IGNORECASE)
_LISTENER = re.compile(r"\b(?:you|your|yours|yourself)\b", re.IGNORECASE)
_NAME = re.compile(r"""(?<=[\w,;] )["“']?[A-Z]\w|`|://|\w@\w""")
_GREETED = re.compile(
    r"\b((?i:hi|hey|hello|thanks|thank you|bye|congrats|wow)),? [A-Z][a-z]+(?= ?[,.!?–-]|$)"
)
_NUMBER = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|first|second|third)\b",
    re.IGNORECASE,
)
_TIME = re.compile(
    r"\b(?:yesterday|tomorrow|ago|recently|lately|since|last night|weekends?|weeks?|months?|years?"
    r"|summer|autumn|winter|(?:mon|tues|wednes|thurs|fri|satur|sun)days?)\b",
    re.IGNORECASE,
)
# These are common in other languages too, so they are no sign of English.
_BORROWED = "a i me no in on so do as he an am was her has will s t d m re ve"
_ENGLISH = STOP_WORDS - set(_BORROWED.split())
_ENGLISH_SELF = re.compile(r"\bI\b")


def salience(sentence: str, listeners: Collection[str] = ()) -> float:
    """`listeners` are the names of those spoken to: calling someone by name tells nothing."""
    sentence = _unaddressed(sentence, listeners)
    said = {term for term in terms(sentence) if any(map(str.isalnum, term))}
    if said <= PLEASANTRIES:
        return 0.0
    specific = len(said - VAGUE)
    plainness = specific / len(said)
    score = (
        W["detail"] * (1 - exp(-specific / W["scale"]))
        + W["plain"] * plainness
        + W["own"] * plainness**0.5 * bool(_SELF.search(sentence))
        + W["name"] * bool(_NAME.search(sentence))
        + W["time"] * bool(_TIME.search(sentence))
        + W["number"] * bool(_NUMBER.search(sentence))
        - W["you"] * bool(_LISTENER.search(sentence))
        - W["q"] * is_question(sentence)
    )
    return min(1.0, max(score, UNREAD if _is_unread(sentence, said) else FAINT))


def combined(scores: Sequence[float]) -> float:
    """The salience of several sentences: the best one's, and a little for the others."""
    best = max(scores, default=0.0)
    return round(min(1.0, best + W["rest"] * (sum(scores) - best)), 3)


def is_question(sentence: str) -> bool:
    return sentence.rstrip("!\"”')*").endswith(("?", "？", "؟"))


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
