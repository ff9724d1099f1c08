"""Many ways to say a thing, brought down to the few that the rules read."""

import re
from collections.abc import Callable, Sequence

from memreel.text.english.dates import without_dates
from memreel.text.english.lexicon import (
    ADVERB,
    PAST,
    PEOPLE,
    THIRD_PERSON,
    WHEN,
    one_of,
    pattern,
    stems,
)

Rewrite = tuple[re.Pattern[str], str | Callable[[re.Match[str]], str]]

_NUMERALS = "one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth".split()  # noqa: SIM905
_DID = rf"(?:(?:have|has|had|{ADVERB}) )*"
_I_DID = rf"^(?:I|we) {_DID}"
_THING = r"(?P<thing>(?:my|our|the)(?: [\w'-]+){1,5}?)"
_NEW_VALUE = r"(?: (?:back|up|down|forward|over))?(?: from .+?)? to (?P<value>.+)"
_ALTERED = one_of(
    """
    changed switched moved updated postponed pushed rescheduled raised lowered increased decreased
    reduced upped cut bumped extended shifted slipped delayed dropped went gone grown grew rose
    """
)
_SOFTWARE = one_of(
    """
    android aws azure chrome docker emacs figma firefox gcp github gitlab gmail ios jira kotlin
    kubernetes linear linux mac macos mongodb mysql neovim notion obsidian postgres postgresql
    python react rust slack sqlite typescript ubuntu vim vs_code vscode vue windows
    """
)
_OVER = one_of(
    """
    died passed_away passed moved_out healed cleared_up went_away expired ended is_gone are_gone
    is_over was_stolen got_stolen was_cancelled was_canceled got_cancelled got_canceled is_cancelled
    is_canceled been_cancelled been_canceled is_off fell_through came_off
    """
)


def _is_now(found: re.Match[str]) -> str:
    # A brother who moves is not a meeting that does.
    is_person = stems(found["thing"].rpartition(" ")[2]) & PEOPLE
    return found[0] if is_person else f"{found['thing']} is now {found['value']}"


def _rewrites(*pairs: tuple[str, str | Callable[[re.Match[str]], str]]) -> list[Rewrite]:
    return [(pattern(source), replacement) for source, replacement in pairs]


_SPELLINGS = _rewrites(
    ("’", "'"),
    (r"\bcan(?:no|'?)t\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"\b(do|does|did|is|are|was|were|have|has|had|would|could|should)n'?t\b", r"\1 not"),
    (r"\bI'?m\b", "I am"),
    (r"\bI'?ve\b", "I have"),
    (r"'ve\b", " have"),
    (r"'re\b", " are"),
    (r"'ll\b", " will"),
    (r"'d\b", " would"),
    (r"\bwould (?:rather|prefer)\b", "prefer"),
    (r"\bfavorite", "favourite"),
    (rf"\b{one_of(' '.join(_NUMERALS))}(?! of| day)", lambda n: _digits(n[0])),
    (rf"(?<!\ba )(?<!my )\b{one_of(' '.join(_ORDINALS))}", lambda n: f"{_digits(n[0])}th"),
    (r"\bwould like\b(?=.* from now on)", "prefer"),
    (r"\b(gets?|getting) up at\b", "wake up at"),
    (rf"^(?:they|(?:my|our|the) \w+) (?={_DID}{_ALTERED} (?:my|our) .+ to )", "I "),
    (r"^home(?: for me)? is\b", "My home is"),
    (r"^(?:actually,? |please )*(?:you can )?call me\b", "I go by"),
    (
        r"^((?:from now on|actually|please|always),? )*"
        r"(?:reply|answer|respond)(?: to)?(?: me)? in\b",
        "My preferred language is",
    ),
    # People drop the "I" in a chat, and notes written about them have none.
    (
        rf"^(?=(?:(?:just|finally|recently) {PAST}|no longer|(?:now )?{THIRD_PERSON}|quit|switched"
        r"|stopped|moved to)\b)",
        "I ",
    ),
)

_FORMS = _rewrites(
    (r"\b(?:have|has) got (?!to\b)(?=an? |\d)", "have "),
    (r"\b(?:have|has) (liv|work)ed (?=.*\b(?:for|since) )", r"am \1ing "),
    (r"\b(?:had|decided|managed) to (?:stop|quit|give up)\b", "quit"),
    (rf"\bmoved (?=(?:.+ )?to {_SOFTWARE})", "switched "),
    (r"\bnot (?:seeing|dating) any(?:one|body)\b", "single"),
    (r"^.+ switched me\b", "I switched"),
    (
        rf"{_I_DID}(?:have|got|found|started \w+) a new (\w+(?: \w+)?)(?:[,:]| -) (?!I |it |so )",
        r"my \1 is now ",
    ),
    (r"\b(?:(?:has|have) become|became)(?= my )", "is now"),
    (r"\b(moved|migrated|switched) (?:off(?: of)?|away from)\b", r"\1 from"),
    (r"\b(?:am|is|are) (?:down|up) to(?= \D?\d)", "am now at"),
    (rf"{_I_DID}use (.+) as {_THING}(?: now)?$", r"\2 is now \1"),
    (rf"{_I_DID}(?:dyed|painted|renamed) {_THING} (?:to )?(\w+)(?: {WHEN})?$", r"\1 is now \2"),
    (
        r"^(?!my |our |the |I |we )(?=\w+ (?:is |got |was |has been )?(?:moved|pushed) to \d)",
        "the ",
    ),
    (rf"{_I_DID}{_ALTERED} {_THING}{_NEW_VALUE}", _is_now),
    (rf"^{_THING} {_DID}(?:(?:was|been|got|is) )?{_ALTERED}{_NEW_VALUE}", _is_now),
    (
        rf"{_I_DID}(?:replaced|swapped|traded)(?: in)? {_THING}(?: in)? (?:with|for) .+",
        r"I sold \1",
    ),
    (r"^(?!my |our |the |I )(.+?) is (now )?((?:my|our) [^,]+?)( now)?$", r"\3 is \2\1\4"),
    (rf"^(?!I |we )(.+?) {_DID}{_OVER}(?: (?:{WHEN}|now|(?:on|in) \w+))?$", r"I no longer have \1"),
    (rf"{_I_DID}(?:gave|given) (.+?) away\b", r"I gave away \1"),
    (r"^.+ (?:took|taken) me off\b", "I came off"),
    (r"\b(?:can not|do not) (?:stand|bear)\b|\b(?:hate|dislike|detest|loathe)s?\b", "do not like"),
    (r"\b(?:(?:have gone|went) off|(?:have )?lost (?:all |my )?interest in)\b", "no longer like"),
    (r"\b(?:have )?(?:come|came|grown|grew) to (?=like|love|enjoy)", "now "),
    (r"\b(?:love|enjoy|adore)s?\b", "like"),
    (r"\b(?:am|is|are) ((?:not |no longer |really )*)(?:an? (?:\w+ )?fan of|into)\b", r"\1like"),
    (r"\b(?:learned|learnt) (?:how )?to\b", "can now"),
    (r"\b(?:got|came|come) back from\b", "have now been to"),
)


def spelled_out(clause: str) -> str:
    return _rewritten(without_dates(clause), _SPELLINGS)


def in_plain_form(statement: str) -> str:
    """ "We pushed the launch to May" says that "the launch is now May"."""
    return _rewritten(statement, _FORMS)


def _digits(numeral: str) -> str:
    word = numeral.lower()
    counted = (words.index(word) + 1 for words in (_NUMERALS, _ORDINALS) if word in words)
    return str(next(counted, numeral))


def _rewritten(text: str, rewrites: Sequence[Rewrite]) -> str:
    for source, replacement in rewrites:
        text = source.sub(replacement, text)
    return text
