"""Cutting a turn into statements, by its words alone, so that only whole statements are embedded.

A statement is one standing fact, or a run of events, with the remarks that lean on it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from memreel.reading.heads import Scores, shipped
from memreel.text.clauses import clause_spans
from memreel.text.english.salience import is_question
from memreel.text.sentences import FENCE, sentence_spans
from memreel.text.tokens import count_tokens

FRAMED = 0.7
"""How likely a sentence must be to open or close a frame."""
STANDS = 0.6
"""How likely a sentence must be to say something of its own, and a clause to be a fact."""
SAME_SUBJECT = 0.25
"""Clauses this likely to be about one thing stay together, unless each states a fact in full."""
PLAIN, CLEAR = 0.9, 0.4
"""A plain fact is this likely to be a fact, and this likely to be about one attribute."""
TERSE_TOKENS = 16
WHOLE_TOKENS = 6
LONGEST_CUT = 400
"""A longer sentence is left whole."""

_SELF = re.compile(r"(?i)\b(?:i|im|ive|my|we|our)\b")
_POINTS_BACK = re.compile(
    r"(?i)^\W*(?:\w+\W+){0,3}?(?:it|its|she|shes|her|he|hes|him|they|them|those)\b"
)
_I_AM = re.compile(r"(?i)\b(?:i['’]?m|i am) ")
_AGE = re.compile(r"\d\d[mf]?")


class Piece(NamedTuple):
    """A sentence, or a clause of one."""

    text: str
    gap: str
    """What stood between it and the piece before."""
    opens: bool = False
    """Whether it starts another statement."""
    is_framed: bool = False


@lru_cache(maxsize=1 << 12)
def words_alone(text: str) -> Scores:
    return shipped().scores(text)


@lru_cache(maxsize=1 << 12)
def statements(text: str) -> tuple[str, ...]:
    """Every part of a text that could end without the others."""
    found: list[str] = []
    for piece in pieces(text):
        if piece.opens or not found:
            found.append(piece.text)
        else:
            found[-1] += piece.gap + piece.text
    return tuple(found)


def told_apart(text: str, *, to_an_assistant: bool) -> list[Piece]:
    """The pieces of a turn, where only those open that should start a memory of their own."""
    found = pieces(text)
    if count_tokens(text) <= TERSE_TOKENS:
        return _rejoined(_of_a_note(found))
    told = _rejoined(_of_prose(found))
    return list(_of_a_request(told)) if to_an_assistant else told


def _rejoined(found: Iterable[Piece]) -> list[Piece]:
    """A clause that opens nothing goes back into its sentence, with its comma or its "and"."""
    told: list[Piece] = []
    for piece in found:
        if piece.gap.strip() and not piece.opens:
            told[-1] = told[-1]._replace(text=told[-1].text + piece.gap + piece.text)
        else:
            told.append(piece)
    return told


def _of_a_note(found: list[Piece]) -> Iterator[Piece]:
    """Terse as it is, a piece that does not say whom or what it is about needs the one before."""
    for piece in found:
        is_named = _SELF.search(piece.text) or (piece.text[0].isalpha() and _is_clear(piece.text))
        yield piece._replace(opens=piece.opens and bool(piece.is_framed or is_named))


def _of_a_request(found: list[Piece]) -> Iterator[Piece]:
    """People drop a fact into a request about something else, and it outlives the request."""
    in_fact = False
    for piece in found:
        asks = is_question(piece.text)
        is_fact = not (piece.is_framed or asks) and _is_own_fact(piece.text)
        opens = piece.opens or is_fact or (in_fact and asks)
        in_fact = is_fact if opens else in_fact
        yield piece._replace(opens=opens)


def _is_own_fact(text: str) -> bool:
    is_whole = (
        count_tokens(text) >= WHOLE_TOKENS and _SELF.search(text) and not _POINTS_BACK.match(text)
    )
    return bool(is_whole) and kind_of(text) == "fact"


def _of_prose(found: list[Piece]) -> Iterator[Piece]:
    """Between people, sentences explain each other, and are found better together.

    So prose is cut only between plain facts. A conflict splits off any other when it has to.
    """
    has_fact = was_framed = False
    for piece in found:
        is_fact = not piece.is_framed and _is_plain_fact(piece.text)
        opens = piece.opens and ((has_fact and is_fact) or piece.is_framed != was_framed)
        yield piece._replace(opens=opens)
        has_fact, was_framed = has_fact or is_fact, piece.is_framed


def _is_plain_fact(text: str) -> bool:
    return words_alone(text)["part"]["fact"] >= PLAIN and _is_clear(text)


def _is_clear(text: str) -> bool:
    scores = words_alone(text)
    about = scores.best("attribute")
    return about != "none" and scores["attribute"][about] >= CLEAR and not _POINTS_BACK.match(text)


def pieces(text: str) -> list[Piece]:
    """What a frame holds stays one statement with the frame, whatever it says."""
    spans = list(sentence_spans(text))
    first, last = _framed([text[start:end] for start, end in spans])
    found: list[Piece] = []
    kind, before = None, 0
    for n, (start, end) in enumerate(spans):
        gap, before = text[before:start], end
        if first <= n <= last:
            found.append(Piece(text[start:end], gap, opens=n == first, is_framed=True))
            kind = "fact"
            continue
        for piece in _clauses(text[start:end], gap):
            own = "fact" if piece.opens else kind_of(piece.text)
            opens = piece.opens or bool(own and kind and "fact" in (own, kind))
            found.append(piece._replace(opens=opens))
            kind = own or kind
    return found


def without_preamble(text: str) -> str:
    """From the first clause in the first person, if all before it is only a way in to it."""
    for sentence_start, sentence_end in sentence_spans(text):
        for start, end in clause_spans(text[sentence_start:sentence_end]):
            clause = text[sentence_start + start : sentence_start + end]
            scores = words_alone(clause)
            if _SELF.search(clause) and scores["category"]["chatter"] < STANDS:
                return text[sentence_start + start :]
            if kind_of(clause) == "fact" or scores["change"]["yes"] > STANDS:
                return text
    return text


def frame_of(text: str) -> str | None:
    """The sentence with which the speaker hands over a pasted text, if it is among the first."""
    opening = text[: 2 * LONGEST_CUT]
    said = [opening[start:end] for start, end in sentence_spans(opening)][:2]
    return next((one for one in said if words_alone(one)["frame"]["opens"] >= FRAMED), None)


def _framed(said: list[str]) -> tuple[int, int]:
    """The first and the last sentence that are not in the speaker's own voice."""
    for n, sentence in enumerate(said):
        frame = words_alone(sentence)["frame"]
        if frame["none"] <= 1 - FRAMED:
            return (n, len(said)) if frame["opens"] > frame["closes"] else (0, n)
    return 0, -1


def kind_of(text: str) -> str | None:
    part = words_alone(text)["part"]
    if 1 - part["continuation"] < STANDS or text.startswith(FENCE):
        return None
    return "fact" if part["fact"] >= STANDS else "event"


def _clauses(sentence: str, gap: str) -> Iterator[Piece]:
    """A sentence is cut only between facts that each stand without the other."""
    spans = list(clause_spans(sentence)) if len(sentence) <= LONGEST_CUT else []
    if len(spans) < 2 or words_alone(sentence)["voice"]["own"] < 0.5 or "?" in sentence:
        yield Piece(sentence, gap)
        return
    start, borrowed = 0, ""
    for (_, end), (next_start, next_end) in pairwise(spans):
        left, right = borrowed + sentence[start:end], sentence[next_start:next_end]
        # "im sam, 34": the number needs the words that it shares with the name.
        i_am = _I_AM.search(left) if _AGE.fullmatch(right.rstrip(".!")) else None
        if i_am or _are_apart(left, right):
            yield Piece(left, gap, opens=start > 0)
            start, gap, borrowed = next_start, sentence[end:next_start], i_am[0] if i_am else ""
    yield Piece(borrowed + sentence[start:], gap, opens=start > 0)


def _are_apart(left: str, right: str) -> bool:
    if min(count_tokens(part.rstrip(".!")) for part in (left, right)) < 2:
        return False  # the last item of a list
    if kind_of(left) != "fact" or kind_of(right) != "fact":
        return False
    first, second = words_alone(left), words_alone(right)
    is_change = max(one["change"]["yes"] for one in (first, second)) > 0.5
    # Only a terse speaker drops the "I". In prose, a clause without one leans on its neighbour,
    # and one beside a change explains it.
    is_whole = _SELF.search(left) and _SELF.match(right) and not is_change
    if not is_whole and count_tokens(left) + count_tokens(right) > TERSE_TOKENS:
        return False
    if first["subject"]["other"] > 0.5 and not _SELF.match(right):
        return False  # "my sister lives in Paris and works nights" would make the nights mine
    alike = sum((p * second["attribute"][name]) ** 0.5 for name, p in first["attribute"].items())
    goes_on = not _SELF.match(right) and second.best("category") != "task"
    return not ((is_change or goes_on) and alike**2 >= SAME_SUBJECT)
