"""Finding the words of a text, in scripts with spaces and without."""

import re

from memreel.text.tokens import CJK

_UNSPACED = rf"{CJK}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # also Thai, Lao, Burmese and Khmer
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
WORD = re.compile(rf"([{_UNSPACED}]+)|([{_INDIC}]+|[^\W_{_UNSPACED}{_INDIC}]+|[{_EMOJI}])")
"""A run of a script without spaces, or else one word or emoji."""


def is_latin(text: str) -> bool:
    """Whether most of it is. One character of Chinese says as much as a few letters do."""
    if text.isascii():
        return True
    letters = [character for character in text[:1000] if character.isalpha()]
    others = sum(1 + 2 * (letter >= "\u3000") for letter in letters if letter >= "\u0370")
    return 2 * others <= len(letters)
