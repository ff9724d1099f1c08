"""The summariser that needs no LLM: a memory is the worthwhile words of one statement."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple

from memreel.processors.facts import Fact
from memreel.processors.framing import Frame
from memreel.projections.rows import TurnRow
from memreel.reading.statements import Piece, frame_of, kind_of, pieces, told_apart, words_alone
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
"""A turn's only memory takes the turn's vector, which is already made, if it holds this share."""
MOST_TRIMMED = 0.5
"""The largest share of a user's sentences that is left out of the turn's memories."""
HEARSAY = 0.45
"""The most salience that another's words get: they last, behind the user's own."""
ASKED_FOR = 0.1
"""The salience that a sentence gains by answering a question."""

_LINE_BREAK = re.compile(r"\n[ \t]*+(?!\s)")


class Extract(NamedTuple):
    fact: Fact
    salience: float
    gist: str
    """The text whose vector stands for it."""
    is_framed: bool = False


class _Sentence(NamedTuple):
    text: str
    gap: str
    """What sets it off from the sentence before, so that lists and code keep their shape."""
    statement: int = 0
    is_framed: bool = False
    salience: float = 0.0
    quotes_question: bool = False


def extract(
    turn: TurnRow, previous: TurnRow | None, frame: Frame | None, s: Summary
) -> list[Extract]:
    """The memories that `turn` gives. `previous` is the turn that it may be a reply to."""
    text, limit = without_echo(turn.content), s.memory_characters
    if len(text) > (PASTED_CHARACTERS if turn.role == "user" else limit):
        return _document(text, turn, limit)
    if frame:
        parts = (frame.words, text) if frame.turn.seq < turn.seq else (text, frame.words)
        played = _framed(_read(_sentences("\n".join(parts)), limit), frame.words, turn, limit)
        return [one._replace(fact=Fact(one.fact.text, (turn, frame.turn))) for one in played]
    to_an_assistant = previous.role == "assistant" if previous else not turn.name
    cut = (
        told_apart(text, to_an_assistant=to_an_assistant)
        if turn.role == "user"
        else _sentences(text)
    )
    said = _scored(_read(cut, limit), turn, previous)
    kept = _worthwhile(said, s.sentence_salience if turn.role == "user" else 0, to_an_assistant)
    extracts = []
    for (_, is_framed), group in groupby(kept, lambda one: (one.statement, one.is_framed)):
        statement = list(group)
        if is_framed:
            extracts += _framed(statement, statement[0].text, turn, limit)
        else:
            extracts += (_own(passage, turn, previous) for passage in _passages(statement, limit))
    match extracts:
        case [only] if len(only.gist) >= SAME_GIST * len(text) and len(only.fact.turns) == 1:
            return [only._replace(gist=text)]
    return extracts


def weigh(fact: Fact) -> Extract:
    """Give a salience to a text that was not chosen here."""
    scores = [salience(sentence) for sentence in dict.fromkeys(sentences(fact.text))]
    is_framed = len(fact.text) > PASTED_CHARACTERS or any(p.is_framed for p in pieces(fact.text))
    return Extract(fact, _capped(combined(scores), fact.turns[0]), fact.text, is_framed)


def _own(passage: list[_Sentence], turn: TurnRow, previous: TurnRow | None) -> Extract:
    words, quotes = _joined(passage), any(sentence.quotes_question for sentence in passage)
    cited = (turn, previous) if previous and quotes else (turn,)
    score = combined([sentence.salience for sentence in passage])
    return Extract(Fact(with_dates(words, turn.local_at), cited), _capped(score, turn), words)


def _framed(said: Iterable[_Sentence], frame: str, turn: TurnRow, limit: int) -> list[Extract]:
    """Nothing is trimmed, each passage keeps the frame, and its "yesterday" may be anyone's."""
    passages = dict.fromkeys(map(_joined, _passages(said, limit)))
    frame = frame[:OPENING_CHARACTERS]
    texts = (passage if frame in passage else f"{frame} … {passage}" for passage in passages)
    return [Extract(Fact(text, (turn,)), HEARSAY, text, is_framed=True) for text in texts]


def _document(text: str, turn: TurnRow, limit: int) -> list[Extract]:
    """A long reply or a pasted text is only cut into passages.

    Its headings and steps are thin but hold it together.
    """
    said = _read(_sentences(text), limit)
    if turn.role == "user":
        return _framed(said, frame_of(text) or "", turn, limit)
    passages = list(dict.fromkeys(map(_joined, _passages(said, limit))))
    # An embedder reads only the start of a long text, so the turn's vector serves the first.
    gists = [text, *(passage[:OPENING_CHARACTERS] for passage in passages[1:])]
    return [
        Extract(Fact(passage, (turn,)), _capped(LASTING, turn), gist)
        for passage, gist in zip(passages, gists, strict=False)
    ]


def _sentences(text: str) -> list[Piece]:
    spans = pairwise([(0, 0), *sentence_spans(text)])
    return [Piece(text[start:end], text[before:start]) for (_, before), (start, end) in spans]


def _read(cut: Sequence[Piece], limit: int) -> Iterator[_Sentence]:
    for piece, statement in zip(cut, accumulate(int(piece.opens) for piece in cut), strict=True):
        line_break = _LINE_BREAK.search(piece.gap)
        gap = line_break[0][:16] if line_break else " " * bool(piece.gap)
        for words in _bounded(piece.text, limit):
            yield _Sentence(words, gap, statement, piece.is_framed)
            gap = "\n" if piece.text.startswith(FENCE) else " "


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
        if not reply.is_framed and leans_on(question, reply.text, reply.salience):
            scored[n] = reply._replace(
                text=f"{WHEN_ASKED} “{with_dates(question, previous.local_at)}”: {reply.text}",
                salience=salience(restated(question, reply.text), listeners),
                quotes_question=True,
            )
        if scored[n].salience:  # only a greeting or thanks comes before the answer
            break
    return [
        one._replace(salience=one.salience + ASKED_FOR) if one.salience > FAINT else one
        for one in scored
    ]


def _worthwhile(said: Sequence[_Sentence], least: float, is_terse: bool) -> list[_Sentence]:
    """Filler always goes. Thin sentences go, the thinnest first, while enough of the turn is left.

    So small talk stays readable, and it is decay that takes it away as a whole. Where people are
    terse, two words can be the news, so only chatter is thin.
    """
    kept = [sentence for sentence in said if sentence.salience or sentence.is_framed]
    spare = MOST_TRIMMED * sum(len(sentence.text) for sentence in kept)
    for sentence in sorted(kept, key=lambda sentence: sentence.salience):
        is_thin = sentence.salience < least and not (sentence.quotes_question or sentence.is_framed)
        is_thin &= not is_terse or words_alone(sentence.text).best("category") == "chatter"
        if is_thin and len(sentence.text) <= spare and kind_of(sentence.text) != "fact":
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
