"""Telling when a reply, such as "Yes, since March", means nothing without its question."""

import re

from memreel.text.echo import without_echo
from memreel.text.english.salience import FAINT, is_question
from memreel.text.english.terms import terms
from memreel.text.english.words import VAGUE
from memreel.text.sentences import sentences

WHEN_ASKED = "When asked"
QUESTION_CHARACTERS = 200
FRAGMENT_BYTES = 45
"""In UTF-8, which weighs a Chinese or Korean character at about what it says."""

_VERDICT = re.compile(
    r"(?:yes|yeah|yep|yup|no|nope|nah|never|not|sure|of course)\b(?! (?:worries|problem|way))"
    r"|(?:I|we) (?:do|did|am|are|have|can|will)(?:n['’]t| not)?(?:[.!,]|$)",
    re.IGNORECASE,
)
_YES_OR_NO = re.compile(
    r"(?:^|, )(?:am|is|are|was|were|do|does|did|have|has|can|could|will|would|any|ever)\b",
    re.IGNORECASE,
)
_TURNED_DOWN = re.compile(r"\belse\b[^?]*\? n[oa]", re.IGNORECASE)
"""A no to an offer of more help."""
_SUBJECT = re.compile(r"\b(?:i|my|we|our|you|your|that|this|here)\b", re.IGNORECASE)
_ANSWER = re.compile(rf"{WHEN_ASKED} “(.*?)”: ", re.DOTALL)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)


def closing_question(said: str) -> str | None:
    """The question that a turn ends on, or nearly."""
    closing = sentences(without_echo(said)[-4 * QUESTION_CHARACTERS :])[-2:]
    asked = (q for q in reversed(closing) if is_question(q) and len(q) <= QUESTION_CHARACTERS)
    return next(asked, None)


def leans_on(question: str, reply: str, reply_salience: float) -> bool:
    """Whether `reply` is a yes, a no or a fragment, and does not say what it is about."""
    subject = set(terms(question)) - VAGUE
    if is_question(reply) or not subject or _TURNED_DOWN.search(f"{question} {reply}"):
        return False
    is_short = len(reply.encode()) <= FRAGMENT_BYTES
    is_elliptic = subject.isdisjoint(terms(reply))
    if _VERDICT.match(reply):
        return is_short or (is_elliptic and bool(_YES_OR_NO.search(question)))
    if " or " in question and not is_elliptic:  # it picks one of the things on offer
        return is_short and not _SUBJECT.search(reply)
    return is_short and is_elliptic and reply_salience > FAINT and not _SUBJECT.search(reply)


def restated(question: str, reply: str) -> str:
    """To answer "Are you vegan?" is to speak of oneself. This is for scoring, and never shown."""
    return f"{_YOU.sub('my', question).rstrip('?')}, {reply}"


def without_question(text: str) -> str:
    """A memory without the question that it answers, unless the answer is a yes or a no."""
    answer = _ANSWER.sub("", text, count=1)
    return text if _VERDICT.match(answer) and len(answer.encode()) <= FRAGMENT_BYTES else answer


def as_stated(text: str) -> str:
    """A memory without the question marks of what it answers, or it would be read as a question."""
    return _ANSWER.sub(lambda quoted: restated(quoted[1], ""), text)
