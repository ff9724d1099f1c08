"""How likely a newer memory is to end an older one, statement by statement.

The heads' judge looks at every pair, for microseconds. Only the likeliest few for each statement
go to the referee, which reads both texts together.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import exp, log
from typing import NamedTuple

from memreel.events.vectors import unpack
from memreel.models import Models
from memreel.processors.conflicts.pairs import Pair, is_own
from memreel.projections.rows import MemoryRow
from memreel.reading import judge
from memreel.reading.judge import Statement
from memreel.reading.reader import reader_for
from memreel.reading.statements import statements
from memreel.settings.conflicts import Conflicts
from memreel.text.english.dates import without_dates
from memreel.text.tokens import count_tokens

HEADS = "heads"
LEAST_ODDS = -3.0
"""Log-odds by the heads. Nineteen updates in twenty of the corpus are above this."""
LEAST_ODDS_OF_THE_REST = -1.5
"""For all but a statement's likeliest pair."""
MOST_REFEREED = 3
SHARES = 0.5, 0.65, 0.3
"""Of the heads' log-odds and the referee's, and a shift: fitted on pairs that neither had met."""
HOLDS = 0.25
"""What happened once stays true. A statement must be this likely to say how things stand."""
TALK = 0.6
"""Nor does small talk end, if it is this likely to be that."""
POINTING_TOKENS = 6
"""A statement this short, such as "done", may mean the task or the plan just before it."""
MOST_STATEMENTS = 16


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


def endings(pairs: Sequence[Pair], models: Models, s: Conflicts) -> list[Ending]:
    by_newer: dict[tuple[str, int], list[_Suspect]] = defaultdict(list)
    for suspect in _suspects([pair for pair in pairs if _is_open(pair)], models):
        by_newer[suspect.pair.newer.id, suspect.by_part].append(suspect)
    return [
        _refereed(suspect, models, s)
        for suspects in by_newer.values()
        for place, suspect in enumerate(sorted(suspects, key=lambda one: -one.odds))
        if _points_back(suspect)
        or (
            place < MOST_REFEREED
            and _tells(suspect.newer)
            and suspect.odds >= (LEAST_ODDS_OF_THE_REST if place else LEAST_ODDS)
        )
    ]


def _is_open(pair: Pair) -> bool:
    """What has ended can only come to have ended sooner."""
    older, newer = pair.older, pair.newer
    if not all(is_own(m) and m.reading and m.reading.legible for m in (older, newer)):
        return False
    return not older.valid_until or newer.at < older.valid_until


def _suspects(pairs: Sequence[Pair], models: Models) -> Iterator[_Suspect]:
    memories = {memory.id: memory for pair in pairs for memory in pair[:2]}
    said = {key: _statements(memory, models) for key, memory in memories.items()}
    meetings = [
        (pair, n, m, older, newer)
        for pair in pairs
        for n, older in enumerate(said[pair.older.id])
        if older.scores["holds"]["yes"] >= HOLDS and older.scores["category"]["chatter"] < TALK
        for m, newer in enumerate(said[pair.newer.id])
        if _tells(newer) or pair.follows
    ]
    if meetings:
        odds = judge.odds([judge.features(*meeting[3:]) for meeting in meetings]).tolist()
        yield from (_Suspect(own, *meeting) for own, meeting in zip(odds, meetings, strict=True))


def _statements(memory: MemoryRow, models: Models) -> list[Statement]:
    """Several, if it was fused or corrected, or formed by an earlier release."""
    vector = unpack(memory.vector)
    texts = [_as_said(text, memory) for text in statements(memory.text)[:MOST_STATEMENTS]]
    vectors = [vector] if len(texts) == 1 else list(models.embedder.embed(texts))
    return list(map(reader_for(models.embedder, len(vector)).statement, texts, vectors))


def _as_said(text: str, memory: MemoryRow) -> str:
    """An LLM writes of the speaker by name, and the models have learnt from people's own words."""
    named = re.match(
        rf"(?i)(?:the )?{re.escape(memory.speaker)}(['’]s)? ", text := without_dates(text)
    )
    return f"{'My' if named[1] else 'I'} {text[named.end() :]}" if named else text


def _tells(statement: Statement) -> bool:
    scores = statement.scores
    is_news = scores["change"]["yes"] >= 0.5
    return is_news or (scores["holds"]["yes"] >= HOLDS and scores["category"]["chatter"] < TALK)


def _points_back(suspect: _Suspect) -> bool:
    reading = suspect.pair.older.reading
    is_pending = bool(reading and reading.category in ("task", "event"))
    is_short = count_tokens(suspect.newer.text) <= POINTING_TOKENS
    return suspect.pair.follows and is_pending and is_short


def _refereed(suspect: _Suspect, models: Models, s: Conflicts) -> Ending:
    odds, pair, part, by_part, older, newer = suspect
    evidence, by = {"heads": _share(odds)}, HEADS
    # Nothing costs more to lose than an allergy, so only words about that very one end it.
    may_end = older.scores.best("attribute") != "allergy" or bool(older.words & newer.words)
    if referee := models.referee:
        [inference] = referee.infer([(older.text, newer.text)])
        evidence["referee"], by = inference.contradiction, referee.revision
        odds = max(odds, 0) if _points_back(suspect) else odds
        odds = SHARES[0] * odds + SHARES[1] * _odds(inference.contradiction) + SHARES[2]
    elif _share(odds) >= s.sure:
        # Any other NLI model can only say no. It often sees a contradiction in one direction only.
        both = models.nli.infer([(newer.text, older.text), (older.text, newer.text)])
        evidence["contradiction"], by = max(one.contradiction for one in both), models.nli.revision
        may_end &= evidence["contradiction"] >= s.contradiction
    return Ending(pair, part, by_part, _share(odds), by, evidence, may_end)


def _share(odds: float) -> float:
    return 1 / (1 + exp(-max(odds, -50)))


def _odds(share: float) -> float:
    return log((share + 1e-4) / (1 - share + 1e-4))
