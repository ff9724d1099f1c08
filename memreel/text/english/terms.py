"""The words by which a text is found."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

import Stemmer

from memreel.text.scripts import WORD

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

_IRREGULAR = """
    eat:ate,eaten become:became begin:began,begun break:broke,broken bring:brought build:built
    buy:bought catch:caught choose:chose,chosen come:came draw:drew,drawn drink:drank
    drive:drove,driven fall:fell,fallen feed:fed feel:felt fight:fought find:found fly:flew,flown
    forget:forgot,forgotten get:got,gotten give:gave,given go:went,gone,goes grow:grew,grown
    hear:heard hide:hid,hidden hold:held keep:kept know:knew,known lead:led learn:learnt leave:left
    lend:lent lose:lost make:made mean:meant meet:met pay:paid ride:rode,ridden run:ran say:said
    see:saw,seen sell:sold send:sent shoot:shot sing:sang,sung sit:sat sleep:slept
    speak:spoke,spoken spend:spent steal:stole,stolen swim:swam take:took,taken teach:taught
    tell:told think:thought throw:threw,thrown wake:woke wear:wore,worn win:won
    write:wrote,written child:children foot:feet man:men tooth:teeth wife:wives woman:women
"""

_WORD_CHARACTER = re.compile("[\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af]")
_ACCENT = re.compile("[\u0300-\u036f]")
_WONT = re.compile(r"\bwon['’]t\b", re.IGNORECASE)
_LONGEST_TERM = 64


def terms(text: str) -> list[str]:
    """Stemmed content words and emoji. Scripts with no spaces to split on give bigrams."""
    found: list[str] = []
    for run, word in WORD.findall(unicodedata.normalize("NFKC", text).casefold()):
        if run:
            found += [first + second for first, second in pairwise(run)] or [run]
        elif word not in STOP_WORDS:
            found.append(_stem(word[:_LONGEST_TERM]))
    return found


def keywords(text: str) -> set[str]:
    """The terms, loosened for search: "buy" finds "bought", and "猫" finds "我的猫"."""
    found = {base_form(term) for term in terms(_WONT.sub("", text))}
    return found if text.isascii() else found.union(_WORD_CHARACTER.findall(text))


def base_form(term: str) -> str:
    return _BASE_FORMS.get(term, term)


@lru_cache(maxsize=1 << 16)
def _stem(word: str) -> str:
    plain = _ACCENT.sub("", unicodedata.normalize("NFD", word))
    # A stemmer must not be shared between threads, and is cheap to make.
    return str(Stemmer.Stemmer("english", 0).stemWord(plain))


_BASE_FORMS = {
    _stem(form): _stem(base)
    for base, forms in (entry.split(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}
