"""The words by which a text is found."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import Stemmer

from memreel.text.tokens import CJK

STOP_WORDS = frozenset(
    """
    a an the this that these those some any each such
    i me my mine myself we us our ours you your yours he him his she her hers it its
    they them their theirs
    am is are was were be been being do does did doing have has had having
    will would shall should can could might must
    and or but if so as than then because while nor not no
    of in on at to for from by with about into onto over up out off
    what which who whom whose when where why how there here
    also just too very s t d m ll re ve
    """.split()  # noqa: SIM905
)

# `\w` leaves out combining marks, without which the words of Indic scripts fall apart.
_WORD = re.compile(rf"([{CJK}]+)|((?:[^\W_{CJK}]|[\u0900-\u0963\u0966-\u0dff])+)|([☀-➿🌀-🫿])")
_ACCENT = re.compile("[\u0300-\u036f]")
_LONGEST_TERM = 64


def terms(text: str) -> list[str]:
    """Stemmed content words and emoji. CJK has no spaces to split on, so it gives bigrams."""
    found: list[str] = []
    for run, word, emoji in _WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found += [first + second for first, second in pairwise(run)] or [run]
        elif word not in STOP_WORDS:
            found.append(emoji or _stem(word[:_LONGEST_TERM]))
    return found


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    # A stemmer must not be shared between threads, and is cheap to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(plain))
