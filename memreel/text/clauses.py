"""The places inside a sentence where another statement may start."""

import re
from collections.abc import Iterator

_JOINT = re.compile(
    r"""(?P<quoted>"[^"]*+"|“[^”]*+”|\([^)]*+\)|`[^`]*+`)
    |(?:[,;]|\s[-–—])\s++(?:(?:and|but|y|und|et)\s)?|\s(?:and|but|y|und|et)\s|[，；—]""",
    re.VERBOSE | re.IGNORECASE,
)


def clause_spans(sentence: str) -> Iterator[tuple[int, int]]:
    """Without the comma or the "and" between them. Quotes and brackets are not cut."""
    start = 0
    for joint in _JOINT.finditer(sentence):
        if not joint["quoted"] and start < joint.start() and joint.end() < len(sentence):
            yield start, joint.start()
            start = joint.end()
    yield start, len(sentence)
