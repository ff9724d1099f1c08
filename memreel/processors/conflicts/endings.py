"""How likely a newer memory is to end an older one, statement by statement.

The heads' judge looks at every pair, for microseconds. Only the likeliest few for each statement
go to the referee, which reads both texts together.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import exp, log
from typing import NamedTuple

from memreel.events.base import Vector
from memreel.events.vectors import unpack
from memreel.models import Models
from memreel.processors.conflicts.pairs import Pair, is_own
from memreel.processors.reading import STANDING
from memreel.projections.rows import MemoryRow
from memreel.reading import judge
from memreel.reading.judge import Statement
from memreel.reading.reader import Reader, reader_for
from memreel.reading.statements import TERSE_TOKENS, statements, without_preamble, words_alone
from memreel.settings.conflicts import Conflicts
from memreel.text.clauses import clause_spans
from memreel.text.english.dates import without_dates
from memreel.text.english.persons import has_subject, says_i
from memreel.text.english.terms import keywords
from memreel.text.english.words import VAGUE
from memreel.text.tokens import count_tokens

HEADS = "heads"
LEAST_ODDS = -3.0, -1.5, -1.0
"""The log-odds by the heads that a statement's likeliest pairs need to go to the referee.

In a crowd they need more, as the referee is most of what a sleep costs.
"""
CROWDING = 0.5
"""The more memories a statement could be about, the less likely it is to end any one of them."""
CROWD, PLAIN = 6, 0.9
"""Among that many, a long statement ends one only if the referee is this sure."""
GUESS = 0.2
"""Nor is it linked to one that it does not name, if the referee is less sure than this."""
SHARES, SHIFT = (0.5, 0.65), 0.3
"""Of the heads' log-odds and the referee's. They were fitted on pairs that neither had met."""
CHANGE, SAME_ATTRIBUTE = 0.3, 0.1
HOLDS = 0.25
"""What happened once stays true. A statement must be this likely to say how things stand."""
TALK = 0.6
"""Nor does small talk end, or end what it does not name, if it is this likely to be that."""
POINTING_TOKENS = 6
"""A statement this short, such as "done", may mean the task or the plan just before it."""
MOST_STATEMENTS = 16

_LISTED = re.compile(r"(\w+),? (?:and|or) (?:an? )?(\w+)\W*$")


class Ending(NamedTuple):
    pair: Pair
    part: int
    """Which of the older memory's statements would end."""
    by_part: int
    """Which of the newer's would end it."""
    confidence: float
    by: str
    evidence: dict[str, float]
    may_end: bool
    """False where a safeguard allows no more than a link."""


class _Suspect(NamedTuple):
    odds: float
    pair: Pair
    part: int
    by_part: int
    older: Statement
    newer: Statement


def endings_in(pairs: Sequence[Pair], models: Models, s: Conflicts) -> list[Ending]:
    rivals = Counter(pair.newer.id for pair in pairs)
    # With few rivals the referee costs little, and it sees updates that the heads do not.
    lone = {key for key, count in rivals.items() if count < CROWD and models.referee}
    pairs = [pair for pair in pairs if _is_open(pair, is_crowded=rivals[pair.newer.id] >= CROWD)]
    by_newer: dict[tuple[str, int], list[_Suspect]] = defaultdict(list)
    for suspect in _suspects(pairs, lone, models):
        by_newer[suspect.pair.newer.id, suspect.by_part].append(suspect)
    found = []
    for (key, _), suspects in by_newer.items():
        for suspect, doubt in _likeliest(suspects, rivals[key], is_lone=key in lone):
            ending = _refereed(suspect, doubt, models, s)
            is_safe = rivals[key] < CROWD or _stands_out(suspect, ending)
            is_guess = suspect.pair.named < 2 and ending.evidence.get("referee", 1) < GUESS
            if key in lone or not is_guess or ending.confidence >= s.sure:
                found.append(ending._replace(may_end=ending.may_end and is_safe))
    return found


def _likeliest(
    suspects: list[_Suspect], rivals: int, *, is_lone: bool
) -> Iterator[tuple[_Suspect, float]]:
    """Those of one new statement that are worth the referee's time, each with its doubt."""
    first, *others = sorted(suspects, key=lambda one: -one.odds)
    suspects = [first._replace(odds=max(first.odds, LEAST_ODDS[0])) if is_lone else first, *others]
    wordings = list(dict.fromkeys(one.older.text for one in suspects))  # repeats share a place
    for suspect in suspects:
        pair, odds = suspect.pair, suspect.odds
        place, doubt = wordings.index(suspect.older.text), _doubt(suspect, rivals)
        is_worth = place < len(LEAST_ODDS) and odds - 3 * doubt >= LEAST_ODDS[place]
        is_first = place == 0 and (is_lone or (_names_it(pair) and odds >= LEAST_ODDS[1]))
        if is_worth or is_first or _points_back(pair) or _reports_on(pair):
            yield suspect, doubt


def _stands_out(suspect: _Suspect, ending: Ending) -> bool:
    """In real talk people mostly enlarge on what they said, in words that sound like an update."""
    older, newer = suspect.older, suspect.newer
    is_change = newer.scores["change"]["yes"] > CHANGE
    if older.scores.best("category") == "constraint" and not is_change:
        return False  # diets and conditions add up, and a lost one is costly
    if count_tokens(newer.text) > TERSE_TOKENS:
        return ending.evidence.get("referee", ending.confidence) >= PLAIN
    is_about_it = older.words & newer.words or judge.competing(older, newer) >= SAME_ATTRIBUTE
    return bool(is_about_it or _points_back(suspect.pair) or is_change)


def _doubt(suspect: _Suspect, rivals: int) -> float:
    """In log-odds. A change, or another value for one attribute, leaves less room for it."""
    if suspect.pair.named > 1 and _names_it(suspect.pair):
        return 0
    scores = suspect.newer.scores
    room = max(1 / 3, scores["change"]["no"]) * (1 - judge.competing(suspect.older, suspect.newer))
    return CROWDING * log(rivals) * room


def _is_open(pair: Pair, *, is_crowded: bool) -> bool:
    """By the logged readings alone, which rule most pairs out for nothing."""
    older, newer = pair[:2]
    old, new = older.reading, newer.reading
    if not (old and new and old.legible and new.legible and is_own(older) and is_own(newer)):
        return False
    # What has ended can only come to have ended sooner.
    if old.lasting < HOLDS / 4 or (older.valid_until and older.valid_until <= newer.at):
        return False
    if _points_back(pair) or _reports_on(pair):
        return True
    is_plain = new.confidence >= TALK and not pair.named
    is_talk = new.category == "chatter" and (is_plain or is_crowded)
    return not is_talk and (new.change >= CHANGE / 4 or new.lasting >= HOLDS)


def _suspects(pairs: Sequence[Pair], lone: set[str], models: Models) -> Iterator[_Suspect]:
    if not pairs:
        return
    reader = reader_for(models.embedder, len(unpack(pairs[0].older.vector)))

    def said(memory: MemoryRow) -> Iterator[tuple[int, Statement]]:
        return enumerate(_statements(reader, memory.text, memory.vector, memory.speaker))

    meetings = [
        (pair, n, m, older, newer)
        for pair in pairs
        for n, older in said(pair.older)
        if _holds(older) or pair.newer.id in lone
        for m, newer in said(pair.newer)
        if _may_update(older, newer)
        or _points_back(pair)
        or _reports_on(pair)
        or pair.newer.id in lone
    ]
    if meetings:
        odds = judge.odds([judge.features(*meeting[3:]) for meeting in meetings]).tolist()
        yield from (_Suspect(own, *meeting) for own, meeting in zip(odds, meetings, strict=True))


@lru_cache(maxsize=2048)
def _statements(reader: Reader, text: str, vector: Vector, speaker: str) -> list[Statement]:
    parts = [without_preamble(part) for part in statements(text)[:MOST_STATEMENTS]]
    return [
        reader.statement(_as_said(part, speaker), unpack(vector), is_part=len(parts) > 1)
        for part in parts
    ]


def _holds(statement: Statement) -> bool:
    scores = statement.scores
    standing = sum(scores["category"][name] for name in STANDING)
    return max(scores["holds"]["yes"], standing) >= HOLDS and scores["category"]["chatter"] < TALK


def _may_update(older: Statement, newer: Statement) -> bool:
    """It announces a change, or speaks of the same attribute: to be on the topic is not enough."""
    is_named = len(older.words & newer.words) >= max(2, len(older.words) / 2)
    if newer.scores["change"]["yes"] >= (CHANGE / 4 if is_named else CHANGE):
        return True
    return _holds(newer) and float(older.attributes @ newer.attributes) >= SAME_ATTRIBUTE


def _as_said(text: str, speaker: str) -> str:
    """An LLM writes of the speaker by name, and the models have learnt from people's own words."""
    text = without_dates(text)
    named = re.match(rf"(?i)(?:the )?{re.escape(speaker)}(['’]s)? ", text)
    return f"{'My' if named[1] else 'I'} {text[named.end() :]}" if named else text


def _points_back(pair: Pair) -> bool:
    reading = pair.older.reading
    is_pending = bool(reading and reading.category in ("task", "event"))
    return pair.follows and is_pending and count_tokens(pair.newer.text) <= POINTING_TOKENS


def _names_it(pair: Pair) -> bool:
    """A change that shares a rare word with the older is about that, however large the crowd."""
    reading = pair.newer.reading
    return bool(pair.named and reading and reading.change >= CHANGE / min(pair.named, 3))


def _reports_on(pair: Pair) -> bool:
    """Whatever is told of a task later belongs beside it, whether or not it is done."""
    old, new = pair.older.reading, pair.newer.reading
    if not (old and new and old.category == "task" and new.category != "chatter"):
        return False
    return _names_it(pair) or (pair.named > 1 and new.category != "task")


def _refereed(suspect: _Suspect, doubt: float, models: Models, s: Conflicts) -> Ending:
    odds, pair, part, by_part, older, newer = suspect
    evidence, by = {"heads": _share(odds)}, HEADS
    may_end = _is_ended_whole(older, newer)
    if referee := models.referee:
        [inference] = referee.infer([(older.text, newer.text)])
        evidence["referee"], by = inference.contradiction, referee.revision
        odds = max(odds, 0) if _points_back(pair) else odds
        odds = SHARES[0] * odds + SHARES[1] * _odds(inference.contradiction)
    elif newer.scores["change"]["yes"] < CHANGE and older.attributes @ newer.attributes < 0.5:
        # Alone, the heads take any two sentences that differ in one word for an update.
        odds = min(odds, LEAST_ODDS[0])
    elif _share(odds + SHIFT - doubt) >= s.sure:
        # Any other NLI model can only say no. It often sees a contradiction in one direction only.
        both = models.nli.infer([(newer.text, older.text), (older.text, newer.text)])
        evidence["contradiction"], by = max(one.contradiction for one in both), models.nli.revision
        may_end &= evidence["contradiction"] >= s.contradiction
    is_reported = _reports_on(pair) and len(older.words & newer.words) > 1
    confidence = max(_share(odds + SHIFT - doubt), min(s.likely, s.sure / 2) * is_reported)
    return Ending(pair, part, by_part, confidence, by, evidence, may_end)


def _is_ended_whole(older: Statement, newer: Statement) -> bool:
    """Giving up golf does not end "tennis and golf". Only words about an allergy end it."""
    listed = [item for items in _LISTED.findall(older.text) for item in items]
    for items in (listed, _errands(older)):
        if len({newer.words.isdisjoint(keywords(item)) for item in items}) > 1:
            return False
    return older.scores.best("attribute") != "allergy" or bool(older.words & newer.words)


def _errands(statement: Statement) -> list[str]:
    """After the first, they are mostly bare: "I must ring the vet, get keys cut"."""
    found: list[str] = []
    for start, end in clause_spans(statement.text):
        clause = statement.text[start:end]
        scores = words_alone(clause)
        is_bare = len(keywords(clause) - VAGUE) > 1 and not (says_i(clause) or has_subject(clause))
        is_further = found and is_bare and scores["category"]["chatter"] < PLAIN
        if is_further or scores.best("category") == "task":
            found.append(clause)
    return found


def _share(odds: float) -> float:
    return 1 / (1 + exp(-max(odds, -50)))


def _odds(share: float) -> float:
    """Bounded, as the referee is at times quite sure and wrong."""
    return log((share + 0.03) / (1.01 - share))
