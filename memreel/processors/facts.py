"""What a summariser returns."""

from typing import NamedTuple

from memreel.projections.rows import TurnRow


class Fact(NamedTuple):
    """The text of a memory to be, and the turns it rests on. The first turn is the speaker's."""

    text: str
    turns: tuple[TurnRow, ...]
    labels: tuple[str, ...] = ()
    """The words with which an LLM gave its reading."""
