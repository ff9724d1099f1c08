"""What compression must not touch: dropping any of it changes or breaks what was said."""

import re
from collections.abc import Iterable, Iterator

from memreel.text.sentences import sentence_spans
from memreel.text.tokens import CJK

Span = tuple[int, int]

_NEGATIONS = """
    no not never none nor neither nobody nothing nowhere without cannot hardly barely rarely seldom
    except unless anymore longer dont doesnt didnt cant wont isnt arent wasnt havent
    nicht nichts nie niemals kein keine keinen keinem keiner ohne
    ne pas jamais rien aucun aucune sans non mai senza niente
    nunca jamás nada nadie ni sin ningún ninguna tampoco não nem sem
    niet nooit geen zonder inte aldrig ikke ei bez değil yok tidak bukan không chưa
    не нет ни никогда без ні δεν μην όχι לא אין لا لم لن ليس नहीं मत 안 못
"""
_NUMBERS = """
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
    hundred thousand million billion half dozen once twice
"""
_UNBROKEN = rf"[^\s{CJK}，。]"

_PROTECTED = re.compile(
    rf"""
      ```.*?(?:```|\Z) | `[^`\n]+`                              # code
    | (?<!{_UNBROKEN}){_UNBROKEN}*?                             # amounts, addresses, identifiers
      (?:\d | :// | \w[@_/\\=.]\w | \w\( | --\w) {_UNBROKEN}*
    | [$€£¥₹%]
    | \b(?:\w+n['’]t | n['’]\w+ | {"|".join((_NEGATIONS + _NUMBERS).split())})\b
    | [不没沒無无未别別非勿] | ない | なかった | ません | \w*[않없]\w*  # negations inside a word
    """,
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:['’-]\w+)*")
_PRONOUN = re.compile(r"I(?:['’]\w+)?")


def protected_spans(text: str) -> list[Span]:
    """Negations, numbers, names, URLs and code. The spans may overlap."""
    return [*(match.span() for match in _PROTECTED.finditer(text)), *_names(text)]


def _names(text: str) -> Iterator[Span]:
    """Words with a capital that no sentence's start explains. The model is good at the others."""
    for start, end in sentence_spans(text):
        for place, word in enumerate(_WORD.finditer(text, start, end)):
            letters = word[0] if place else word[0][1:]
            if letters != letters.lower() and not _PRONOUN.fullmatch(word[0]):
                yield word.span()


def merged(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """The spans in order, joined where they overlap or only space lies between them."""
    runs: list[Span] = []
    for start, end in sorted(spans):
        if runs and not text[runs[-1][1] : start].strip():
            runs[-1] = (runs[-1][0], max(end, runs[-1][1]))
        else:
            runs.append((start, end))
    return tuple(runs)
