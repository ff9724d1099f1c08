"""Counting tokens without a model."""

import re

CJK = "\u3040-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7af"
"""Kana, ideographs and Hangul, as the inside of a character class."""

_TOKEN = re.compile(rf"[{CJK}]|[^\W{CJK}]+|[^\w\s]")


def count_tokens(text: str) -> int:
    """Words, marks and CJK characters. A model's tokenizer mostly counts a few more."""
    return len(_TOKEN.findall(text))
