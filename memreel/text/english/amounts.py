"""When two claims give different amounts of one thing: a dose, a rent, a personal best."""

import re

from memreel.text.english import lexicon
from memreel.text.english.claims import SPEAKER, Claim
from memreel.text.english.lexicon import pattern, stems

_MEASURES = lexicon.UNITS | stems(
    """
    dose dosage amount total level size score high best personal record time
    day daily week weekly month monthly year morning evening night twice per around
    """
)
"""Words that say how a thing is measured, and not which thing it is."""
_RECORD = pattern(r"^(?:beat my|(?:set|hit|got|ran) a new)\b.*\b(?:best|record|high score|pb)\b")


def is_recounted(old: Claim, new: Claim) -> bool:
    """The same words with another number: "have two kids", "have three kids"."""
    differing = old.words ^ new.words
    return (
        new.is_standing
        and old.verb == new.verb != "be"
        and not re.match(r"\w+ing\b", old.core)
        and not (old.words <= new.words or new.words <= old.words)
        and all(word[0].isdigit() for word in differing)
    )


def is_remeasured(old: Claim, new: Claim) -> bool:
    """Other words, but told as a change: "take 50 mg of iron", "my iron dose is now 80 mg"."""
    is_told = _RECORD.match(new.core) or (new.is_change and (new.is_standing or new.is_owned))
    if not is_told or old.is_negated or new.is_negated or _owner(old) != _owner(new):
        return False
    before, after = _everything(old), _everything(new)
    numbers = {word for word in before ^ after if word[0].isdigit()}
    if before.isdisjoint(numbers) or after.isdisjoint(numbers):
        return False
    thing = before - numbers - _MEASURES - {old.verb} - _owner(old)
    other = after - numbers - _MEASURES - {new.verb} - _owner(new)
    return bool(thing) and thing == other


def _everything(claim: Claim) -> frozenset[str]:
    return claim.words | claim.subject - SPEAKER


def _owner(claim: Claim) -> frozenset[str]:
    """ "My rent" is the speaker's, and "my sister's rent" is not."""
    return claim.subject & lexicon.PEOPLE or (SPEAKER if claim.is_owned else claim.subject)
