"""A query's text as the models read it, before any user's lock is taken."""

from typing import NamedTuple

from memreel.models.protocols import Embedder, Floats
from memreel.reading import wants
from memreel.reading.statements import words_alone
from memreel.text.echo import without_echo
from memreel.text.english.salience import is_question
from memreel.text.sentences import sentences

LONG_CHARACTERS = 300
"""In a longer message, what is asked is lost among the rest, and is searched for by itself."""
ASIDE = 0.75
"""What the other parts of such a message count for."""


class Part(NamedTuple):
    text: str
    weight: float
    vector: Floats
    wants: wants.Wants
    of_self: float
    """How likely it is to be about the asker, and not someone whom they know."""


def parts_of(text: str, embedder: Embedder) -> list[Part]:
    """People put their request before what they paste or tell, or after it."""
    said = sentences(text := without_echo(text)) if len(text) > LONG_CHARACTERS else []
    if len(said) < 3:
        return [_part(text, 1, embedder)]
    ends = [said[-1], said[0], said[-2], said[1]]
    asked = next(filter(is_question, ends), None) or max(ends[:2], key=wants.asks)
    other = said[-1] if asked in said[:2] else said[0]
    return [_part(asked, 1, embedder), *(_part(rest, ASIDE, embedder) for rest in (other, text))]


def _part(text: str, weight: float, embedder: Embedder) -> Part:
    wanted, vector = wants.read(text, embedder.embed_query(text), embedder.revision)
    return Part(text, weight, vector, wanted, words_alone(text)["subject"]["self"])
