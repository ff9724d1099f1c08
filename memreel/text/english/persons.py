"""Whether a text is about its speaker."""

import re

_I = re.compile(r"\b(?:i|im|ive|me|myself)\b", re.IGNORECASE)
_MY = re.compile(r"\b(?:my|mine)\b", re.IGNORECASE)
_WE = re.compile(r"\b(?:we|our|ours|us|the|team)\b", re.IGNORECASE)
_SUBJECT = re.compile(
    r"""(?:^|:\ )(?!\w+(?:ing|ed|ly)\b|(?:just|not|no|never|still|now|also|am|got|went|off)\b)
    (?:[\w-]+\ ){1,4}?
    (?:is|are|was|were|has|have|will|(?:happen|use|run|start|ship|need|go|goe|take|end)s?)\b""",
    re.IGNORECASE | re.VERBOSE,
)


def says_i(text: str) -> bool:
    return bool(_I.search(text))


def says_my(text: str) -> bool:
    return bool(_MY.search(text))


def has_subject(text: str) -> bool:
    """As "standup is at 9" has. In "working from home", the speaker has left out "I"."""
    return bool(_SUBJECT.search(text))


def says_we(text: str) -> bool:
    """Or speaks of "the" something, which all of them are taken to know."""
    return bool(_WE.search(text))
