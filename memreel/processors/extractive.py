"""The summariser that needs no model: a memory is the worthwhile sentences of one turn."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memreel.processors.facts import Fact
from memreel.processors.salience import FAINT, W, combined, is_question, salience
from memreel.projections.rows import TurnRow
from memreel.settings.retention import Summary
from memreel.text.dates import with_dates
from memreel.text.echo import without_echo
from memreel.text.sentences import FENCE, sentence_spans, sentences
from memreel.text.tokens import count_tokens

UNBROKEN_CHARACTERS = 4_000
"""A URL or a block of code stays whole up to this length."""
QUESTION_CHARACTERS = 200
FRAGMENT_TOKENS = 8
"""A reply this short may lean on its question."""
HEARSAY = 0.45
"""The most salience that an assistant's or a tool's words get: they last, behind the user's."""

_VERDICT = re.compile(
    r"(?:yes|yeah|yep|yup|no|nope|nah|never|not|sure|of course)\b(?! (?:worries|problem|way))"
    r"|(?:I|we) (?:do|did|am|are|have|can|will)(?:n['’]t| not)?[.!,]",
    re.IGNORECASE,
)
_SUBJECT = re.compile(r"\b(?:i|my|we|our|you|your|it|that|this|here)\b", re.IGNORECASE)
_YOU = re.compile(r"\byour?\b", re.IGNORECASE)
_LINE_BREAK = re.compile(r"\n[ \t]*+(?!\s)")


class Extract(NamedTuple):
    fact: Fact
    salience: float


class _Sentence(NamedTuple):
    text: str
    salience: float
    gap: str
    """What sets it off from the sentence before, so that lists and code keep their shape."""


def extract(turn: TurnRow, previous: TurnRow | None, s: Summary) -> list[Extract]:
    """The memories that `turn` gives. `previous` is the turn that it may be a reply to."""
    listeners = [previous.name] if previous and previous.name else []
    said = list(_read(without_echo(turn.content), listeners, s.memory_characters))
    question = _question_in(previous) if previous and said and turn.role == "user" else None
    answer = _with_question(said, question, listeners) if question else None
    if answer:
        said[0] = answer
    elif question:
        said = _as_reply(said)
    passages = list(_passages(_worthwhile(said, turn, s), s.memory_characters))
    extracts = []
    for passage in _best(passages, s.memories_per_turn):
        text = "".join(sentence.gap + sentence.text for sentence in passage).strip()
        turns = (turn, previous) if previous and answer in passage else (turn,)
        fact = Fact(with_dates(text, turn.local_at), turns)
        extracts.append(Extract(fact, _capped(_salience_of(passage), turn)))
    return extracts


def weigh(fact: Fact) -> Extract:
    """Give a salience to a text that was not chosen here."""
    scores = [salience(sentence) for sentence in dict.fromkeys(sentences(fact.text))]
    return Extract(fact, _capped(combined(scores), fact.turns[0]))


def _read(text: str, listeners: Sequence[str], limit: int) -> Iterator[_Sentence]:
    seen: set[str] = set()
    for (_, before), (start, end) in pairwise([(0, 0), *sentence_spans(text)]):
        line_break = _LINE_BREAK.search(text, before, start + 1)
        gap = line_break[0][:16] if line_break else " " * (start > before)
        for piece in _bounded(text[start:end], limit):
            if piece not in seen:
                seen.add(piece)
                yield _Sentence(piece, salience(piece, listeners), gap)
            gap = "\n" if text.startswith(FENCE, start) else " "


def _bounded(sentence: str, limit: int) -> list[str]:
    """A run-on sentence is cut between words, and a long block of code between lines."""
    if not sentence.startswith(FENCE):
        return re.findall(
            rf"\S.{{0,{limit - 1}}}(?<=\S)(?!\S)|\S{{1,{UNBROKEN_CHARACTERS}}}", sentence
        )
    most = UNBROKEN_CHARACTERS
    return re.findall(rf"(?s)[^\n].{{0,{most - 1}}}(?=\n|\Z)|[^\n]{{1,{most}}}", sentence)


def _question_in(turn: TurnRow) -> str | None:
    """The question that a turn ends on, or nearly."""
    closing = sentences(without_echo(turn.content)[-4 * QUESTION_CHARACTERS :])[-2:]
    asked = (q for q in reversed(closing) if is_question(q) and len(q) <= QUESTION_CHARACTERS)
    return next(asked, None)


def _with_question(
    said: Sequence[_Sentence], question: str, listeners: Sequence[str]
) -> _Sentence | None:
    """The reply's first sentence joined to the question, if it would mean nothing alone."""
    reply = said[0]
    if count_tokens(reply.text) > FRAGMENT_TOKENS or is_question(reply.text):
        return None
    is_fragment = reply.salience > FAINT and not _SUBJECT.search(reply.text)
    if not (is_fragment or _VERDICT.match(reply.text)) or salience(question) <= FAINT:
        return None
    # To answer "Are you vegan?" is to speak of oneself.
    meaning = f"{_YOU.sub('my', question).rstrip('?')}, {reply.text}"
    return _Sentence(f"Asked “{question}”: {reply.text}", salience(meaning, listeners), "")


def _as_reply(said: list[_Sentence]) -> list[_Sentence]:
    """What someone was asked for is more likely to matter."""
    return [
        one._replace(salience=one.salience + W["answer"]) if one.salience > FAINT else one
        for one in said
    ]


def _worthwhile(said: Sequence[_Sentence], turn: TurnRow, s: Summary) -> list[_Sentence]:
    statements = [sentence for sentence in said if sentence.salience]
    if turn.role != "user":
        return statements  # the headings and steps of an answer are thin, but hold it together
    salient = [sentence for sentence in statements if sentence.salience >= s.sentence_salience]
    return salient or sorted(statements, key=lambda sentence: -sentence.salience)[:1]


def _passages(said: Sequence[_Sentence], limit: int) -> Iterator[list[_Sentence]]:
    passage: list[_Sentence] = []
    size = 0
    for sentence in said:
        if passage and size + len(sentence.text) > limit:
            yield passage
            passage, size = [], 0
        passage.append(sentence)
        size += len(sentence.gap) + len(sentence.text)
    if passage:
        yield passage


def _best(passages: list[list[_Sentence]], limit: int) -> list[list[_Sentence]]:
    """The most salient passages, in the order they were said."""
    ranked = sorted(range(len(passages)), key=lambda n: -_salience_of(passages[n]))
    return [passages[n] for n in sorted(ranked[:limit])]


def _salience_of(passage: Sequence[_Sentence]) -> float:
    return combined([sentence.salience for sentence in passage])


def _capped(score: float, turn: TurnRow) -> float:
    return score if turn.role == "user" else min(score, HEARSAY)
