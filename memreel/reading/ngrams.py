"""The words and parts of words that the heads see. No language is assumed."""

import re
import unicodedata
from itertools import pairwise

from memreel.text.tokens import CJK

READ_CHARACTERS = 600
"""Of a longer text, its two ends: that is where people say what it is."""

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+|[^\w\s]|\n")
_UNHEARD = re.compile(r"['’*]|\.(?=\s|$)")
"""People leave these out as often as not, so the heads must not lean on them."""
_QUOTES = str.maketrans("“”„«»「」123456789", '"""""""000000000')


def ngrams(text: str) -> set[str]:
    if len(text) > READ_CHARACTERS:
        text = f"{text[: READ_CHARACTERS // 2]} {text[-READ_CHARACTERS // 4 :]}"
    plain = unicodedata.normalize("NFKC", text).casefold().translate(_QUOTES)
    tokens = _TOKEN.findall(_UNHEARD.sub("", plain).replace("。", " "))
    found = {*tokens, *(f"{a} {b}" for a, b in pairwise(["<", *tokens, ">"]))}
    for token in tokens:
        if len(token) > 3:
            found.update((f"{token[:4]}-", f"-{token[-2:]}", f"-{token[-3:]}"))
        elif "\uac00" <= token <= "\ud7af":  # a Korean syllable's last letter marks the tense
            found.add(f"-{unicodedata.normalize('NFD', token)[-1]}")
    return found
