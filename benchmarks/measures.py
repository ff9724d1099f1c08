"""How good a context is, with no LLM as judge.

The measures share no code with memreel's own text handling, so tuning that cannot move them.

evidence  The share of a question's labelled turns that reach the context. A turn does when one
          hit cites it and shows half of its content words: at least 4, and 8 are enough.
answer    The share of the reference answer's content words that stand in the context.

Citing is free, so it is limited: a hit earns nothing if it cites over 8 turns, or shows under 4
content words for each turn after the first. A context over its budget earns nothing either.
"""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from benchmarks.datasets import Question

MAX_CITED_TURNS = 8
WORDS_PER_CITATION = 4
FEWEST_WORDS, ENOUGH_WORDS = 4, 8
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


class Shown(NamedTuple):
    """A hit."""

    text: str
    turn_ids: Sequence[str]


class Context(NamedTuple):
    text: str
    hits: Sequence[Shown]


class Grade(NamedTuple):
    evidence: float
    answer: float | None
    """None if the reference has no content word, as with "yes"."""
    over_budget: bool


def tokens(text: str) -> int:
    """Words, punctuation marks and CJK characters: a little under a model's count."""
    return len(_TOKEN.findall(text))


def stems(text: str) -> list[str]:
    words = filter(str.isalnum, _TOKEN.findall(text.lower()))
    return [_stem(word) for word in words if word not in _IGNORED]


def grade(question: Question, context: Context, said: Mapping[str, str], budget: int) -> Grade:
    """`said` holds each turn's content by its id."""
    over_budget = tokens(context.text) > budget
    visible = set() if over_budget else set(stems(context.text))
    reached = [
        not over_budget
        and any(_shows(hit, said[key], visible) for hit in context.hits if key in hit.turn_ids)
        for key in question.evidence
    ]
    reference = set(stems(question.answer))
    answer = len(reference & visible) / len(reference) if reference else None
    return Grade(sum(reached) / len(reached), answer, over_budget)


def _shows(hit: Shown, turn: str, visible: set[str]) -> bool:
    words, own = visible.intersection(stems(hit.text)), set(stems(turn))
    cited = len(hit.turn_ids)
    if cited > MAX_CITED_TURNS or len(words) < WORDS_PER_CITATION * (cited - 1):
        return False
    half = min(max(len(own) // 2, FEWEST_WORDS), ENOUGH_WORDS)
    return own <= words or len(own & words) >= half


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    for ending in ("ing", "ed", "es", "e", "s"):
        if word.endswith(ending) and len(word) - len(ending) >= 3:
            return word.removesuffix(ending)[:STEM_CHARACTERS]
    return word[:STEM_CHARACTERS]
