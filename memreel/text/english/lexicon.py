"""The English that the rules know, as word lists and pieces of regular expressions."""

import re

from memreel.text.english.dates import MONTHS
from memreel.text.english.terms import base_form, terms


def one_of(words: str) -> str:
    """A pattern for any of these words. An underscore stands for a space within a phrase."""
    longest_first = sorted(words.split(), key=len, reverse=True)
    return rf"(?:{'|'.join(longest_first).replace('_', ' ')})\b"


def pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE)


def stems(text: str) -> frozenset[str]:
    return frozenset(map(base_form, terms(text)))


_VERBS = """
    adore attend bank begin belong cost commute cook cycle date dislike do drink drive earn eat end
    enjoy expire go hate keep know lead like live love make manage meet need open own pay play
    prefer rent report ride run sing sleep smoke speak start stay study support swim take teach
    travel use volunteer wake walk want wear weigh work write
"""
PRESENT = one_of(_VERBS)
THIRD_PERSON = rf"(?:(?:{'|'.join(_VERBS.split())})e?s|studies)\b"
PAST = r"(?!(?:need|feed)\b)(?:\w\w+ed\b|{})".format(
    one_of(
        """
        ate became become began begun bought broke broken brought built came caught chose cut drank
        drove eaten fell felt flew found gave given gone got gotten grew grown heard kept learnt
        left lost made met outgrew paid quit ran rewrote said sang sat saw seen sent shut slept sold
        spent split spoke swam taken taught thought threw told took went woke won wore wrote
        """
    )
)
AUXILIARY = one_of("am is are was were have has had been do does did can not never no_longer")
ADVERB = one_of(
    """
    absolutely actually already also always completely currently definitely finally fully just
    mainly mostly normally now officially only really recently since still successfully totally
    usually
    """
)

WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?\b"
MONTH = one_of(" ".join(MONTHS))
_UNIT = rf"(?:day|night|week|weekend|month|year|spring|summer|autumn|fall|winter|{WEEKDAY}|{MONTH})"
WHEN = (
    rf"(?:(?:last|this|this past) {_UNIT}|(?:an?|a few|a couple of|\d+) {_UNIT}s? ago"
    r"|yesterday|today|tonight|this morning|recently|lately|at the moment|for good|these days)\b"
)
NOW = one_of("now nowadays these_days anymore any_more no_longer again instead from_now_on")

UNSURE = pattern(
    r"\b"
    + one_of(
        """
        if unless whether wish might could would should will maybe perhaps probably almost nearly
        gonna wanna hope hopes hoping thinking_of thinking_about considering about_to try_to
        trying_to tried_to want_to wants_to wanted_to plan_to plans_to planning_to need_to
        dream dreamt dreamed imagine suppose pretend kidding joking said says told_me asked claims
        supposedly tomorrow soon one_day someday sure
        """
    )
    + rf"|\bnext {_UNIT}|\b(?:I|we|he|she|they) may\b"
)
"""A wish, a plan, a guess or hearsay tells nothing of how things stand."""

LONG_AGO = pattern(
    r"\byears ago\b|\bback (?:in (?:\d{4}|school|college)|then|when)\b|\bin (?:19|20)\d\d\b"
    r"|\b(?:when|while) (?:I|we|he|she) (?:was|were)\b|\bas an? (?:kid|child|teen)"
    r"|\bbefore that\b|\bonce\b(?! an? )"
)
PASSING = pattern(
    r"\b(?:(?:this|all) (?:week|weekend|morning|afternoon|evening)|today|tonight|right now|for now"
    r"|for (?:a|the) (?:few |couple of )?(?:day|night|week|weekend|month|summer|bit|while)s?"
    r"|temporar\w+|until|during|on (?:holiday|vacation)|for lent)\b"
)
"""Of a state, these say that it will not last."""
ADDITIVE = pattern(
    r"\b(?:also|too(?=\W*$)|as well|another|(?:a|my) (?:second|third|other)|in addition|besides"
    r"|on the side|part-time|sometimes|occasionally|one of)\b"
)

PEOPLE = stems(
    """
    wife husband partner spouse girlfriend boyfriend fiance fiancee mother mum mom father dad parent
    sister brother son daughter kid child grandma grandmother grandpa grandfather aunt uncle cousin
    niece nephew friend colleague coworker neighbour neighbor family roommate flatmate boss manager
    """
)
SEVERAL = stems(
    "friend colleague coworker neighbour neighbor cousin aunt uncle niece nephew client"
)
"""Two mentions of "my friend" need not be the same one."""
PERHAPS_SEVERAL = stems("sister brother son daughter kid child dog cat roommate flatmate")

UNITS = stems("mg mcg ml g kg kilo lb pound km mile metre meter minute hour dollar euro percent")

LIGHT = stems("go get take keep need own use make")
"""With "be", "have" and "do", the verbs that leave the meaning to their object."""
FILLER = stems(
    """
    now nowadays anymore longer instead again actually completely entirely altogether finally
    officially currently recently already usually regularly really totally fully still ever never
    yet more much lot every all whole new old own huge big everything named called anyone anything
    subscription membership account habit
    """
)
"""Words that can come and go while a claim stays the same."""
COLLECTING = stems(
    """
    like love enjoy hate dislike adore play speak collect read watch know own learn want need keep
    visit see think feel plan try make volunteer train support listen teach write paint cook sell
    help look get work grow practise practice build follow wear start
    """
) | {"have"}
"""What these verbs take piles up: one more language or hobby ends no other."""

_KINDS = {
    "alcohol": "beer wine whisky whiskey gin vodka cider cocktail booze",
    "caffeine": "coffee espresso latte cappuccino",
    "coffee": "espresso latte cappuccino",
    "meat": "steak beef pork chicken lamb bacon burger",
    "pet": "dog cat puppy kitten rabbit hamster parrot",
    "dog": "puppy labrador retriever beagle poodle terrier",
    "cat": "kitten",
    "child": "kid baby son daughter",
    "kid": "child baby son daughter",
    "smoke": "smoker cigarette",
    "run": "runner",
    "fear": "afraid scared terrified",
    "allergy": "allergic",
    "car": """
        audi bmw chevy chevrolet citroen fiat ford honda hyundai jeep kia lexus mazda mercedes
        nissan peugeot porsche renault skoda subaru tesla toyota volkswagen volvo vw civic corolla
        prius camry sedan hatchback suv minivan
    """,
}
_MEMBERS = {kind: stems(members) for name, members in _KINDS.items() for kind in stems(name)}
CAR = one_of(_KINDS["car"])


def with_kinds(words: frozenset[str]) -> frozenset[str]:
    """Whoever speaks of beer speaks of alcohol."""
    return words.union(kind for kind, members in _MEMBERS.items() if words & members)


def with_members(words: frozenset[str]) -> frozenset[str]:
    return words.union(*(_MEMBERS.get(word, ()) for word in words))
