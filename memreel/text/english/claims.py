"""Reading a clause: who it is about, what it says, and whether that is a change.

Only plain English statements give a claim. For anything else the rules have no opinion.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from memreel.text.english import lexicon
from memreel.text.english.attributes import Value, values
from memreel.text.english.clauses import clauses, is_readable, subject_of
from memreel.text.english.lexicon import ADVERB, AUXILIARY, PAST, one_of, pattern, stems
from memreel.text.english.phrasing import in_plain_form, spelled_out

SPEAKER = frozenset({"i"})

_ASIDE = pattern(
    r",? (?:because|since (?=I|we|my|it|the)|after (?=I|we|my|\w+ing|\w+ years)"
    r"|which|who|although|though|even|so that|as (?=I|it)"
    r"|thanks to|due to|but)\b.*| \(.*|[ .!…]*[^\w%)\"”+#]*$"
)
_HELPERS = pattern(rf"(?:(?:{AUXILIARY}|{ADVERB}) )*")
_BEGUN = pattern(
    r"(?:started|began|begun|(?:took|taken) up|(?:went|gone|be) back to(?= \w+ing)) (?:to )?"
)
_SWITCHED = one_of("switched changed migrated upgraded transferred converted moved relocated")
_SWITCH = pattern(
    rf"(?:{_SWITCHED}(?: .+?)??|(?:went|gone) back(?= to (?!the |my |(?-i:[A-Z])))) to "
)
_CHANGE = pattern(
    rf"\b(?:{lexicon.NOW}|{_SWITCHED}"
    rf"|{one_of('became become new actually promoted currently gone')})"
)
_STOPPED = one_of(
    """
    stopped quit gave_up_on given_up_on gave_up given_up ditched dropped_out_of abandoned cut_out
    came_off come_off be_off used_to retired_from resigned_from unsubscribed_from be_done_with
    outgrew outgrown grew_out_of got_over recovered_from overcame stepped_down_as stepped_down_from
    """
)
_PARTED = one_of(
    """
    sold cancelled canceled deleted closed_down closed shut_down left finished completed paid_off
    gave_away got_rid_of returned shaved_off shaved traded_in moved_out_of broke_up_with ended
    rehomed submitted uninstalled called_off
    """
)
_ENDINGS = {
    "stopped": pattern(rf"{_STOPPED} (?!at\b|by\b|to\b|for\b|in\b)(.+)"),
    "parted": pattern(rf"{_PARTED} (?!an?\b|some\b|\d|for\b|early\b)(.+)"),
    "replaced": pattern(
        rf"(?:{_SWITCHED}.*? from|.* instead of|replaced|swapped|traded) "
        r"(.+?)(?: to | with | for |$)"
    ),
}
_ENDED_HEAD = pattern(
    rf"(?:, | (?:and|to|for|since|in (?={lexicon.MONTH})|on (?={lexicon.WEEKDAY}))\b).*"
)
_WHEN = pattern(rf"\b{lexicon.WHEN}")
_POINTING = pattern(rf"(?:have )?\S+ (?!{lexicon.WHEN})(?:it|them|that|this|those|these|him)\b")
"""What "I haven't read it" denies was said elsewhere, so it ends nothing."""
_ACQUIRED = stems("buy get adopt own")


class Claim(NamedTuple):
    text: str
    subject: frozenset[str]
    """`SPEAKER`, or the words of a name or of "my sister"."""
    verb: str
    """A stem. Linking verbs give "be"."""
    core: str
    """From the verb on, without helpers and asides."""
    words: frozenset[str]
    """The stems of `core` that carry meaning."""
    values: tuple[Value, ...]
    """The subject's."""
    own_values: tuple[Value, ...]
    """The speaker's, where the subject is the attribute: "My manager is Priya"."""
    ending: str | None
    """How it says that something is over: "stopped", "parted" or "replaced"."""
    ended: frozenset[str]
    is_owned: bool
    """The subject is "my …" or "the …"."""
    is_negated: bool
    is_standing: bool
    """It says how things are, not what happened."""
    is_change: bool
    is_switch: bool
    """It takes the place of something that it may not name: "switched to decaf"."""
    is_partial: bool
    """It holds besides something else, or only for a while."""


@lru_cache(maxsize=4096)
def claims(text: str, speaker: str) -> tuple[Claim | None, ...]:
    """One for each of the text's clauses."""
    return tuple(read(clause.text, speaker) for clause in clauses(text))


def read(clause: str, speaker: str) -> Claim | None:
    if not is_readable(clause) or "?" in clause:
        return None
    said = _ASIDE.sub("", _in_first_person(spelled_out(clause), speaker))
    if lexicon.UNSURE.search(said) or lexicon.LONG_AGO.search(said):
        return None
    start = found.start("subject") if (found := subject_of(said)) else 0
    statement = in_plain_form(said[start:])
    if not (found := subject_of(statement)):
        return None
    claim = _claim(clause, found["subject"], statement[found.end() + 1 :], said[:start] + statement)
    return None if _POINTING.match(claim.core) else claim


def _in_first_person(said: str, speaker: str) -> str:
    """An LLM's summary calls the speaker by name."""
    me = re.match(rf"(?:the )?(?:user|{re.escape(speaker)})('s)? ", said, re.IGNORECASE)
    return ("My " if me[1] else "I ") + said[me.end() :] if me else said


def _claim(text: str, subject: str, predicate: str, said: str) -> Claim:
    helpers, core = _without_helpers(predicate)
    is_negated = not helpers.isdisjoint({"not", "never", "no"}) or core.startswith("have no ")
    is_over = is_negated and bool(re.search(lexicon.NOW, said))
    is_standing = is_over or _is_standing(helpers, core)
    begun = _BEGUN.match(core)
    if begun and (re.match(r"\w+ing\b", core[begun.end() :]) or begun[0].endswith("to ")):
        core, is_standing = core[begun.end() :], True
    is_owned = bool(re.match(r"(?:my|our|the) |\S+'s ", subject, re.IGNORECASE))
    is_speaker = bool(re.search(r"\b(?:I|we)$", subject, re.IGNORECASE))
    ending, ended = (None, frozenset[str]()) if is_negated else _ending(core)
    return Claim(
        text=text,
        subject=SPEAKER if is_speaker else stems(subject) - stems("new current latest old"),
        verb=_verb(core),
        core=core,
        words=_meaning(core),
        values=_values(core, is_negated, is_over),
        own_values=() if is_negated else _own_values(subject, core),
        ending=ending,
        ended=ended,
        is_owned=is_owned and not is_speaker,
        is_negated=is_negated,
        is_standing=is_standing and ending in (None, "replaced"),
        is_change=bool(begun or _CHANGE.search(said.replace("right now", "").replace("New ", ""))),
        is_switch=bool(_SWITCH.match(core) or re.search(r"\binstead\b|from now on", said.lower())),
        is_partial=bool(
            lexicon.ADDITIVE.search(said) or (is_standing and lexicon.PASSING.search(said))
        ),
    )


def _without_helpers(predicate: str) -> tuple[set[str], str]:
    """ "have not been living in Rome" is {have, not, been} and "living in Rome"."""
    rest = _HELPERS.sub("", predicate, count=1)
    helpers = predicate.removesuffix(rest).lower().split()
    last = next((h for h in reversed(helpers) if re.match(r"am|is|are|wa|were|been|ha|do", h)), "")
    is_participle = re.match(PAST, rest)
    is_verb = re.match(r"(?!\w*thing)\w+ing\b", rest) or rest.startswith(("moved", "laid", "fired"))
    if last in ("am", "is", "are", "been") and not is_verb:
        rest = f"be {rest}"
    elif last in ("was", "were"):
        rest = f"was {rest}"
    elif last in ("have", "has", "had") and not is_participle:
        rest = f"{'had' if last == 'had' else 'have'} {rest}"
    return set(helpers), rest


def _is_standing(helpers: set[str], core: str) -> bool:
    if "never" in helpers and not helpers.isdisjoint({"have", "has"}):
        return True
    is_lapse = "not" in helpers and "been" in helpers  # "have not been hiking lately"
    return not (is_lapse or re.match(PAST, core) or helpers & {"was", "were", "had", "did"})


def _verb(core: str) -> str:
    word = core.partition(" ")[0].lower()
    verb = min(stems(word), default="have" if word == "had" else word)
    return "have" if verb in _ACQUIRED else verb


def _meaning(text: str) -> frozenset[str]:
    words = stems(_WHEN.sub("", text)) - lexicon.FILLER - lexicon.LIGHT - _ACQUIRED
    return words | {"like"} if text.startswith("like ") else words


def _ending(core: str) -> tuple[str | None, frozenset[str]]:
    for name, phrase in _ENDINGS.items():
        if found := phrase.match(core):
            ended = _meaning(_ENDED_HEAD.sub("", found[1]))
            return name, stems("alcohol") if ended == stems("drinking") else ended
    return None, frozenset()


def _values(core: str, is_negated: bool, is_over: bool) -> tuple[Value, ...]:
    """To work at Acme no longer is the end of that value, and of no other."""
    if not is_negated:
        return tuple(values(core))
    held = (value for value in values(core) if is_over and value.words and not value.is_over)
    return tuple(value._replace(is_over=True) for value in held)


def _own_values(subject: str, core: str) -> tuple[Value, ...]:
    thing = re.sub(r"^(?:my|our) (?:new |current )?", "my ", subject.lower())
    return tuple(values(f"{thing} {core}")) if thing.startswith("my ") else ()
