"""How good a context is, with no LLM as judge. The lines of its profile count as hits.

evidence  The share of a question's labelled turns that reach the context. A turn does when one
          hit cites it and shows half of its content words: at least 4, and 8 are enough.
answer    The share of the reference answer's content words that stand in the context.
working   The characters that a search goes through, over the characters said.

Citing is free, so it is limited: a hit earns nothing if it cites over 8 turns, or shows under 4
content words for each turn after the first. A context over its budget earns nothing either.

Some sets have the labels for more:

noise     The share of the budget, the profile aside, spent on a message that needs no memory.
junk      The share of the hits' characters that come from no turn worth remembering.
stale     The share of contexts that give a withdrawn statement as true, without its withdrawal.
caught    The share of withdrawn statements that are kept, and only as superseded.
harmed    The share of statements never withdrawn that no active memory holds.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from benchmarks.datasets import Conversation, Question, Statement
from benchmarks.words import stems, tokens

MEASURES = ("evidence", "answer", "working", "noise", "junk", "stale", "caught", "harmed")
MAX_CITED_TURNS = 8
WORDS_PER_CITATION = 4
FEWEST_WORDS, ENOUGH_WORDS = 4, 8

Marks = Iterator[tuple[str, float]]
"""The name of a measure and one sample of it, for each measure that applies."""


class Entry(NamedTuple):
    """A hit, or a memory that a search goes through."""

    text: str
    turn_ids: Sequence[str]
    is_active: bool = True


class Context(NamedTuple):
    text: str
    hits: Sequence[Entry]
    """Without those that are in the profile."""
    profile: Sequence[Entry] = ()


def grade_store(chat: Conversation, kept: Sequence[Entry]) -> Marks:
    for withdrawn in chat.ended:
        holders = _holders(withdrawn, kept)
        yield "caught", bool(holders) and not any(entry.is_active for entry in holders)
    for statement in chat.standing:
        yield "harmed", not _is_asserted(statement, kept)


def grade_context(chat: Conversation, question: Question, context: Context, budget: int) -> Marks:
    size = tokens(context.text)
    if not question.evidence:
        # A context may show only an excerpt of a hit.
        yield "noise", min(size, sum(tokens(hit.text) for hit in context.hits)) / budget
        return
    yield "over_budget", size > budget
    text, hits = ("", []) if size > budget else (context.text, [*context.profile, *context.hits])
    visible = set(stems(text))
    said = {turn.id: turn.content for turn in chat.turns if turn.id in question.evidence}
    yield "evidence", _evidence(said, hits, visible)
    if reference := set(stems(question.answer)):
        yield "answer", len(reference & visible) / len(reference)
    if chat.facts and hits:
        yield "junk", _junk(hits, chat.facts)
    if chat.facts or chat.ended:
        cited = {turn for hit in hits for turn in hit.turn_ids}
        yield "stale", any(_is_asserted(old, hits) for old in chat.ended if old.by not in cited)


def _evidence(said: Mapping[str, str], hits: Sequence[Entry], visible: set[str]) -> float:
    reached = (
        any(_shows(hit, content, visible) for hit in hits if turn in hit.turn_ids)
        for turn, content in said.items()
    )
    return sum(reached) / len(said)


def _shows(hit: Entry, turn: str, visible: set[str]) -> bool:
    words, own = visible.intersection(stems(hit.text)), set(stems(turn))
    cited = len(hit.turn_ids)
    if cited > MAX_CITED_TURNS or len(words) < WORDS_PER_CITATION * (cited - 1):
        return False
    half = min(max(len(own) // 2, FEWEST_WORDS), ENOUGH_WORDS)
    return own <= words or len(own & words) >= half


def _junk(hits: Sequence[Entry], facts: Collection[str]) -> float:
    idle = (hit for hit in hits if not any(turn in facts for turn in hit.turn_ids))
    return characters(idle) / characters(hits)


def characters(entries: Iterable[Entry]) -> int:
    return sum(len(entry.text) for entry in entries)


def _is_asserted(statement: Statement, entries: Sequence[Entry]) -> bool:
    return any(entry.is_active for entry in _holders(statement, entries))


def _holders(statement: Statement, entries: Sequence[Entry]) -> list[Entry]:
    citing = (entry for entry in entries if statement.turn in entry.turn_ids)
    return [entry for entry in citing if set(stems(statement.value)) <= set(stems(entry.text))]
