"""The things of which a person has one at a time, and the phrases that give them a value.

A phrase is matched against a claim's core: "live in Rome", "be 41", "moved to Rome". The core of
"My address is …" is written "my address be …". A phrase's one group holds the value; if the group
has a name, that name is the value.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from memreel.text.english.lexicon import CAR, WHEN, one_of, pattern, stems


class Attribute(NamedTuple):
    name: str
    cues: str
    """Words by which the memories that speak of it are found."""
    holds: Sequence[str]
    ends: Sequence[str] = ()
    needs_change: bool = False
    """People do have two of these, so only a word such as "now" makes one replace the other."""
    is_certain: bool = False
    """Its values plainly exclude each other, and an NLI model could only miss that."""


class Value(NamedTuple):
    attribute: Attribute
    words: frozenset[str]
    """Empty where it went unsaid: "got a new job"."""
    is_name: bool
    is_over: bool


_STOP = one_of("as for with since and now any anymore these on to from at because after last this")
_V = rf"((?:(?! {_STOP}| {WHEN})[^,;])+)"
_NAME = r"((?:the )?(?-i:[A-Z])[\w&'.-]*(?: (?-i:[A-Z])[\w&'.-]*)*)"
_ANY = r"(?: [\w'-]+){0,4}?"
_WORKS = r"work(?:s|ing)?(?: full-time)?"
_NEW_JOB = (
    rf"(?:accepted{_ANY} offer|{one_of('started got landed took taken accepted began found')}"
    rf"{_ANY} (?:job|position|role)\b(?! offer| interview| application))"
)
_TRADES = one_of(
    """
    actor administrator adviser advisor attorney baker banker barber barista bartender builder
    carpenter cashier chef clerk coach contractor counsellor counselor designer developer director
    doctor driver editor farmer firefighter freelancer hairdresser instructor intern lawyer lead
    lecturer manager mechanic midwife nurse officer paralegal paramedic pilot plumber professor
    programmer realtor recruiter reporter researcher student surgeon teacher trainer translator
    tutor vet waiter waitress writer analyst architect photographer librarian ceo cto
    """
)
_TRADE = rf"(?:[\w-]+ ){{0,3}}?(?:(?!cyclist|volunteer)\w{{3,}}(?:ist|cian|ant|eer)\b|{_TRADES})"
_RETIRED = rf"(?:be )?retired\b(?! (?:my|the)\b)(?: from {_V})?"
_SWEETHEART = one_of("girlfriend boyfriend partner")
_STATUS_ENDS = rf"(?= to| now| again| for| on| {WHEN}| in (?!an? |the )|,|$)"
_FAITH = one_of("atheist agnostic buddhist catholic christian hindu jewish muslim protestant sikh")
_SCHOOL = one_of("school university college academy primary high elementary")
_PASTIME = one_of("club gym fitness society choir band league group church party")
_SOME = r"(?: (?:a lot of|lots of|a little|some|more|red|grilled))?"
_DWELLING = one_of("house flat apartment condo studio home place")
_TO_WORK = "to (?:work|the office)"

ATTRIBUTES = (
    Attribute(
        "home",
        "live move based relocate settle home reside",
        [
            r"(?:li(?:ve|ves|ving)|resides?|(?:be )?based|settled(?: down)?) in (.+)",
            r"(?:moved|relocated|emigrated)(?: back| out| house)?(?: from .+?)? (?:in)?to (.+)",
            r"my home be (?:in )?(.+)",
        ],
    ),
    Attribute(
        "address", "address live", [r"(?:my (?:home )?address be|lives? at|moved to) (\d.+)"]
    ),
    Attribute(
        "household",
        "live move alone",
        [
            rf"(?:li(?:ve|ves|ving)|moved in) with {_V}",
            r"li(?:ve|ves|ving) (?P<alone>alone|by myself|on my own)",
            rf"(?:moved into|got) (?P<alone>my own) {_DWELLING}",
        ],
        needs_change=True,
    ),
    Attribute(
        "tenure",
        "rent bought own",
        [rf"(rent)(?:s|ing)?{_ANY} {_DWELLING}", rf"(?P<bought>own|bought){_ANY} {_DWELLING}"],
    ),
    Attribute(
        "employer",
        "work job employer employed join hired quit laid fired retire resign offer",
        [
            rf"(?:{_WORKS}|(?:be )?employed)(?: as{_ANY})? (?:at|for|by) (?!home|night|\d){_V}",
            rf"(?:be an? {_TRADE}(?<!student)|teach(?:es)?{_ANY}) (?:at|for) (?!heart){_V}",
            rf"{_NEW_JOB}(?: as{_ANY})? (?:at|with|from) {_V}",
            rf"(?:joined|started at|(?:was |got )?hired (?:at|by)) (?!the |.*{_PASTIME}){_NAME}",
            r"(?:started|got|landed|took|found) a new job\b|(?:changed|switched) jobs",
            rf"my (?:employer|company) be {_NAME}",
        ],
        [
            rf"(?:quit|left|lost|resigned from) (?:my|his|her) job(?: (?:at|with|as) {_V})?",
            rf"(?:(?:was|got|be) )?(?:laid off|fired(?! up)|sacked|made redundant)(?: from {_V})?",
            r"be (?:unemployed|between jobs|out of work)|resigned(?! from| to| my)",
            _RETIRED,
        ],
    ),
    Attribute(
        "occupation",
        "work job career promoted became retire",
        [
            rf"(?:{_WORKS}(?: (?:at|for){_ANY})?|retrained|{_NEW_JOB}) as {_V}",
            rf"(?:be|became|become) an? ({_TRADE})(?! of)",
            rf"(?:(?:was|got) )?promoted to {_V}",
            rf"my (?:job|job title|title|role|profession) be (?:an? )?{_V}",
            r"(?P<teacher>teach)(?:es)? (?!my|our)",
        ],
        [_RETIRED],
        needs_change=True,
    ),
    Attribute(
        "employment",
        "job unemployed work offer hired",
        [
            r"(?P<jobless>be (?:unemployed|between jobs|out of work)|job.hunting)",
            r"(?P<jobless>(?:looking|searching) for (?:a (?:new )?job|work))",
            rf"(?P<hired>{_NEW_JOB}|(?:was |got )hired|{_WORKS} (?:at|for|as))",
        ],
        is_certain=True,
    ),
    Attribute(
        "workplace",
        "work remote home office",
        [
            rf"(?:{_WORKS}|be|went)(?: fully)? (?P<remote>remote|from home)",
            rf"(?:{_WORKS}|be back|went back) (?:in|to|from) (?:the|an) (office)",
        ],
        needs_change=True,
    ),
    Attribute(
        "hours",
        "work part full",
        [r"(?:works?|working|be|went|gone|(?:switched|moved) to) (part|full).time"],
        needs_change=True,
    ),
    Attribute(
        "team",
        "team",
        [r"(?:be on|works? on|(?:moved|transferred|switched) to) the (.+) team"],
        needs_change=True,
    ),
    Attribute(
        "manager",
        "manager boss supervisor report",
        [rf"(?:my (?:manager|boss|supervisor) be|report(?:s|ing)? to) {_NAME}"],
    ),
    Attribute(
        "pay", "salary earn", [r"(?:my salary be|earns?|makes?) \D{0,8}(\d[\d,.]{3,}|\d+k)\b"]
    ),
    Attribute(
        "school",
        "student study attend transfer enrol school university college graduate",
        [
            rf"(?:be an?{_ANY} student|stud(?:y|ying|ies){_ANY}|enrolled) at {_NAME}",
            rf"(?:attends?|transferred(?: from .+?)? to) {_NAME}",
            rf"go(?:es)? to (?=.*{_SCHOOL}){_NAME}",
        ],
        [rf"(?:graduated|dropped out)\b(?:.* (?:from|of) {_NAME})?"],
        needs_change=True,
    ),
    Attribute(
        "studies",
        "student study major graduate degree",
        [
            rf"(?:my major be|majoring in|study(?:ing)?(?! for| at)|studies) {_V}",
            rf"be (?:an?|in my){_ANY} (?:student|undergrad\w*|year (?:of|at))\b",
            r"be in (?:college|university|\w+ school)",
        ],
        [r"graduated\b|dropped out(?! of (?!college|uni|school))"],
        needs_change=True,
    ),
    Attribute(
        "relationship",
        "single married engaged dating divorce girlfriend boyfriend husband wife partner broke",
        [
            rf"(?:be |got |gotten )?(single|married|engaged){_STATUS_ENDS}",
            r"(?P<dating>(?:dating|seeing(?= some)) (?:some|an? |(?-i:[A-Z])))",
            r"(?P<dating>be in a(?: [\w-]+)? relationship)",
            r"(?P<dating>have an?(?: new)? (?:girl|boy)friend)",
            rf"(?P<dating>my {_SWEETHEART}) be (?-i:[A-Z])\w+$",
            r"(?P<married>my (?:husband|wife)) be (?-i:[A-Z])\w+$",
        ],
        [
            r"(?:broke|broken|split) up(?! (?:the|a|my)\b)",
            r"(?:be |got |gotten )?(?:divorced|widowed)\b|my divorce (?:was|be|got) (?:now )?final",
        ],
        is_certain=True,
    ),
    Attribute(
        "partner",
        "dating girlfriend boyfriend",
        [rf"(?:dating|my {_SWEETHEART} be) {_NAME}"],
        needs_change=True,
    ),
    Attribute(
        "pregnancy",
        "pregnant expecting birth baby born",
        [rf"be{_ANY} pregnant|expecting (?:a|our|my) (?:baby|\w+ (?:baby|child))"],
        [rf"(?:gave|given) birth|had (?:a|our|my|the){_ANY} baby|my \w+ was born"],
    ),
    Attribute(
        "age", "old turn age", [rf"(?:be|turned) (\d\d?)(?: years? old| now| on | {WHEN}|,|$)"]
    ),
    Attribute(
        "weight",
        "weigh kilo kg pound lbs",
        [
            r"(?:weighs?|my weight be|be(?: at)?) (?:about )?"
            r"([\d.]+) ?(?:k[gi]|lb|pound)"
        ],
    ),
    Attribute("name", "name call", [rf"my name be {_NAME}"]),
    Attribute(
        "nickname", "name call", [rf"go(?:es)? by {_NAME}"], needs_change=True, is_certain=True
    ),
    Attribute("pronouns", "pronouns", [r"my pronouns be (\w+/\w+)", r"use (\w+/\w+) pronouns"]),
    Attribute(
        "diet",
        "vegan vegetarian pescatarian meat steak chicken fish",
        [
            r"(?:be|became|become|went|gone|turned)(?: an?| strictly| fully)? "
            r"(vegan|vegetarian|pesc[ae]tarian)\b",
            rf"eat(?:s|ing)?{_SOME} (?P<meat>meat|steak|beef|pork|chicken|bacon)\b"
            r"(?!.(?:free|subst))",
            rf"eat(?:s|ing)?{_SOME} (?P<fish>fish|seafood)\b",
        ],
    ),
    Attribute(
        "faith",
        "converted atheist catholic christian muslim jewish buddhist hindu",
        [rf"(?:be|became|become)(?: an?)? ({_FAITH})", r"converted to (\w+(?:ism|ity)|islam)\b"],
        needs_change=True,
    ),
    Attribute(
        "car",
        "drive car",
        [
            r"(?:driv(?:e|es|ing)|my car be) an? ((?:[\w-]+ )?(?-i:[A-Z]).*)",
            rf"(?:drives?|my car be) an? ((?:[\w-]+ )?{CAR}.*)",
            r"(?:bought|got) a new car\b(?:\W+an? (.+))?",
        ],
        [r"(?:sold|scrapped|totall?ed|got rid of) (?:my|our|the) car\b"],
    ),
    Attribute(
        "phone",
        "phone iphone android pixel galaxy",
        [
            r"(?:have|uses?|own|my phone be|(?:switched|upgraded)(?: from .+?)? to) (?:an? )?"
            r"((?:\w+ )?(?:iphone|android|pixel|galaxy|samsung|oneplus)\b(?: \w?\d+)?)"
        ],
        needs_change=True,
    ),
    Attribute(
        "commute",
        "commute work office",
        [
            rf"(?P<bicycle>(?:cycl|bik)(?:e|es|ing)|rid(?:e|es|ing) \w+ bike) {_TO_WORK}",
            rf"(?P<car>driv(?:e|es|ing)) {_TO_WORK}",
            rf"(walk)(?:s|ing)? {_TO_WORK}",
            rf"(?:tak|rid)(?:e|es|ing) (?:the|my|a) (\w+) {_TO_WORK}",
            rf"(?:commut(?:e|es|ing)|(?:go|get) to work)(?: to work)? (?:by|on) {_V}",
        ],
        needs_change=True,
    ),
    Attribute("bank", "bank", [rf"(?:banks? (?:with|at)|my bank be) {_NAME}"], needs_change=True),
)

STILL_TRUE = {
    (stems(older), stems(newer))
    for older, newer in (
        pair.split(">")
        for pair in """
        married>dating engaged>dating meat>fish fish>meat pescatarian>fish fish>pescatarian
        hired>jobless bought>rent single>
        """.split()  # noqa: SIM905
    )
}
"""An older value that a newer one leaves standing, or (with none) that an ending does."""

_PHRASES = [
    (pattern(phrase), attribute, phrases is attribute.ends)
    for attribute in ATTRIBUTES
    for phrases in (attribute.ends, attribute.holds)
    for phrase in phrases
]
_HEAD = pattern(_V)
_CAPITAL = re.compile(r"\b[A-Z]")


def values(core: str) -> Iterator[Value]:
    """At most one for each attribute."""
    seen: set[str] = set()
    for phrase, attribute, is_over in _PHRASES:
        if attribute.name not in seen and (found := phrase.match(core)):
            seen.add(attribute.name)
            head = _HEAD.match(found.lastgroup or found[found.lastindex] if found.lastindex else "")
            text = head[0] if head else ""
            yield Value(
                attribute,
                stems(text) or frozenset(text.lower().split()),
                bool(_CAPITAL.search(text)),
                is_over,
            )
