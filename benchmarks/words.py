"""Tokens and content words. They share no code with memreel's, so tuning that moves no measure."""

import re
from functools import lru_cache

STEM_CHARACTERS = 7

_KANA_HAN_HANGUL = "\u3040-\u30ff\u4e00-\u9fff\uac00-\ud7af"
_TOKEN = re.compile(rf"[^\W{_KANA_HAN_HANGUL}]+|\S")
_FUNCTION_WORDS = {
    "pronouns": "i me my you your he him his she her hers it its we us our they them their",
    "determiners": "a an the this that these those all any some no",
    "questions": "what when where which who whom why how",
    "auxiliaries": "am is are was were be been being do does did have has had can could will would",
    "prepositions": "about after as at before by for from in into of on to up with",
    "conjunctions": "and but if or so than then",
    "adverbs": "also just not there too very yes",
    "contractions": "d ll m re s t ve",
}
_IGNORED = frozenset(word for kind in _FUNCTION_WORDS.values() for word in kind.split())


def tokens(text: str) -> int:
    """Words, punctuation marks and CJK characters: a little under a model's count."""
    return len(_TOKEN.findall(text))


def stems(text: str) -> list[str]:
    words = filter(str.isalnum, _TOKEN.findall(text.lower()))
    return [_stem(word) for word in words if word not in _IGNORED]


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "e", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)[:STEM_CHARACTERS]
    return word[:STEM_CHARACTERS]
