"""LightMem's summariser: one LLM call turns a whole short-term buffer into facts.

Nothing in a reply is taken on trust. A fact is kept only if the turns that it cites bear it out.
"""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

from pydantic import BaseModel, Field, JsonValue

from memreel.diagnostics import logger
from memreel.events.base import Usage
from memreel.events.reading import Category, Voice
from memreel.models.llm import failure
from memreel.models.protocols import Llm
from memreel.processors.facts import Fact
from memreel.processors.reading import SPANS
from memreel.projections.rows import TurnRow
from memreel.settings import Settings
from memreel.text.echo import without_echo
from memreel.text.english.dates import with_dates
from memreel.text.english.details import details, invention
from memreel.text.tokens import count_tokens

MAX_TURNS_PER_FACT = 8
MAX_FACT_CHARACTERS = 2_000
MAX_TOKEN_CHARACTERS = 16
"""On average. A blob without spaces is one word to `count_tokens`, and thousands to an LLM."""
MAX_UNGROUNDED_SHARE = 1 / 3
"""Past this the whole reply is refused; up to it, only the facts at fault."""
MIN_RETOLD_SHARE = 0.5

INSTRUCTIONS = """\
Extract the facts worth remembering from segments of a conversation. A turn is [number, speaker, \
text], and small words may be missing from its text.
- Write each fact as one whole sentence that stands alone, in the conversation's language. Start \
with the speaker, and replace pronouns by what they mean.
- Use the speaker's own words. Keep every name, number, negation and reason. Add nothing.
- Keep times as they were said, with any date in brackets after them. Work out no other date.
- Leave out greetings and filler.
- In "turns", give the turn that states the fact, then any turn that you needed to understand it.
- In "is", give one word of each: own|supposed|quoted|played (whose words), identity|constraint|\
instruction|preference|task|event|knowledge|chatter, moment|weeks|years (how long it holds), and \
"change" if it announces one."""

_LABELS = {*get_args(Voice), *get_args(Category), *SPANS, "change"}
# Words with which a fact frames what was said, and which nobody has to have said.
_FRAMING = "said says told mentioned asked"


class _Claim(BaseModel):
    text: str
    turns: list[int]
    labels: str = Field("", alias="is")
    """One string, as a schema of its words would cost more tokens than the instructions do."""


class _Summary(BaseModel):
    facts: list[_Claim]


def summarise(turns: Sequence[TurnRow], llm: Llm, settings: Settings) -> tuple[list[Fact], Usage]:
    """The facts in `turns`. What they leave out is for the caller to keep: see `retold`."""
    shown = dict(enumerate((t for t in turns if _fits(t, settings.llm.max_turn_tokens)), start=1))
    if not shown:
        return [], Usage()
    summary, usage = llm.ask(INSTRUCTIONS, {"segments": _segments(shown)}, _Summary)
    if not all(claim.turns and shown.keys() >= set(claim.turns) for claim in summary.facts):
        raise failure("the LLM cited no turn for a fact, or a turn that it was not given", usage)
    facts = [_fact(claim, shown) for claim in summary.facts]
    faults = [_fault(fact, settings.llm.min_grounding) for fact in facts]
    refused = [fault for fault in faults if fault]
    kinds = ", ".join(sorted(set(refused)))
    if len(refused) > MAX_UNGROUNDED_SHARE * len(facts):
        count = f"{len(refused)} of the LLM's {len(facts)} facts"
        raise failure(f"the cited turns do not bear out {count} ({kinds})", usage)
    if refused:
        logger.warning("facts refused", refused=len(refused), of=len(facts), kinds=kinds)
    grounded = {(f.text, f.turns[0].seq): f for f, no in zip(facts, faults, strict=True) if not no}
    return list(grounded.values()), usage


def retold(sentence: str, turn: TurnRow, facts: Sequence[Fact]) -> bool:
    """Whether the facts that cite `turn` hold this sentence of it. A citation alone is no proof."""
    said = details(with_dates(sentence, turn.local_at))
    told = details("\n".join(f.text for f in facts if any(t.seq == turn.seq for t in f.turns)))
    return (
        len(said.words & told.words) > MIN_RETOLD_SHARE * len(said.words)
        and said.numbers <= told.numbers
        and said.dates <= told.dates
    )


def _fits(turn: TurnRow, max_tokens: int) -> bool:
    text = _shortened(turn)
    return len(text) <= max_tokens * MAX_TOKEN_CHARACTERS and 0 < count_tokens(text) <= max_tokens


def _shortened(turn: TurnRow) -> str:
    # Compression may have broken up the marks by which a pasted context is known.
    own = without_echo(turn.content)
    return turn.compressed if own == turn.content else own


def _segments(shown: dict[int, TurnRow]) -> list[JsonValue]:
    """Turns go by small numbers: a user's ids cost tokens, and a model miscopies them."""
    runs = groupby(shown.items(), key=lambda item: (item[1].segment, _day(item[1])))
    return [
        {
            "date": day,
            "turns": [[n, t.speaker, with_dates(_shortened(t), t.local_at)] for n, t in run],
        }
        for (_, day), run in runs
    ]


def _day(turn: TurnRow) -> str:
    return turn.local_at.date().isoformat()


def _fact(claim: _Claim, shown: dict[int, TurnRow]) -> Fact:
    """Models cite too much and in any order, but the first turn decides whose memory this is."""
    text = " ".join(claim.text.split())
    subject, words = text.casefold().removeprefix("the "), details(text).words
    shared = {n: len(words & details(without_echo(shown[n].content)).words) for n in claim.turns}
    first, *others = sorted(
        shared, key=lambda n: (not subject.startswith(shown[n].speaker.casefold()), -shared[n])
    )
    cited = (shown[first], *(shown[n] for n in others if shared[n]))
    return Fact(with_dates(text, shown[first].local_at), cited, _labels(claim))


def _labels(claim: _Claim) -> tuple[str, ...]:
    """A small model copies the fact here, and its "task", "played" or "change" is no label."""
    words = tuple(re.findall("[a-z]+", claim.labels.lower()))
    return words if _LABELS.issuperset(words) else ()


def _fault(fact: Fact, min_grounding: float) -> str | None:
    if len(fact.text) > MAX_FACT_CHARACTERS or len(fact.turns) > MAX_TURNS_PER_FACT:
        return "size"
    source = "\n".join(with_dates(without_echo(t.content), t.local_at) for t in fact.turns)
    given = " ".join([_FRAMING, *(f"{t.speaker} {_day(t)}" for t in fact.turns)])
    return invention(fact.text, source, given=given, min_share=min_grounding)
