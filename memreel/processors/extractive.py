"""The summariser that needs no model: a memory is the worthwhile sentences of one turn."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from memreel.processors.facts import Fact
from memreel.projections.rows import TurnRow
from memreel.settings.retention import Summary
from memreel.text.echo import without_echo
from memreel.text.english.dates import with_dates
from memreel.text.english.replies import WHEN_ASKED, closing_question, leans_on, restated
from memreel.text.english.salience import FAINT, LASTING, combined, salience
from memreel.text.sentences import FENCE, sentence_spans, sentences

PASTED_CHARACTERS = 4_000
"""A user's turn that is longer than this is taken for a document."""
UNBROKEN_CHARACTERS = 4_000
"""A URL or a block of code stays whole up to this length."""
OPENING_CHARACTERS = 160
"""This much is embedded of each later passage in a long reply; keywords find the rest."""
SAME_GIST = 0.6
"""A memory that holds this share of its turn takes the turn's vector, which is already made."""
MOST_TRIMMED = 0.5
"""The largest share of a user's statements that is left out of the turn's memory."""
HEARSAY = 0.45
"""The most salience that an assistant's or a tool's words get: they last, behind the user's."""
ASKED_FOR = 0.1
"""The salience that a sentence gains by answering a question."""

_LINE_BREAK = re.compile(r"\n[ \t]*+(?!\s)")


class Extract(NamedTuple):
    fact: Fact
    salience: float
    gist: str
    """The text whose vector stands for it."""


class _Sentence(NamedTuple):
    text: str
    gap: str
    """What sets it off from the sentence before, so that lists and code keep their shape."""
    salience: float = 0.0
    quotes_question: bool = False


def extract(turn: TurnRow, previous: TurnRow | None, s: Summary) -> list[Extract]:
    """The memories that `turn` gives. `previous` is the turn that it may be a reply to."""
    text = without_echo(turn.content)
    if len(text) > (PASTED_CHARACTERS if turn.role == "user" else s.memory_characters):
        return _document(text, turn, s.memory_characters)
    said = _scored(_read(text, s.memory_characters), turn, previous)
    kept = _worthwhile(said, s.sentence_salience if turn.role == "user" else 0)
    extracts = []
    for passage in _passages(kept, s.memory_characters):
        quotes = any(sentence.quotes_question for sentence in passage)
        words = _joined(passage)
        cited = (turn, previous) if previous and quotes else (turn,)
        fact = Fact(with_dates(words, turn.local_at), cited)
        score = combined([sentence.salience for sentence in passage])
        gist = text if len(words) >= SAME_GIST * len(text) and not quotes else words
        extracts.append(Extract(fact, _capped(score, turn), gist))
    return extracts


def weigh(fact: Fact) -> Extract:
    """Give a salience to a text that was not chosen here."""
    scores = [salience(sentence) for sentence in dict.fromkeys(sentences(fact.text))]
    return Extract(fact, _capped(combined(scores), fact.turns[0]), gist=fact.text)


def _document(text: str, turn: TurnRow, limit: int) -> list[Extract]:
    """A long reply or a pasted text is only cut into passages.

    Its headings and steps are thin but hold it together, and its "yesterday" may be anyone's.
    """
    passages = list(dict.fromkeys(map(_joined, _passages(_read(text, limit), limit))))
    gists = passages
    if turn.role != "user":
        # An embedder reads only the start of a long text, so the turn's vector serves the first.
        gists = [text, *(passage[:OPENING_CHARACTERS] for passage in passages[1:])]
    return [
        Extract(Fact(passage, (turn,)), _capped(LASTING, turn), gist)
        for passage, gist in zip(passages, gists, strict=False)
    ]


def _read(text: str, limit: int) -> Iterator[_Sentence]:
    for (_, before), (start, end) in pairwise([(0, 0), *sentence_spans(text)]):
        line_break = _LINE_BREAK.search(text, before, start + 1)
        gap = line_break[0][:16] if line_break else " " * (start > before)
        for piece in _bounded(text[start:end], limit):
            yield _Sentence(piece, gap)
            gap = "\n" if text.startswith(FENCE, start) else " "


def _bounded(sentence: str, limit: int) -> list[str]:
    """A run-on sentence is cut between words, and a long block of code between lines."""
    if len(sentence) <= limit:
        return [sentence]
    most = UNBROKEN_CHARACTERS
    if sentence.startswith(FENCE):
        return re.findall(rf"(?s)[^\n].{{0,{most - 1}}}(?=\n|\Z)|[^\n]{{1,{most}}}", sentence)
    return re.findall(rf"\S.{{0,{limit - 1}}}(?<=\S)(?!\S)|\S{{1,{most}}}", sentence)


def _scored(said: Iterable[_Sentence], turn: TurnRow, previous: TurnRow | None) -> list[_Sentence]:
    listeners = [previous.name] if previous and previous.name else []
    scored = [one._replace(salience=salience(one.text, listeners)) for one in said]
    if turn.role != "user" or not previous or not (question := closing_question(previous.content)):
        return scored
    for n, reply in enumerate(scored):
        if leans_on(question, reply.text, reply.salience):
            meaning = salience(restated(question, reply.text), listeners)
            asked = with_dates(question, previous.local_at)
            scored[n] = _Sentence(f"{WHEN_ASKED} “{asked}”: {reply.text}", reply.gap, meaning, True)
        if scored[n].salience:  # only a greeting or thanks comes before the answer
            break
    return [
        one._replace(salience=one.salience + ASKED_FOR) if one.salience > FAINT else one
        for one in scored
    ]


def _worthwhile(said: Sequence[_Sentence], least: float) -> list[_Sentence]:
    """Filler always goes. Thin sentences go, the thinnest first, while enough of the turn is left.

    So small talk stays readable, and it is decay that takes it away as a whole.
    """
    kept = [sentence for sentence in said if sentence.salience]
    spare = MOST_TRIMMED * sum(len(sentence.text) for sentence in kept)
    for sentence in sorted(kept, key=lambda sentence: sentence.salience):
        is_thin = sentence.salience < least and not sentence.quotes_question
        if is_thin and len(sentence.text) <= spare:
            spare -= len(sentence.text)
            kept.remove(sentence)
    return kept


def _passages(said: Iterable[_Sentence], limit: int) -> Iterator[list[_Sentence]]:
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


def _joined(passage: Sequence[_Sentence]) -> str:
    return "".join(sentence.gap + sentence.text for sentence in passage).strip()


def _capped(score: float, turn: TurnRow) -> float:
    return score if turn.role == "user" else min(score, HEARSAY)
