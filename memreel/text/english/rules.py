"""When a newer claim may end an older one.

An NLI model calls nearly any two similar facts a contradiction, so it is only asked to confirm.
A rule must first find the same subject, and either a thing that has one value at a time or words
that tell of a change.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from memreel.text.english import lexicon
from memreel.text.english.amounts import is_recounted, is_remeasured
from memreel.text.english.attributes import STILL_TRUE, Attribute, Value
from memreel.text.english.claims import SPEAKER, Claim
from memreel.text.english.lexicon import one_of, pattern, stems, with_kinds
from memreel.text.english.words import VAGUE


class Suspicion(NamedTuple):
    rule: str
    min_similarity: float = 0.0
    """Where no word ties the two claims together, their meaning must."""
    is_certain: bool = False


_ALLERGY = stems("allergic allergy intolerant intolerance anaphylaxis coeliac celiac")
_FEELINGS = stems("like miss want prefer")
_LIST = pattern(r"\b(?:and|or)\b|, |\b(?:both|several)\b|^have (?:[2-9]|\d\d)")
_OCCASION = pattern(
    rf"\b(?:(?:on|at|every) (?:the )?(?:{lexicon.WEEKDAY}|week(?:end|day)s?|night)"
    r"|in (?:the )?(?:summer|winter|spring|autumn|fall|morning|evening)s?)"
)
_PURPOSE = pattern(r"\b(?:for|at(?= work| home)|on(?= my)|when|in(?= my)) (\D+)")
_NAMED_OWNER = re.compile(r" [A-Z]\w+['’]s ")
_KINDS = {
    "address": pattern(r"\S+@\S+|https?://"),
    "day": pattern(rf"\b(?:{lexicon.WEEKDAY}|(?-i:{lexicon.MONTH}))|\d(?:st|nd|rd|th)\b"),
    "time": pattern(r"\d ?[ap]\.?m\b|\d:\d\d|^be at \d|\bnoon\b"),
    "number": pattern(r"\d"),
    "colour": pattern(
        rf"^be {one_of('red orange yellow green blue purple black white brown grey')}$"
    ),
    "name": re.compile(r"^be (?:an? |the |called |named |in |at |with )?[a-z]?[A-Z]"),
}
_ONE_VALUED = stems(
    """
    favourite name surname nickname address email number password username major budget
    deadline zone preferred main primary default size plan provider handle birthday
    """
)


def suspicion(old: Claim, new: Claim) -> Suspicion | None:
    if new.is_partial or (old.subject & lexicon.SEVERAL and old.is_owned):
        return None
    if _is_allergy(old) and not _is_allergy(new):
        return None
    if attribute := _other_value(old, new):
        return Suspicion(attribute.name, is_certain=attribute.is_certain)
    if not old.is_standing:
        return None
    if _is_ended(old, new):
        return Suspicion("ended")
    if is_remeasured(old, new):
        return Suspicion("new_amount")
    if old.subject != new.subject and not _is_shortened(old, new):
        return None
    if old.is_negated != new.is_negated:
        return Suspicion("reversed") if _is_reversed(old, new) else None
    if old.is_negated or _is_allergy(old) or _differ_in_purpose(old, new):
        return None
    if _is_restated(old, new):
        return Suspicion("new_value", is_certain=new.is_change and _is_single(old))
    return Suspicion("new_amount") if is_recounted(old, new) else _replacement(old, new)


def _is_shortened(old: Claim, new: Claim) -> bool:
    """ "The deadline" is the "project deadline" of before, but not someone else's."""
    is_anothers = "'s " in old.text or old.subject & lexicon.PEOPLE
    is_definite = new.text.lower().startswith("the ") and new.is_change and bool(new.subject)
    return old.is_owned and is_definite and not is_anothers and new.subject < old.subject


def _is_single(claim: Claim) -> bool:
    return bool(claim.subject & _ONE_VALUED) or _kind(claim) in ("address", "day", "time")


def _is_allergy(claim: Claim) -> bool:
    return not _ALLERGY.isdisjoint(claim.words | claim.subject)


def _other_value(old: Claim, new: Claim) -> Attribute | None:
    """The attribute to which the two give different values: "live in Oslo", "moved to Rome"."""
    if _occasion(old) != _occasion(new) and new.is_standing:
        return None
    may_be_another = old.is_owned and old.subject & lexicon.PERHAPS_SEVERAL and not new.is_change
    for whose, before in _values(old):
        for whom, after in _values(new):
            if (whose, before.attribute) != (whom, after.attribute) or before.is_over:
                continue
            if may_be_another and new.is_standing:
                continue
            if _replaces(before, after, old, new):
                return before.attribute
    return None


def _values(claim: Claim) -> Iterator[tuple[frozenset[str], Value]]:
    if claim.subject == SPEAKER or not claim.is_owned or claim.subject & lexicon.PEOPLE:
        yield from ((claim.subject, value) for value in claim.values)
    yield from ((SPEAKER, value) for value in claim.own_values)


def _replaces(before: Value, after: Value, old: Claim, new: Claim) -> bool:
    if (before.words, after.words) in STILL_TRUE or (before == after):
        return False
    if after.is_over:
        return after.words <= stems(old.core) | before.words
    if not after.words:
        return old.is_standing and not new.is_standing and bool(before.words)
    if before.attribute.needs_change and new.is_standing and not new.is_change:
        return False
    if before.is_name and not after.is_name and before.attribute.name in ("home", "employer"):
        return False  # "a bigger flat" may be in the same town, "a start-up" the same firm
    restated = after.words <= stems(old.core) or before.words <= stems(new.core) - new.ended
    return bool(before.words) and not restated


def _occasion(claim: Claim) -> frozenset[str]:
    return stems(" ".join(_OCCASION.findall(claim.core))) - stems("every")


def _is_ended(old: Claim, new: Claim) -> bool:
    """The newer names what is over, and the older is about that and no more: "quit smoking"."""
    is_gone = new.is_negated and new.is_change and new.is_standing and new.verb == "have"
    ended = new.words if is_gone else new.ended
    if not ended or old.is_negated:
        return False
    if old.subject == new.subject:
        said = old.words | stems("eat drink") if old.verb == "have" else old.words
    elif new.subject == SPEAKER and old.is_owned and (old.verb == "be" or old.subject <= new.words):
        said = old.words | old.subject if new.ending != "stopped" else old.words
    else:
        return False
    if (is_gone or new.ending != "stopped") and old.verb in _FEELINGS:
        return False  # one can go on loving what one has sold
    if new.verb in stems("finish complete submit") and not re.match(r"\w+ing\b|be on ", old.core):
        return False
    return ended <= with_kinds(said) and _is_whole(old, ended)


def _is_whole(old: Claim, ended: frozenset[str]) -> bool:
    """To give up golf is not to give up "tennis and golf"."""
    return not _LIST.search(old.core) or _object(old) <= ended


def _object(claim: Claim) -> frozenset[str]:
    return claim.words - {claim.verb}


def _is_reversed(old: Claim, new: Claim) -> bool:
    """One denies what the other affirms: "love Thai food", "can't stand Thai food"."""
    denied, affirmed = (old, new) if old.is_negated else (new, old)
    is_given_up = new.is_negated and new.is_change and new.is_standing
    if is_given_up and _object(old) and _object(old) == _object(new):
        return True  # "can't handle spicy food anymore"
    if not denied.words or not denied.words <= with_kinds(affirmed.words):
        return False
    if not (new.is_standing or (new.verb == "have" == old.verb and not new.is_negated)):
        return False
    alike = {denied.verb, affirmed.verb}
    if len(alike) > 1 and affirmed.verb not in denied.words and denied.verb not in affirmed.words:
        if not alike <= lexicon.LIGHT | {"be", "have"} and not new.is_change:
            return False
        if affirmed.verb in _FEELINGS:
            return False
    # "I like coffee" and "I don't like coffee at night" are both true, in either order.
    is_same = old.words == new.words or new.is_change or not new.is_standing or new.is_negated
    return is_same and _is_whole(old, new.words)


def _differ_in_purpose(old: Claim, new: Claim) -> bool:
    """ "Postgres for orders" and "Redis for caching" do not compete."""
    before, after = (_PURPOSE.search(claim.core) for claim in (old, new))
    if before and after and stems(before[1]).isdisjoint(stems(after[1])):
        return True
    return not new.is_change and _occasion(old) != _occasion(new) and old.verb != "be"


def _is_restated(old: Claim, new: Claim) -> bool:
    """ "My X is A", then "My X is B", where A and B are things of one kind."""
    if not (old.is_owned and new.is_standing and old.verb == new.verb == "be"):
        return False
    is_repeated = old.words <= new.words or new.words <= old.words
    if is_repeated and (_kind(old) != "address" or old.core in new.core):
        return False
    is_of_someone = old.subject & (lexicon.PEOPLE | lexicon.PERHAPS_SEVERAL)
    is_named = old.subject & _ONE_VALUED and _NAMED_OWNER.search(old.text)
    if is_of_someone and not (new.is_change or is_named):
        return False
    kind = _kind(old)
    if kind != _kind(new):
        return bool(old.subject & _ONE_VALUED) and (new.is_change or "favourit" in old.subject)
    return bool(kind or old.subject & _ONE_VALUED or (new.is_change and "goal" in old.subject))


def _kind(claim: Claim) -> str | None:
    return next((kind for kind, phrase in _KINDS.items() if phrase.search(claim.core)), None)


def _replacement(old: Claim, new: Claim) -> Suspicion | None:
    """A change to something of the same sort: "use Vim", then "use Helix now"."""
    before, after = _object(old) or old.words, _object(new) or new.words
    if new.ending or old.is_partial or _LIST.search(old.core):
        return None
    if old.verb == new.verb == "prefer" and new.is_change and old.core not in new.core:
        return Suspicion("changed", 0.25)
    if old.verb != new.verb and before & after & lexicon.UNITS:
        return None  # to weigh 80 kg and to lift 120 kg are no two amounts of one thing
    if before <= after or after <= before or before <= VAGUE or after <= VAGUE:
        return None
    if new.is_switch and not new.values and old.verb not in _FEELINGS - {"prefer"}:
        return Suspicion("switched", 0.3 if before & after else 0.35)
    if not (new.is_change and new.is_standing and re.search(lexicon.NOW, new.text.lower())):
        return None
    verbs = {old.verb, new.verb}
    if verbs & lexicon.COLLECTING or (verbs & lexicon.LIGHT - {"use"} and not before & after):
        return None
    return Suspicion("changed", 0.4 if len(verbs) == 1 else 0.55)
