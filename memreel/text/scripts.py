"""Finding the words of a text, in scripts with spaces and without."""

import re

from memreel.text.tokens import CJK

_UNSPACED = rf"{CJK}\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"  # also Thai, Lao, Burmese and Khmer
_INDIC = "\u0900-\u0963\u0966-\u0dff"  # `\w` leaves out their vowel signs
_EMOJI = "\u2600-\u27bf\U0001f300-\U0001faff"
WORD = re.compile(rf"([{_UNSPACED}]+)|([{_INDIC}]+|[^\W_{_UNSPACED}{_INDIC}]+|[{_EMOJI}])")
"""A run of a script without spaces, or else one word or emoji."""
