"""Sensory memory, first half: recorded turns are compressed and embedded."""

from collections.abc import Iterator
from itertools import islice

from memreel.events.base import Span
from memreel.events.envelope import Draft
from memreel.events.forming import TurnCompressed, TurnEmbedded
from memreel.events.vectors import pack
from memreel.models import Models
from memreel.processors.step import Step
from memreel.projections.rows import TurnRow
from memreel.projections.state import State
from memreel.settings import Settings
from memreel.settings.sensory import Compression
from memreel.text.english.protected import merged, protected_spans
from memreel.text.tokens import count_tokens

TOKEN_CHARACTERS = 8
"""At most, on average. A blob without spaces is one word to `count_tokens`."""


def plan(
    state: State, settings: Settings, models: Models, flush_to: int | None, force: bool
) -> Step | None:
    batch_turns = settings.compression.batch_turns
    seqs = islice(state.buffers["recorded"], batch_turns)
    turns = [state.turns[seq] for seq in seqs if flush_to is None or seq <= flush_to]
    if not turns or (len(turns) < batch_turns and not force):
        return None

    def embed() -> list[Draft]:
        return list(_embedded(turns, models))

    def compress_and_embed() -> list[Draft]:
        return [*_compressed(turns, settings.compression, models), *embed()]

    if not settings.compression.enabled:
        return Step("compress", embed)
    return Step("compress", compress_and_embed, fallback=embed)


def opening(turn: TurnRow, settings: Compression) -> str:
    """The part of a turn that the model reads, so that no turn can cost more than a bound."""
    tokens = settings.max_tokens if turn.role == "user" else settings.max_assistant_tokens
    text = turn.content[: tokens * TOKEN_CHARACTERS]
    text = text[: len(text) * tokens // max(tokens, count_tokens(text))]
    if len(text) == len(turn.content):
        return text
    space = text.rfind(" ", len(text) // 2)
    return text[:space] if space > 0 else text


def _compressed(turns: list[TurnRow], settings: Compression, models: Models) -> Iterator[Draft]:
    openings = [opening(turn, settings) for turn in turns]
    choices = models.scorer.keep(openings, settings.rate)
    by = models.scorer.revision
    for turn, read, chosen in zip(turns, openings, choices, strict=True):
        kept = _kept(turn.content, read, chosen, settings)
        compressed = TurnCompressed(
            turn=turn.seq,
            kept=kept,
            tokens_before=count_tokens(turn.content),
            tokens_after=sum(count_tokens(turn.content[start:end]) for start, end in kept),
            by=by,
        )
        yield Draft(compressed, turn.at, (turn.seq,))


def _kept(text: str, read: str, chosen: list[Span], settings: Compression) -> tuple[Span, ...]:
    protected = protected_spans(read) if settings.protect else []
    unread = [(len(read), len(text))] if len(read) < len(text) else []
    return merged(text, [*chosen, *protected, *unread])


def _embedded(turns: list[TurnRow], models: Models) -> Iterator[Draft]:
    vectors = models.embedder.embed([turn.content for turn in turns])
    by = models.embedder.revision
    for turn, vector in zip(turns, vectors, strict=True):
        yield Draft(TurnEmbedded(turn=turn.seq, vector=pack(vector), by=by), turn.at, (turn.seq,))
