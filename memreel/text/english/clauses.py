"""Cutting a memory into the parts that can end on their own, and joining those that are left."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from memreel.text.english.lexicon import (
    ADVERB,
    AUXILIARY,
    PAST,
    PRESENT,
    THIRD_PERSON,
    WHEN,
    one_of,
    pattern,
)
from memreel.text.sentences import FENCE, sentence_spans

MAX_CHARACTERS = 400
"""A longer sentence is left whole and unread."""

_FINITE = rf"(?:{AUXILIARY}|{ADVERB}|{THIRD_PERSON}|{PAST}|\w+n['’]t\b|(?<=s ){PRESENT})"
_NO_NAME = one_of(
    """
    it he she they you this that these those there here what who which how why when where and but
    so just now then well yes yeah no nothing everything something everyone someone things life
    work please thanks still also finally recently actually today yesterday
    """
)
_NAME = rf"(?!{_NO_NAME})(?-i:[A-Z][a-z]+(?: [A-Z][a-z]+)?)"
_OWNER = rf"(?:my|our|the|{_NAME}['’]s)"
_OPENER = one_of(
    """
    actually and anyway btw but by_the_way currently finally from_now_on fyi guess_what honestly
    nowadays now oh ok okay please sadly so these_days turns_out it_turns_out unfortunately well
    yeah yes
    """
)
SUBJECT = pattern(
    rf"(?:(?:{_OPENER}|{WHEN}|as of \w+),? )*+(?P<subject>"
    rf"(?:(?:{_OWNER} \w+|{_NAME}) and )?(?:I|we)(?=[ '’])"
    rf"|{_OWNER}(?: (?!(?:I|we|that|who)\b)[\w'’-]+){{1,6}}?(?= {_FINITE})"
    rf"|{_NAME}(?= {_FINITE}))"
)
_LEAD_IN = re.compile(r"[,:!] | [-–—] |[–—]")
_JOIN = pattern(r"(?P<word>,? (?:and|but|so) )|[,;] | [-–—] |[–—]")
_VERB_FIRST = pattern(
    rf"(?!not )(?:{ADVERB} )*(?:{AUXILIARY}|{PRESENT}|{THIRD_PERSON}|{PAST}|\w+n['’]t) \w"
)
# What follows these is not the speaker's own word on how things stand, so it must not be cut loose.
_FRAMED = pattern(r"\b(?:if|unless|said|says|told|wish|imagine|suppose|dream\w*|when)\b|[?“\"]")


class Clause(NamedTuple):
    text: str
    """As it was said, with its subject put back, so that it stands alone."""
    sentence: str
    gap: str
    """The white space before its sentence."""


def clauses(text: str) -> list[Clause]:
    found: list[Clause] = []
    before = 0
    for start, end in sentence_spans(text):
        sentence = text[start:end]
        found += (Clause(part, sentence, text[before:start]) for part in _parts(sentence))
        before = end
    return found


def joined(parts: Sequence[Clause], chosen: Collection[int]) -> str:
    """The text of the chosen parts. A sentence that is chosen whole keeps its wording."""
    cut = {part.sentence for n, part in enumerate(parts) if n not in chosen}
    pieces: dict[str, str] = {}
    for part in (parts[n] for n in sorted(chosen)):
        if part.sentence in cut:
            pieces[part.text] = " "
        else:
            pieces.setdefault(part.sentence, part.gap)
    return "".join(gap + piece for piece, gap in pieces.items()).strip()


def subject_of(clause: str) -> re.Match[str] | None:
    """It opens the clause, or follows a lead-in such as "Big news:"."""
    starts = [0, *(lead_in.end() for lead_in in _LEAD_IN.finditer(clause))]
    return next(filter(None, (SUBJECT.match(clause, start) for start in starts)), None)


def is_readable(sentence: str) -> bool:
    return len(sentence) <= MAX_CHARACTERS and not sentence.startswith(FENCE)


def _parts(sentence: str) -> list[str]:
    if not is_readable(sentence) or _FRAMED.search(sentence):
        return [sentence]
    parts = list(_cut(sentence))
    return [_as_sentence(part) for part in parts] if len(parts) > 1 else [sentence]


def _cut(sentence: str) -> Iterator[str]:
    start, borrowed = 0, ""
    for join in _JOIN.finditer(sentence):
        left = borrowed + sentence[start : join.start()]
        if not (subject := subject_of(left)):
            continue
        if SUBJECT.match(sentence, join.end()):
            borrowed = ""
        elif join["word"] and _VERB_FIRST.match(sentence, join.end()):
            borrowed = f"{subject['subject']} "
        else:
            continue
        yield left
        start = join.end()
    yield borrowed + sentence[start:]


def _as_sentence(part: str) -> str:
    return part[0].upper() + part[1:] + ("" if part.endswith((".", "!")) else ".")
